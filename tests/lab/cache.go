//go:build lab

package lab

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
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
	dir := cachePath(t, s.name, append(s.inputs, script)...)
	defer lock(t, dir)()
	if _, err := os.Stat(dir); err == nil {
		return dir
	}

	start := time.Now()
	partial := dir + ".partial"
	scratch := filepath.Join(partial, "tmp")
	must(t, os.RemoveAll(partial))
	must(t, os.MkdirAll(scratch, 0o755))
	// The namespaces take the script's mounts and processes with them, however it ends.
	cmd := exec.Command("unshare", "--mount", "--pid", "--mount-proc", "--kill-child", "sh", "-c", script)
	cmd.Dir = partial
	cmd.Env = append(append(os.Environ(), s.env.list()...), "TMPDIR="+scratch)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := startChild(t, cmd)(); err != nil {
		t.Fatalf("building %s: %v:\n%s", s.name, err, lastLines(output.String(), 40))
	}
	must(t, os.RemoveAll(scratch))
	must(t, os.Rename(partial, dir))
	t.Logf("built %s in %v", s.name, time.Since(start).Round(time.Second))
	return dir
}
