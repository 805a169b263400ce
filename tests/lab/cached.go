//go:build lab

package lab

import (
	"os"
	"testing"
)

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
