package docs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// As docs/report.md says, a report never outlives the next run.
func TestAWrongSettingLeavesNoEarlierReport(t *testing.T) {
	writers, _ := filepath.Glob(bin + "/write-*") // the pattern is valid
	if len(writers) == 0 {
		t.Fatal("found no writer")
	}
	for _, writer := range writers {
		state := t.TempDir()
		if err := os.WriteFile(state+"/report.json", []byte(`{"result": "written"}`), 0o644); err != nil {
			t.Fatal(err)
		}
		log, _ := run(t, []string{"STATE_DIR=" + state, "DRY_RUN=maybe"}, writer) // it is refused
		if left, err := os.ReadDir(state); err != nil || len(left) > 0 || !strings.Contains(log, "is not a truth value") {
			t.Errorf("%s left %v, %v:\n%s", filepath.Base(writer), left, err, log)
		}
	}
}
