package action_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tinknet/internal/action"
	"tinknet/internal/problem"
)

type settings struct {
	Text  string        `env:"TEXT" help:"Some text"`
	Words []string      `env:"WORDS" help:"Some words"`
	Flag  bool          `env:"FLAG" help:"A flag"`
	Wait  time.Duration `env:"WAIT" envDefault:"35s" help:"A wait"`
}

func execute(t *testing.T, outcome error, args []string, environ ...string) (code int, got settings, log string) {
	var out strings.Builder
	code = action.Action[settings]{Name: "sample", Report: "outcome.json", Run: func(_ context.Context, step *action.Step, s settings) error {
		got = s
		step.Log.Info(s.Text)
		return outcome
	}}.Execute(t.Context(), args, append([]string{"STATE_DIR=" + t.TempDir()}, environ...), &out)
	return code, got, out.String()
}

func TestEnvFile(t *testing.T) {
	state := t.TempDir()
	text := "\ufeff# saved on Windows\r\n\r\nexport TEXT=$(id) $HOME %s\r\nWORDS = \"a, b  c\"\r\nFLAG=Yes\r\nWAIT=10\r\n"
	if err := os.WriteFile(state+"/env", []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	code, got, log := execute(t, nil, nil, "STATE_DIR="+state, "WAIT= 2m ", "FLAG=")
	want := settings{Text: "$(id) $HOME %s", Words: []string{"a", "b", "c"}, Flag: true, Wait: 2 * time.Minute}
	if diff := cmp.Diff(want, got); code != 0 || diff != "" {
		t.Errorf("exit %d:\n%s%s", code, diff, log)
	}
}

func TestExitCodesAndLastLine(t *testing.T) {
	broken := t.TempDir() + "/env"
	if err := os.WriteFile(broken, []byte("A=1\nSECRET\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		outcome error
		args    []string
		environ []string
		code    int
		want    string
	}{
		{environ: []string{"TEXT=a\nb\x1b[2J"}, want: `a\nb\x1b[2J` + "\n"},
		{outcome: errors.New("disk on fire"), code: 1, want: "\nerror: failed: disk on fire\n"},
		{outcome: problem.Refuse("no"), code: 2, want: "\nerror: refused, nothing was changed: no\n"},
		{args: []string{"--version"}, want: "sample dev\n"},
		{args: []string{"disk"}, code: 2, want: "error: refused, nothing was changed: sample takes its settings from the environment, not from arguments; see --help\n"},
		{environ: []string{"ENV_FILE=" + broken}, code: 2, want: "error: refused, nothing was changed: " + broken + ":2: cannot read this line; write one KEY=value a line, of at most 64 KiB\n"},
		{environ: []string{"flag=true", "LOG_LEVLL=debug", "TEST=1"}, want: `warning: "LOG_LEVLL" is not a setting and has no effect; did you mean LOG_LEVEL?
warning: "flag" is not a setting and has no effect; did you mean FLAG?

`},
		{environ: []string{"FLAG=maybe", "WAIT=-1"}, code: 2, want: `error: FLAG: "maybe" is not a truth value; write true or false
error: WAIT: "-1" is not a length of time; write it as in 35s or 2m
error: refused, nothing was changed: 2 problems, of which the first is: FLAG: "maybe" is not a truth value; write true or false
`},
	} {
		if code, _, log := execute(t, test.outcome, test.args, test.environ...); code != test.code || log != test.want {
			t.Errorf("got exit %d and %q, want %d and %q", code, log, test.code, test.want)
		}
	}
}

func TestNoRunLeavesAnEarlierReport(t *testing.T) {
	for _, setting := range []string{"FLAG=true", "FLAG=maybe", "LOG_FORMAT=xml", "ENV_FILE=" + t.TempDir() + "/none"} {
		state := t.TempDir()
		for _, name := range []string{"outcome.json", "other.json"} {
			if err := os.WriteFile(state+"/"+name, []byte("{}"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		execute(t, nil, nil, "STATE_DIR="+state, setting)
		if left, err := os.ReadDir(state); err != nil || len(left) != 1 || left[0].Name() != "other.json" {
			t.Errorf("%s left %v, %v", setting, left, err)
		}
	}
}

func TestJSONLog(t *testing.T) {
	_, _, log := execute(t, nil, nil, "LOG_FORMAT=JSON", "TEXT=a\"\nb")
	var entry struct{ Level, Msg string }
	if err := json.Unmarshal([]byte(log), &entry); err != nil || entry.Level != "info" || entry.Msg != "a\"\nb" {
		t.Errorf("%v: %s", err, log)
	}
}

func TestHelp(t *testing.T) {
	code, _, log := execute(t, nil, []string{"--help"})
	if code != 0 || !strings.Contains(log, "WAIT        A wait. Default: 35s\n") || !strings.Contains(log, "STATE_DIR") {
		t.Errorf("exit %d:\n%s", code, log)
	}
}

func fromEnvFile(t *testing.T, content string) (code int, text, log string) {
	path := t.TempDir() + "/env"
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	code, got, log := execute(t, nil, nil, "ENV_FILE="+path)
	return code, got.Text, log
}

func TestEnvFileValues(t *testing.T) {
	for line, want := range map[string]string{
		`TEXT=--a=b#c --d="e f"`:         `--a=b#c --d="e f"`,
		`TEXT={"a": "b"} # a note`:       `{"a": "b"}`,
		"\texport\tTEXT\t=\ta\t# a note": "a",
		"# a note\rTEXT=a\rFLAG=1\r":     "a",
		`TEXT= # nothing`:                "",
		`text='a\n #b' # a note`:         `a\n #b`,
		`TEXT="a:\n  \"b\" #c"`:          "a:\n  \"b\" #c",
	} {
		if code, got, log := fromEnvFile(t, line); code != 0 || got != want {
			t.Errorf("%s: got %q, want %q\n%s", line, got, want, log)
		}
	}
	for _, line := range []string{`TEXT="SECRET`, `TEXT='SECRET`, `TEXT="a" SECRET`} {
		if code, _, log := fromEnvFile(t, line); code != 2 || !strings.Contains(log, ":1: the quotes do not enclose") || strings.Contains(log, "SECRET") {
			t.Errorf("%s: exit %d: %s", line, code, log)
		}
	}
}

func FuzzEnvFile(f *testing.F) {
	f.Add("export TEXT = \"a\\n\" # b\r\nWORDS='c'\nFLAG=1\t#d")
	f.Add("TEXT=\"\n='")
	f.Fuzz(func(t *testing.T, content string) {
		if code, _, log := fromEnvFile(t, content); code == action.ExitFailed {
			t.Errorf("neither read nor refused: %s", log)
		}
	})
}
