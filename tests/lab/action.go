//go:build lab

package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"tinknet/tests/lab/wire"
)

// Env is a program's whole environment.
type Env map[string]string

func (e Env) list() []string {
	list := []string{} // nil would inherit the test's own
	for key, value := range e {
		list = append(list, key+"="+value)
	}
	return list
}

// Result is how a program ended.
type Result wire.Result

// OK fails the test unless the program exited with 0, and gives its output.
func (r Result) OK(t testing.TB) string {
	t.Helper()
	if r.Code != 0 {
		t.Fatalf("exit %d:\n%s", r.Code, r.Output)
	}
	return r.Output
}

// LastLine is where an action states why it failed.
func (r Result) LastLine() string { return lastLines(r.Output, 1) }

// Action runs an action on this machine with exactly that environment.
func Action(t testing.TB, name string, env Env, args ...string) Result {
	t.Helper()
	cmd := exec.Command(ActionPath(t, name), args...)
	cmd.Env = env.list()
	return run(t, cmd)
}

// ActionPath builds an action and gives the binary's path.
func ActionPath(t testing.TB, name string) string {
	t.Helper()
	return Build(t, "./actions/"+name)
}

// built maps a package to its binary. Sources do not change while a test binary runs, and asking
// go whether they did takes a second.
var built sync.Map

// Build builds a main package, named as from the repository's top, into a static binary.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	if path, ok := built.Load(pkg); ok {
		return path.(string)
	}
	top := Path(t, ".")
	dir := cachePath(t, "bin", top, pkg)
	defer lock(t, dir)()
	path := filepath.Join(dir, filepath.Base(pkg))
	cmd := exec.Command("go", "build", "-tags=lab", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Dir = top
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	run(t, cmd).OK(t)
	built.Store(pkg, path)
	return path
}

func run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{Code: cmd.ProcessState.ExitCode(), Output: string(output)}
}
