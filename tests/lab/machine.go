//go:build lab

package lab

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tinknet/tests/lab/wire"
)

// Machine is what a node and a switch have in common: a guest to run things in.
type Machine struct {
	vm vm
}

// newMachine gives a machine that reports its state if the test fails, and then goes away.
func newMachine(t testing.TB, role string) *Machine {
	t.Helper()
	m := &Machine{vm: vm{dir: tempDir(t)}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s's console:\n%s\n%s", role, lastLines(m.Console(), 40), m.diagnose())
		}
		m.vm.kill()
	})
	return m
}

func (m *Machine) diagnose() string {
	if m.vm.cmd == nil || m.vm.agent == nil {
		return ""
	}
	const script = `set +e -x
ip -br link; ip -br address; ip rule; ip route show table all | grep -Ev '^(local|broadcast|multicast|anycast)'
grep -shE 'Interface|MII Status|Aggregator|Number of ports|Partner Mac|port state' /proc/net/bonding/*
[ -d /run/systemd/system ] || exit 0
systemctl --no-legend list-jobs; systemctl --no-legend --failed; journalctl -b -n 60 -o short-monotonic`
	var result wire.Result
	if err := m.call("Run", shell(script), &result, time.Minute); err != nil {
		return err.Error()
	}
	return result.Output
}

// Console gives what the guest has printed on its serial port since it was last powered on.
func (m *Machine) Console() string {
	text, _ := os.ReadFile(filepath.Join(m.vm.dir, "console")) // missing where QEMU never ran
	return string(text)
}

func (m *Machine) call(method string, request, reply any, timeout time.Duration) error {
	select {
	case call := <-m.vm.agent.Go("Agent."+method, request, reply, nil).Done:
		return call.Error
	case <-time.After(timeout):
		return fmt.Errorf("no answer within %v", timeout)
	}
}

func shell(script string) wire.Command {
	return wire.Command{Args: []string{"/bin/sh", "-ec", script}, Env: shellEnv()}
}

func (m *Machine) exec(t testing.TB, command wire.Command) Result {
	t.Helper()
	var result wire.Result
	if err := m.call("Run", command, &result, 2*patience); err != nil {
		t.Fatalf("%q: %v", command.Args, err)
	}
	return Result(result)
}

// Try runs a script with sh -e. What it starts with & goes on after it.
func (m *Machine) Try(t testing.TB, script string) Result {
	t.Helper()
	return m.exec(t, shell(script))
}

// Check is Try for use with Eventually: an exit code other than 0 is an error.
func (m *Machine) Check(t testing.TB, script string) error {
	t.Helper()
	_, err := m.output(t, script)
	return err
}

// Run runs a script that must succeed, and gives its output.
func (m *Machine) Run(t testing.TB, script string) string {
	t.Helper()
	output, err := m.output(t, script)
	must(t, err)
	return output
}

func (m *Machine) output(t testing.TB, script string) (string, error) {
	t.Helper()
	result := m.Try(t, script)
	if result.Code != 0 {
		return "", fmt.Errorf("%s: exit %d:\n%s", script, result.Code, result.Output)
	}
	return result.Output, nil
}

// WaitFor runs a script until it succeeds.
func (m *Machine) WaitFor(t testing.TB, script string) {
	t.Helper()
	Eventually(t, func() error { return m.Check(t, script) })
}

// WriteFile writes a file in the guest, along with its folders.
func (m *Machine) WriteFile(t testing.TB, path string, data []byte, mode fs.FileMode) {
	t.Helper()
	must(t, m.call("Write", wire.File{Path: path, Data: data, Mode: mode}, nil, patience))
}

// Copy copies a file from this machine into the guest, keeping its mode.
func (m *Machine) Copy(t testing.TB, from, to string) {
	t.Helper()
	info, err := os.Stat(from)
	must(t, err)
	m.WriteFile(t, to, readFile(t, from), info.Mode())
}

// Install puts an action on the guest's PATH unless it is there, and gives its path.
func (m *Machine) Install(t testing.TB, action string) string {
	t.Helper()
	path := "/usr/local/bin/" + action
	if m.Check(t, "test -x "+path) != nil {
		m.Copy(t, ActionPath(t, action), path)
	}
	return path
}

// Action runs an action in the guest with exactly that environment.
func (m *Machine) Action(t testing.TB, name string, env Env, args ...string) Result {
	t.Helper()
	return m.exec(t, wire.Command{Args: append([]string{m.Install(t, name)}, args...), Env: env.list()})
}

// Ping describes an echo request. Only To is needed.
type Ping struct {
	To string
	// From is a source address or a link.
	From string
	VRF  string
	// MTU, if set, is the size of the whole IP packet, which may not be fragmented.
	MTU int
}

func (p Ping) command() string {
	command := "ping -n -c 1 -i 0.5 -w 3"
	if p.VRF != "" {
		command += " -I " + p.VRF
	}
	if p.From != "" {
		command += " -I " + p.From
	}
	if p.MTU != 0 {
		headers := 28
		if strings.Contains(p.To, ":") {
			headers = 48
		}
		command += fmt.Sprintf(" -M do -s %d", p.MTU-headers)
	}
	return command + " " + p.To
}

// Reaches waits for a ping to be answered.
func (m *Machine) Reaches(t testing.TB, ping Ping) {
	t.Helper()
	m.WaitFor(t, ping.command())
}

// CannotReach fails the test if a ping is answered within three seconds. Silence proves little by
// itself: show first, with Reaches, that the machines are up.
func (m *Machine) CannotReach(t testing.TB, ping Ping) {
	t.Helper()
	if m.Check(t, ping.command()) == nil {
		t.Errorf("%+v was answered", ping)
	}
}
