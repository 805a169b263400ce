//go:build lab

package lab

import (
	"os"
	"runtime"
	"testing"

	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// NewTap makes a tap device, down, in a namespace from "ip netns add", for SwitchConfig.Taps.
func NewTap(t testing.TB, namespace, name string) *os.File {
	t.Helper()
	request, err := unix.NewIfreq(name)
	must(t, err)
	request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
	target, err := netns.GetFromName(namespace)
	must(t, err)
	defer target.Close()

	// A tap belongs to the namespace in which /dev/net/tun was opened.
	runtime.LockOSThread()
	home, err := netns.Get()
	must(t, err)
	defer home.Close()
	must(t, netns.Set(target))
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC, 0)
	must(t, netns.Set(home))
	runtime.UnlockOSThread()
	must(t, err)

	must(t, unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	tap := os.NewFile(uintptr(fd), name)
	t.Cleanup(func() { must(t, tap.Close()) })
	return tap
}
