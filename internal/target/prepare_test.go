package target

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tinknet/internal/change"
)

func TestDestinationsThatAreRefused(t *testing.T) {
	folder := func(files contents) string {
		dir := t.TempDir()
		put(t, dir, files)
		return dir
	}
	for want, s := range map[string]Settings{
		"DEST_ROOT and OUTPUT_DIR are set together": {Root: "a", OutputDir: "b"},
		"holds no OS":               {Root: folder(contents{"/etc/": ""})},
		"no such file or directory": {Root: filepath.Join(t.TempDir(), "absent")},
		"holds a Bottlerocket private partition, not a Linux":    {Root: folder(contents{"/bootconfig.data": ""})},
		"holds a CoreOS boot partition, not a Linux":             {Root: folder(contents{"/ostree/": "", "/loader/": ""})},
		"/etc/os-release in the image: its symlinks form a loop": {Root: folder(contents{"/etc": "-> etc"})},
		`a separate /usr, on "LABEL=usr", which is not mounted`:  {Root: linuxRoot(t, contents{"/etc/fstab": "LABEL=usr /usr ext4 ro 0 2\n"})},
		"is not empty": {OutputDir: folder(contents{"/a": ""})},
		"is a folder, not a disk or an image file; set DEST_ROOT": {Disk: t.TempDir()},
	} {
		_, err := open(t, s)
		refused(t, err, want)
	}
}

func TestTheRunningRootIsRecognised(t *testing.T) {
	for dir, want := range map[string]bool{"/": true, t.TempDir(): false} {
		root, err := os.OpenRoot(dir)
		must(t, err)
		same(t, want, isRunningRoot(root))
		must(t, root.Close())
	}
}

func TestNoDestinationCannotCommit(t *testing.T) {
	target, err := open(t, Settings{})
	must(t, err)
	same(t, true, target.Image(change.ScopeAll).Preview)
	c, err := target.Prepare(change.ScopeAll, setOf(contents{"/etc/a": "a"}))
	must(t, err)
	refused(t, target.Apply(t.Context(), c), "there is no destination")
}

func TestThingsInTheWay(t *testing.T) {
	dir := linuxRoot(t, contents{"/etc/folder/": "", "/etc/file": "", "/etc/loop": "-> /etc/loop", "/etc/masked": "-> /dev/null", "/etc/volatile": "-> /run/netplan"})
	for _, name := range []string{"/etc/fifo", "/etc/read"} {
		must(t, unix.Mkfifo(dir+name, 0o644))
	}
	before := snapshot(t, dir)
	with(t, dir, func(target *Target) {
		_, found := target.Image(change.ScopeAll).Read("/etc/read")
		same(t, false, found)
		_, err := target.Prepare(change.ScopeAll, setOf(contents{"/etc/folder": "", "/etc/file/a": "", "/etc/loop/a": "", "/etc/fifo": "", "/etc/masked/a": "", "/etc/volatile/a": ""}))
		refused(t, err, "cannot change /etc/folder in the image: it is a folder, where a file should be")
		refused(t, err, "a symlink leads to /dev/null")
		refused(t, err, "a symlink leads to /run/netplan")
		refused(t, err, "/etc/file is a file, where a folder should be")
		refused(t, err, "cannot read /etc/loop in the image: its symlinks form a loop")
		refused(t, err, "cannot change /etc/fifo in the image: it is a FIFO")
		refused(t, err, "cannot read /etc/read in the image: it is a FIFO")
	})
	same(t, before, snapshot(t, dir))
}

func TestSymlinksStayInsideTheTarget(t *testing.T) {
	outside := t.TempDir()
	put(t, outside, contents{"/file": "outside"})
	dir := linuxRoot(t, contents{
		"/etc/absolute": "-> " + outside, "/etc/relative": "-> " + strings.Repeat("../", 30) + outside,
		"/etc/last": "-> " + outside + "/file", "/etc/masked": "-> /dev/null", "/dev/null": "a node",
	})
	for _, name := range []string{"/etc/absolute/file", "/etc/relative/file", "/etc/last", "/etc/masked", "/../../.." + outside + "/file"} {
		same(t, "", read(t, dir, change.ScopeAll, name))
	}
	commit(t, dir, change.ScopeAll, setOf(contents{"/etc/absolute/file": "1", "/etc/relative/other": "2", "/etc/last": "3"}))
	same(t, contents{"/": "", "/file": "outside"}, snapshot(t, outside))
	files := snapshot(t, dir)
	same(t, []string{"1", "2", "3"}, []string{files[outside+"/file"], files[outside+"/other"], files["/etc/last"]})
}

func TestModesDoNotDependOnTheUmask(t *testing.T) {
	dir := linuxRoot(t, contents{"/etc/rival": ""})
	defer unix.Umask(unix.Umask(0o077))
	commit(t, dir, change.ScopeAll, setOf(contents{"/etc/new/file": ""}, "/etc/rival"))
	for name, want := range map[string]os.FileMode{"/etc/new": 0o755, "/etc/new/file": 0o644, "/var/lib/tinknet": 0o755, "/var/lib/tinknet/displaced": 0o700, recordPath: 0o600} {
		info, err := os.Stat(dir + name)
		must(t, err)
		same(t, want, info.Mode().Perm())
	}
}

func TestDiffShowsOnlyWhatIsOursAndNotSecret(t *testing.T) {
	dir := linuxRoot(t, contents{"/etc/rival": "hunter2\n", "/etc/edited": "hunter2\n", "/etc/replaced": "hunter2\n"})
	set := setOf(contents{"/etc/edited": "hunter2\nadded\n", "/etc/replaced": "whole\n", "/etc/plain": "plain\n"}, "/etc/rival")
	set.Files = append(set.Files, change.File{Path: "/etc/secret", Mode: 0o600, Content: []byte("hunter2\n"), Secret: true})
	for _, step := range []struct {
		scope change.Scope
		set   change.Set
		want  []string
	}{
		{change.ScopeAll, set, []string{"+added\n", "+whole\n", "--- /dev/null\n+++ b/etc/plain\n@@ -0,0 +1 @@\n+plain\n", "# displaced /etc/rival", "# created /etc/secret, mode 0600 (secret, not shown)"}},
		{change.ScopeRoutes, setOf(contents{"/etc/secret": "hunter2 and more\n"}), []string{"# updated /etc/secret"}},
		{change.ScopeAll, change.Set{}, []string{"-added\n", "-plain\n", "# restored /etc/rival", "# removed /etc/secret"}},
	} {
		diff := commitUnflushed(t, dir, step.scope, step.set).Diff()
		for _, want := range step.want {
			if !strings.Contains(diff, want) || strings.Contains(diff, "hunter2") {
				t.Errorf("want %q and no secret in:\n%s", want, diff)
			}
		}
	}
}
