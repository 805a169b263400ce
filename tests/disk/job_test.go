//go:build lab

package disk_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tinknet/tests/disk/intercept"
	"tinknet/tests/lab"
)

const hardware = `
interfaces:
- dhcp:
    mac: "52:54:00:00:00:01"
    name_servers: [192.0.2.53]
    ip: {address: 192.0.2.10, netmask: 255.255.255.0, gateway: 192.0.2.1}
- dhcp: {mac: "52:54:00:00:00:02"}
`

// A job is a run of an action.
type job struct {
	action string
	env    lab.Env
}

func netplanJob() job {
	return job{"write-netplan", lab.Env{"HARDWARE": hardware, "BOND_MODE": "802.3ad"}}
}

func formatJob(format string) job {
	return job{"write-bond-config", netplanJob().env}.with(lab.Env{"FORMAT": format})
}

func (j job) with(more lab.Env) job {
	j.env = maps.Clone(j.env)
	maps.Copy(j.env, more)
	return j
}

func (j job) on(disk string) job { return j.with(lab.Env{"DEST_DISK": disk}) }

func (j job) run(t testing.TB) lab.Result {
	t.Helper()
	return lab.Action(t, j.action, j.env)
}

// runUnder runs the action as the last word of a shell command.
func (j job) runUnder(t testing.TB, command string) lab.Result {
	t.Helper()
	cmd := exec.Command("sh", "-c", command+` "$0"`, lab.ActionPath(t, j.action))
	cmd.Env = append(j.environ(), "PATH="+os.Getenv("PATH"))
	output, _ := cmd.CombinedOutput()
	return lab.Result{Code: cmd.ProcessState.ExitCode(), Output: string(output)}
}

func (j job) intercept(t testing.TB, decide func(intercept.Call) unix.Errno) lab.Result {
	t.Helper()
	code, output, err := intercept.Run(lab.ActionPath(t, j.action), j.environ(), decide)
	must(t, err)
	return lab.Result{Code: code, Output: output}
}

// works takes a disk through a dry run, a write and a run with nothing to change.
// It returns what the write logged.
func (j job) works(t *testing.T, disk *image, destination string) string {
	t.Helper()
	j, sum := j.on(destination), disk.checksum(t)
	j.with(lab.Env{"DRY_RUN": "true"}).run(t).OK(t)
	same(t, sum, disk.checksum(t))
	output := j.run(t).OK(t)
	sum = disk.checksum(t)
	j.run(t).OK(t)
	same(t, sum, disk.checksum(t))
	return output
}

func (j job) refuses(t *testing.T, disk *image, destination, message string) {
	t.Helper()
	sum := disk.checksum(t)
	ended(t, j.on(destination).run(t), 2, message)
	same(t, sum, disk.checksum(t))
}

func (j job) environ() (list []string) {
	for key, value := range j.env {
		list = append(list, key+"="+value)
	}
	return list
}

func manyVLANs(count int) string {
	var text strings.Builder
	text.WriteString("vlans:\n")
	for id := 2; id < count+2; id++ {
		fmt.Fprintf(&text, "  vlan%[1]d: {id: %[1]d, link: bond0, addresses: ['2001:db8:%[1]x::2/64']}\n", id)
	}
	return text.String()
}
