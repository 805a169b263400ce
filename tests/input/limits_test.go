//go:build lab

// Package input_test gives the built actions input past each stated limit.
package input_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"tinknet/tests/lab"
)

type excess struct{ name, setting, text, want string }

func numbered(head, line string, count int) string {
	var text strings.Builder
	text.WriteString(head)
	for i := range count {
		fmt.Fprintf(&text, line, i, i+1)
	}
	return text.String()
}

func excesses() []excess {
	const layer, hardware = "NETWORK_CONFIG_FILE", "HARDWARE_FILE"
	bomb := numbered("a0: &a0 [x, x]\n", "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n", 60)
	return []excess{
		{"layer size", layer, strings.Repeat("#", 1<<20+1), "larger than the limit of 1 MiB"},
		{"Hardware size", hardware, strings.Repeat("#", 64<<20+1), "larger than the limit of 64 MiB"},
		{"env file size", "ENV_FILE", strings.Repeat("#\n", 1<<19+1), "larger than the limit of 1 MiB"},
		{"env file line", "ENV_FILE", "A=" + strings.Repeat("x", 64<<10), "of at most 64 KiB"},
		{"settings size", "SETTINGS_FILE", strings.Repeat("#", 1<<20+1), "larger than the limit of 1 MiB"},
		{"links", layer, numbered("vlans:\n", "  v%d: {id: %d, link: bond0}\n", 8193), "the limit is 8192"},
		{"interfaces", hardware, numbered("interfaces:\n", "- dhcp: {mac: '02%010[1]x'}\n", 1025), "more than the limit of 1024"},
		{"layer nesting", layer, strings.Repeat("[", 1<<20), "nested too deeply"},
		{"Hardware nesting", hardware, strings.Repeat("{a: ", 4<<20), "nested too deeply"},
		{"layer aliases", layer, bomb, "aliases expand to too much"},
		{"Hardware aliases", hardware, bomb, "aliases expand to too much"},
	}
}

// prepare returns a run under a cap of 256 MB on the action's heap and stacks.
func (e excess) prepare(t testing.TB) func() {
	path, out := t.TempDir()+"/input", t.TempDir()
	if err := os.WriteFile(path, []byte(e.text), 0o644); err != nil {
		t.Fatal(err)
	}
	environ := []string{"OUTPUT_DIR=" + out, "STATE_DIR=" + t.TempDir(), "HARDWARE_FILE=" + lab.Path(t, "hardware/lacp-bond.yaml"), e.setting + "=" + path}
	action := lab.ActionPath(t, "write-bottlerocket-settings")
	return func() {
		cmd := exec.Command("prlimit", "--data=256000000", action)
		cmd.Env = environ
		output, _ := cmd.CombinedOutput() // the exit code is checked below
		if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), e.want) {
			t.Errorf("got exit %d, want 2 and %q:\n%.2000s", cmd.ProcessState.ExitCode(), e.want, output)
		}
		if written, err := os.ReadDir(out); err != nil || len(written) > 0 {
			t.Errorf("a refusal wrote %v, %v", written, err)
		}
	}
}

func TestInputPastALimit(t *testing.T) {
	for _, e := range excesses() {
		t.Run(e.name, func(t *testing.T) { e.prepare(t)() })
	}
}

func BenchmarkInputPastALimit(b *testing.B) {
	for _, e := range excesses() {
		b.Run(e.name, func(b *testing.B) {
			run := e.prepare(b)
			for b.Loop() {
				run()
			}
		})
	}
}
