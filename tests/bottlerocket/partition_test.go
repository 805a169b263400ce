//go:build lab

package bottlerocket

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tinknet/tests/lab"
)

const (
	lastRelease = "VARIANT_ID=metal-k8s-1.28\nVERSION_ID=1.26.2\n"
	sysRoot     = "x86_64-bottlerocket-linux-gnu/sys-root"
)

// A disk has Bottlerocket's partitions, with smaller roots.
type disk struct {
	path    string
	private int // the private partition's offset, in bytes
}

// newDisk has the private partition at 12 with two banks, and at 7 with one. Its
// root is unreadable where osRelease is empty.
func newDisk(t *testing.T, banks int, osRelease string, files map[string]string) disk {
	t.Helper()
	d := disk{path: filepath.Join(t.TempDir(), "bottlerocket.img")}
	table, end := "label: gpt\n", 1
	add := func(name, kind string, size int) (offset int) {
		table += fmt.Sprintf("start=%dMiB, size=%dMiB, type=%s, name=%q\n", end, size, kind, name)
		end += size
		return (end - size) << 20
	}
	add("BIOS-BOOT", "21686148-6449-6E6F-744E-656564454649", 4)
	var roots []int
	for bank, letter := range "AB"[:banks] {
		add([]string{"EFI-SYSTEM", "EFI-BACKUP"}[bank], []string{"C12A7328-F81F-11D2-BA4B-00A0C93EC93B", "B39CE39C-0A00-B4AB-2D11-F18F8237A21C"}[bank], 5)
		add("BOTTLEROCKET-BOOT-"+string(letter), "6b636168-7420-6568-2070-6c616e657421", 4)
		roots = append(roots, add("BOTTLEROCKET-ROOT-"+string(letter), "5526016a-1a97-4ea4-b39a-b7c8c6ca4502", 8))
		add("BOTTLEROCKET-HASH-"+string(letter), "598f10af-c955-4456-6a99-7720068a6cea", 1)
		add("BOTTLEROCKET-RESERVED-"+string(letter), "0c5d99a5-d331-4147-baef-08e2b855bdc9", 1)
	}
	d.private = add("BOTTLEROCKET-PRIVATE", "440408bb-eb0b-4328-a6e5-a29038fad706", 32)
	add("", "626f7474-6c65-6474-6861-726d61726b73", 1)
	lab.Host(t, "sh", "-ec", `truncate -s "$1"M "$2"; sfdisk -q --no-tell-kernel "$2" <"$3"`, "sh", fmt.Sprint(end+1), d.path, tempFile(t, table))

	if osRelease != "" {
		root := folder(t, map[string]string{sysRoot + "/usr/lib/os-release": "NAME=Bottlerocket\nID=bottlerocket\n" + osRelease})
		must(t, os.Symlink("./"+sysRoot+"/usr", root+"/usr"))
		d.mkfs(t, root, roots[0], "8M", "-O", "^has_journal")
	}
	d.mkfs(t, folder(t, files), d.private, "32M", "-i", "4096", "-I", "256")
	return d
}

func (d disk) mkfs(t *testing.T, from string, offset int, size string, options ...string) {
	t.Helper()
	lab.Host(t, "mkfs.ext4", append(options, "-qF", "-b", "4096", "-d", from, "-E", fmt.Sprintf("nodiscard,offset=%d", offset), d.path, size)...)
}

func (d disk) filesystem() string { return fmt.Sprintf("%s?offset=%d", d.path, d.private) }

// files reads the regular files of the private partition without mounting it.
func (d disk) files(t *testing.T) map[string]string {
	t.Helper()
	dir, files := t.TempDir(), map[string]string{}
	lab.Host(t, "debugfs", "-R", "rdump / "+dir, d.filesystem())
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		files[strings.TrimPrefix(path, dir+"/")] = string(content)
		return err
	}))
	return files
}

func (d disk) sum(t *testing.T) string {
	t.Helper()
	return lab.Host(t, "cksum", d.path)
}

// write runs the action on the disk, for the example machine unless env has a network.
func (d disk) write(t *testing.T, env lab.Env) lab.Result {
	t.Helper()
	env["DEST_DISK"], env["STATE_DIR"] = d.path, cmp.Or(env["STATE_DIR"], t.TempDir())
	if env["NETWORK_CONFIG"] == "" {
		env["HARDWARE_FILE"] = exampleHardware(t)
	}
	return lab.Action(t, "write-bottlerocket-settings", env)
}

func exampleHardware(t *testing.T) string { return lab.Path(t, "hardware/bottlerocket.yaml") }

// asShipped is the private partition of a fresh image.
func asShipped(t *testing.T) map[string]string {
	t.Helper()
	return map[string]string{"bootconfig.data": kernelWrites(t, "kernel {}\n")}
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o755))
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}
