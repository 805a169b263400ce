package ini

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestString(t *testing.T) {
	var file File
	first := file.Section("First")
	file.Section("Empty").Set("Nothing", "")
	file.Section("Second").Set("Text", "a\n[Injected]\r\x00 $(id) %n\\")
	first.Set("Number", 0)
	first.SetIf(true, "Number", 1)
	first.SetIf(false, "Number", 2)

	want := `
[First]
Number=0
Number=1

[Second]
Text=a\n[Injected]\r\0 $(id) %n\\
`
	if diff := cmp.Diff(want, file.String()); diff != "" {
		t.Error(diff)
	}
}
