//go:build lab

// Minimal is the least that a program can do to put files on a disk image. It is
// the yardstick of the disk benchmark.
//
//	minimal IMAGE OFFSET FILES MOUNTPOINT
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func main() {
	image := must(os.OpenFile(os.Args[1], os.O_RDWR, 0))
	offset, files, point := must(strconv.ParseUint(os.Args[2], 10, 64)), os.Args[3], os.Args[4]

	control := must(os.Open("/dev/loop-control"))
	device := fmt.Sprintf("/dev/loop%d", must(unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)))
	loop := must(os.OpenFile(device, os.O_RDWR, 0))
	check(unix.IoctlLoopConfigure(int(loop.Fd()), &unix.LoopConfig{
		Fd: uint32(image.Fd()), Info: unix.LoopInfo64{Offset: offset, Flags: unix.LO_FLAGS_AUTOCLEAR},
	}))
	check(unix.Mount(device, point, "ext4", 0, ""))
	err := os.CopyFS(point, os.DirFS(files))
	check(unix.Unmount(point, 0)) // which flushes the filesystem
	check(err)
	check(loop.Sync())
	check(loop.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
