package target

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sirupsen/logrus"

	"tinknet/internal/change"
	"tinknet/internal/image"
	"tinknet/internal/problem"
)

// contents maps a path to its text, to "-> target" for a symlink, or, where the
// path ends in a slash, to nothing.
type contents map[string]string

const recordPath = "/var/lib/tinknet/record.json"

func linuxRoot(t *testing.T, more contents) string {
	t.Helper()
	dir := t.TempDir()
	put(t, dir, contents{"/etc/os-release": "ID=debian\n", "/var/lib/": ""})
	put(t, dir, more)
	return dir
}

func put(t *testing.T, dir string, files contents) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(dir+name), 0o755))
		if link, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.Symlink(link, dir+name))
		} else if !strings.HasSuffix(name, "/") {
			must(t, os.WriteFile(dir+name, []byte(text), 0o644))
			must(t, os.Chmod(dir+name, 0o644))
		}
	}
}

func snapshot(t *testing.T, dir string) contents {
	t.Helper()
	files := contents{}
	must(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		inner, text := strings.TrimPrefix(name, dir), []byte(nil)
		switch {
		case err != nil:
		case entry.IsDir():
			inner += "/"
		case entry.Type() == fs.ModeSymlink:
			name, err = os.Readlink(name)
			text = []byte("-> " + name)
		case entry.Type().IsRegular():
			text, err = os.ReadFile(name)
		}
		files[inner] = string(text)
		return err
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := problem.Of(err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func open(t *testing.T, s Settings) (*Target, error) {
	log := logrus.New()
	log.SetOutput(io.Discard)
	return Open(t.Context(), s, []image.Kind{image.Linux}, log)
}

// with runs f on a target that is closed afterwards.
func with(t *testing.T, dir string, f func(*Target)) {
	t.Helper()
	target, err := open(t, Settings{Root: dir})
	must(t, err)
	defer func() { must(t, target.Close()) }()
	f(target)
}

func commit(t *testing.T, dir string, scope change.Scope, set change.Set) (c *Commit) {
	t.Helper()
	with(t, dir, func(target *Target) {
		var err error
		c, err = target.Prepare(scope, set)
		must(t, err)
		must(t, target.Apply(t.Context(), c))
	})
	return c
}

func setOf(files contents, displace ...string) change.Set {
	set := change.Set{Displace: displace}
	for name, text := range files {
		if link, isLink := strings.CutPrefix(text, "-> "); isLink {
			set.Files = append(set.Files, change.File{Path: name, LinkTo: link})
		} else {
			set.Write(name, 0o644, text)
		}
	}
	return set
}

func actions(c *Commit) map[string]Action {
	byPath := map[string]Action{}
	for _, change := range c.Changes {
		byPath[change.Path] = change.Action
	}
	return byPath
}

func TestCommitAndUndo(t *testing.T) {
	dir := linuxRoot(t, contents{"/etc/net/old": "rival", "/etc/net/same": "same", "/etc/edited": "theirs", "/etc/resolv.conf": "-> /run/stub"})
	pristine := snapshot(t, dir)
	set := setOf(contents{"/etc/new/deep/file": "new", "/etc/new/link": "-> /dev/null", "/etc/net/same": "same", "/etc/edited": "ours", "/etc/resolv.conf": "dns"}, "/etc/net/old", "/etc/absent")

	same(t, map[string]Action{
		"/etc/new/deep/file": Created, "/etc/new/link": Created, "/etc/net/same": Unchanged,
		"/etc/edited": Updated, "/etc/resolv.conf": Updated, "/etc/net/old": Displaced,
	}, actions(commit(t, dir, change.ScopeAll, set)))
	written := snapshot(t, dir)
	files := maps.Clone(written)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "/") || name == recordPath })
	same(t, contents{
		"/etc/os-release": "ID=debian\n", "/etc/new/deep/file": "new", "/etc/new/link": "-> /dev/null",
		"/etc/net/same": "same", "/etc/edited": "ours", "/etc/resolv.conf": "dns",
		"/var/lib/tinknet/displaced/etc/net/old":     "rival",
		"/var/lib/tinknet/displaced/etc/edited":      "theirs",
		"/var/lib/tinknet/displaced/etc/resolv.conf": "-> /run/stub",
	}, files)

	with(t, dir, func(target *Target) {
		img := target.Image(change.ScopeAll)
		edited, _ := img.Read("/etc/edited")
		link, _ := img.Readlink("/etc/resolv.conf")
		same(t, []string{"theirs", "/run/stub"}, []string{edited, link})
		same(t, []string{"edited", "net", "os-release", "resolv.conf"}, img.List("/etc"))
		same(t, []string{"old", "same"}, img.List("/etc/net"))
		same(t, false, img.Has("/etc/new", "/var/lib/tinknet"))
	})

	same(t, false, commit(t, dir, change.ScopeAll, set).hasWork)
	same(t, written, snapshot(t, dir))

	same(t, map[string]Action{
		"/etc/new/deep/file": Removed, "/etc/new/link": Removed, "/etc/edited": Restored, "/etc/resolv.conf": Restored, "/etc/net/old": Restored,
	}, actions(commit(t, dir, change.ScopeAll, change.Set{})))
	same(t, pristine, snapshot(t, dir))
}

func TestOutputDirHoldsOnlyTheFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	target, err := open(t, Settings{OutputDir: dir})
	must(t, err)
	c, err := target.Prepare(change.ScopeAll, setOf(contents{"/etc/a": "a", "/b": "b"}))
	must(t, err)
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made before the commit")
	}
	must(t, target.Apply(t.Context(), c))
	must(t, target.Close())
	same(t, contents{"/": "", "/etc/": "", "/etc/a": "a", "/b": "b"}, snapshot(t, dir))
}
