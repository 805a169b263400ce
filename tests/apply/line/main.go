//go:build lab

// Line stands for the agent's connection to Tinkerbell. `line serve ADDRESS` echoes.
// `line hold ADDRESS` connects once, prints a line for each echo, and ends if the connection does.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"
)

func main() {
	if os.Args[1] == "serve" {
		log.Fatal(serve(os.Args[2]))
	}
	log.Fatal(hold(os.Args[2]))
}

func serve(address string) error {
	listener, err := net.Listen("tcp", address)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go func() {
				_, _ = io.Copy(conn, conn)
				_ = conn.Close()
			}()
		}
	}
	return err
}

func hold(address string) error {
	conn, err := net.Dial("tcp", address)
	for data := []byte{0}; err == nil; time.Sleep(500 * time.Millisecond) {
		if _, err = conn.Write(data); err == nil {
			_, err = conn.Read(data)
		}
		if err == nil {
			fmt.Println("echo")
		}
	}
	return err
}
