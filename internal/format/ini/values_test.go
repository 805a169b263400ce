package ini

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestValues(t *testing.T) {
	text := "\ufeff[Match]\r\n Name = a b\r\n#Name=c\n[Link]\nName=d\n\n[Match]\nName=\nName=e=f"
	if diff := cmp.Diff([]string{"a b", "", "e=f"}, values(text, "Match", "Name")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"a", "b", "e=f"}, Words(text, "Match", "Type", "Name")); diff != "" {
		t.Error(diff)
	}
}

// Whatever is written as a value reads back as at most one value of its own key.
func FuzzValues(f *testing.F) {
	f.Add("plain")
	f.Add("a\nOther=b\n[Section]\nKey=c\\")
	f.Fuzz(func(t *testing.T, value string) {
		var file File
		file.Section("Section").Set("Key", value)
		text := file.String()
		if len(values(text, "Section", "Key")) > 1 || len(values(text, "Section", "Other")) > 0 {
			t.Errorf("%q escaped its line:\n%s", value, text)
		}
		values(value, "Section", "Key")
	})
}
