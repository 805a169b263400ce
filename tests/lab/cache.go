//go:build lab

package lab

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// cachePath names the cache's entry for what is made from inputs.
func cachePath(t testing.TB, name string, inputs ...string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	cache = filepath.Join(cache, "tinknet-lab")
	must(t, os.MkdirAll(cache, 0o755))
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", inputs))
	return filepath.Join(cache, fmt.Sprintf("%s-%x", name, sum[:6]))
}

// lock keeps other tests, in this process or another, off an entry.
func lock(t testing.TB, entry string) (unlock func()) {
	t.Helper()
	file, err := os.Create(entry + ".lock")
	must(t, err)
	must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return func() { _ = file.Close() }
}

// Cached gives the cache's folder for these inputs, and has fill make its content the first time.
// The folder moves once it is full, so what is in it must not know its own path.
func Cached(t testing.TB, name string, inputs []string, fill func(dir string)) string {
	t.Helper()
	dir := cachePath(t, name, inputs...)
	defer lock(t, dir)()
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	partial := dir + ".partial"
	must(t, os.RemoveAll(partial))
	must(t, os.Mkdir(partial, 0o755))
	fill(partial)
	must(t, os.Rename(partial, dir))
	return dir
}

// A step fills a folder of the cache by running a script from tests/lab/build.
type step struct {
	name   string
	script string
	env    Env
	// inputs decide, along with the script, whether an existing folder will do.
	inputs []string
}

func (s step) output(t testing.TB) string {
	t.Helper()
	scripts := Path(t, "tests/lab/build")
	script := string(readFile(t, scripts+"/apt.sh")) + string(readFile(t, scripts+"/"+s.script))
	return Cached(t, s.name, append(s.inputs, script), func(dir string) {
		start := time.Now()
		scratch := filepath.Join(dir, "tmp")
		must(t, os.Mkdir(scratch, 0o755))
		// The namespaces take the script's mounts and processes with them, however it ends.
		cmd := Unhurried("unshare", "--mount", "--pid", "--mount-proc", "--kill-child", "sh", "-c", script)
		cmd.Dir = dir
		cmd.Env = append(append(os.Environ(), s.env.list()...), "TMPDIR="+scratch)
		var output strings.Builder
		cmd.Stdout, cmd.Stderr = &output, &output
		if err := startChild(t, cmd)(); err != nil {
			t.Fatalf("building %s: %v:\n%s", s.name, err, lastLines(output.String(), 40))
		}
		must(t, os.RemoveAll(scratch))
		t.Logf("built %s in %v", s.name, time.Since(start).Round(time.Second))
	})
}
