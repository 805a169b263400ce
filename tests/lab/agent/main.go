//go:build lab

// The agent is the init of every guest's initramfs. It mounts the root, leaves a copy of itself to
// serve the test over virtio-serial, and hands over to the OS. So no image holds a trace of it, and
// it answers whatever state the network is in.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"tinknet/tests/lab/wire"
)

func main() {
	log.SetPrefix("lab agent: ")
	if os.Getpid() == 1 {
		log.Fatal(boot())
	}
	log.Fatal(serve())
}

// boot reads lab_root and lab_init, which the kernel passes on from its command line.
func boot() error {
	if err := loadModules(); err != nil {
		return err
	}
	if err := enterRoot(os.Getenv("lab_root")); err != nil {
		return err
	}
	// systemd leaves alone a process whose name starts with @.
	server := &exec.Cmd{Path: "/proc/self/exe", Args: []string{"@lab-agent"}, Stderr: os.Stderr}
	if err := server.Start(); err != nil {
		return err
	}
	path := os.Getenv("lab_init")
	if path != wire.NoInit {
		return unix.Exec(path, append([]string{path}, os.Args[1:]...), os.Environ())
	}
	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); errors.Is(err, unix.ECHILD) {
			return err
		}
	}
}

func loadModules() error {
	entries, err := os.ReadDir("/early")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		image, err := os.ReadFile(filepath.Join("/early", entry.Name()))
		if err != nil {
			return err
		}
		if err := unix.InitModule(image, ""); err != nil {
			return fmt.Errorf("load %s: %w", entry.Name(), err)
		}
	}
	return nil
}

func enterRoot(device string) error {
	if err := mount("devtmpfs", "/dev", "devtmpfs"); err != nil {
		return err
	}
	if err := retry(func() error { return mount(device, "/root", "ext4") }); err != nil {
		return err
	}
	// cmp.Or evaluates these in order, and a guest whose init fails is lost anyway.
	return cmp.Or(
		os.Chdir("/root"),
		unix.Mount(".", "/", "", unix.MS_MOVE, ""),
		unix.Chroot("."),
		mount("devtmpfs", "/dev", "devtmpfs"),
		mount("proc", "/proc", "proc"),
		mount("sysfs", "/sys", "sysfs"),
		mount("tmpfs", "/run", "tmpfs"),
		os.Chmod("/run", 0o755),
	)
}

func mount(source, target, kind string) error {
	if err := cmp.Or(os.MkdirAll(target, 0o755), unix.Mount(source, target, kind, 0, "")); err != nil {
		return fmt.Errorf("mount %s on %s: %w", source, target, err)
	}
	return nil
}

// retry waits for a device that the kernel is still probing.
func retry(try func() error) error {
	deadline := time.Now().Add(time.Minute)
	for {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
