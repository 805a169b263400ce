//go:build lab

// Hold runs a program up to one of its renames, prints "held", and keeps it there
// until the power is cut.
//
//	hold RENAMES PROGRAM
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"tinknet/tests/disk/intercept"
)

func main() {
	allowed, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	code, output, err := intercept.Run(os.Args[2], os.Environ(), func(c intercept.Call) unix.Errno {
		if c.Name != "rename" {
			return 0
		}
		if allowed--; allowed < 0 {
			fmt.Println("held")
			time.Sleep(math.MaxInt64)
		}
		return 0
	})
	log.Fatalf("it ended first, with exit %d (%v):\n%s", code, err, output)
}
