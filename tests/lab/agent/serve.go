//go:build lab

package main

import (
	"errors"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"tinknet/tests/lab/wire"
)

// Agent's exported methods are what a test can call.
type Agent struct {
	mu    sync.Mutex
	gates []gate
}

func serve() error {
	var port *os.File
	err := retry(func() (err error) {
		// The number depends on how many virtio devices come before it.
		names, _ := filepath.Glob("/dev/vport*p1")
		if len(names) == 0 {
			return errors.New("no virtio-serial port")
		}
		port, err = os.OpenFile(names[0], os.O_RDWR, 0)
		return err
	})
	if err != nil {
		return err
	}
	// Until the host's end is known to be open, a read gives EOF. A write waits for it.
	if _, err := port.WriteString("\n"); err != nil {
		return err
	}
	server := rpc.NewServer()
	if err := server.Register(new(Agent)); err != nil {
		return err
	}
	server.ServeConn(port)
	return errors.New("the test hung up")
}

// Run runs a program to its end.
func (*Agent) Run(command wire.Command, result *wire.Result) error {
	// Unlike a pipe, a file lets the command leave a daemon behind.
	fd, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	output := os.NewFile(uintptr(fd), "output")
	defer output.Close()

	cmd := &exec.Cmd{
		Path: command.Args[0], Args: command.Args, Env: append([]string{}, command.Env...),
		Stdout: output, Stderr: output,
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	text, err := io.ReadAll(io.NewSectionReader(output, 0, 1<<30))
	*result = wire.Result{Code: cmd.ProcessState.ExitCode(), Output: string(text)}
	return err
}

// Write writes a file.
func (*Agent) Write(file wire.File, _ *bool) error {
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file.Path, file.Data, file.Mode)
}

// Freeze flushes the filesystem at path and leaves it clean, ready for the power to go.
func (*Agent) Freeze(path string, _ *bool) error {
	const fiFreeze = 0xc0045877
	unix.Sync()
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.IoctlSetInt(int(folder.Fd()), fiFreeze, 0)
}
