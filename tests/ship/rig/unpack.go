//go:build lab

package rig

import (
	"os/exec"
	"testing"

	"tinknet/tests/lab"
)

// Unpack gives a folder with the files of these Debian packages. Installing a server would enable it
// for the whole machine.
func Unpack(t *testing.T, packages ...string) string {
	t.Helper()
	const script = `apt-get -qq -o Acquire::Retries=3 download "$@" || { apt-get -qq update; apt-get -qq download "$@"; }
for package in *.deb; do dpkg-deb --extract "$package" .; rm "$package"; done`
	return lab.Cached(t, packages[0], packages, func(dir string) {
		cmd := exec.Command("sh", append([]string{"-ec", script, "unpack"}, packages...)...)
		cmd.Dir = dir
		Run(t, cmd)
	})
}
