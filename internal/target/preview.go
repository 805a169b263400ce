package target

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"tinknet/internal/problem"
)

// A previewMedium is OUTPUT_DIR, which is made only when there is something to
// put in it, or no destination at all.
type previewMedium struct {
	folderMedium
	dir string
}

func (t *Target) openPreview(dir string) error {
	m := &previewMedium{dir: dir}
	t.name, t.preview, t.medium = dir, true, m
	if dir == "" {
		t.name = "no destination"
		return nil
	}
	return m.checkEmpty()
}

func (m *previewMedium) checkEmpty() error {
	switch entries, err := os.ReadDir(m.dir); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return problem.Refuse("OUTPUT_DIR: cannot use %s: %v; give an empty or new folder", m.dir, cause(err))
	case len(entries) > 0:
		return problem.Refuse("OUTPUT_DIR: %s is not empty; give an empty or new folder, or use DEST_ROOT for an OS", m.dir)
	}
	return nil
}

func (m *previewMedium) unlock(ctx context.Context, files tree) error {
	if m.dir == "" {
		return problem.Refuse("there is no destination; set DEST_DISK, DEST_ROOT or OUTPUT_DIR, or DRY_RUN=true")
	}
	err := os.MkdirAll(m.dir, 0o755)
	if err == nil {
		err = m.access(m.dir)
	}
	if err != nil {
		return problem.Refuse("OUTPUT_DIR: cannot write in %s: %v; give a folder that you may write in", m.dir, cause(err))
	}
	root, err := os.OpenRoot(m.dir)
	if err != nil {
		return err
	}
	files["/"] = root
	if m.lock, err = lockFolder(ctx, files, m.dir); err != nil {
		return err
	}
	return m.checkEmpty()
}

func (m *previewMedium) close() error {
	if m.lock == nil {
		return nil
	}
	return m.folderMedium.close()
}
