//go:build lab

// Package lab boots disks in QEMU, cabled to a Linux switch that speaks LACP, and reads what their
// kernels made of the network. docs/lab.md shows how to write a scenario.
package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is long because emulated guests share a few busy cores.
const patience = 4 * time.Minute

// Eventually calls check until it returns nil, and fails the test with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", patience, err)
		}
		time.Sleep(pause)
	}
}

// Path gives the absolute path of a file in the repository.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err)
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tests/lab")); err == nil {
			return filepath.Join(dir, name)
		}
	}
	t.Fatal("the test does not run inside the repository")
	return ""
}

// Host runs a program on this machine and gives its output. It must succeed.
func Host(t testing.TB, name string, args ...string) string {
	t.Helper()
	output, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, output)
	}
	return string(output)
}

// Unhurried prepares a long build. It gives way to guests, whose services have time-outs.
func Unhurried(name string, args ...string) *exec.Cmd {
	return exec.Command("nice", append([]string{name}, args...)...)
}

// startChild starts a program that cannot outlive the test binary, even one that times out.
func startChild(t testing.TB, cmd *exec.Cmd) (wait func() error) {
	t.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	started, ended := make(chan error), make(chan error, 1)
	go func() {
		// The signal comes when the starting thread ends, so no other goroutine may get hold of it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		ended <- cmd.Wait()
	}()
	must(t, <-started)
	return func() error { return <-ended }
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
