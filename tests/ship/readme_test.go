//go:build lab

package ship

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"tinknet/tests/lab"
	"tinknet/tests/ship/rig"
)

var (
	dockerRun = regexp.MustCompile(`(?m)^docker run (.*\\\n)*.*`)
	privilege = regexp.MustCompile(`--cap-add \S+|--device \S+|--device-cgroup-rule '[^']*'`)
)

// readmeCommand finds the README's one docker run that has a setting.
func readmeCommand(t *testing.T, setting string) string {
	t.Helper()
	var found []string
	for _, command := range dockerRun.FindAllString(rig.Read(t, lab.Path(t, "README.md")), -1) {
		if strings.Contains(command, setting+"=") {
			found = append(found, command)
		}
	}
	if len(found) != 1 {
		t.Fatalf("README.md has %d docker run commands with %s, want one", len(found), setting)
	}
	return found[0]
}

// testReadme runs the commands in a folder with the examples, and a disk.img that a user owns.
func testReadme(t *testing.T, engine rig.Engine) {
	dir, pristine := t.TempDir(), lab.NewDisk(t, "debian12-netplan")
	disk := dir + "/disk.img"
	lab.Host(t, "cp", "-r", lab.Path(t, "hardware"), dir)
	lab.Host(t, "cp", pristine, disk)
	rig.Must(t, os.Chown(disk, 1000, 1000))
	run := func(command string) (string, error) {
		cmd := engine.Command("sh", "-c", command)
		cmd.Dir = dir
		return rig.Try(cmd)
	}

	preview := readmeCommand(t, "DRY_RUN")
	output, err := run(preview)
	rig.Must(t, err)
	if !strings.Contains(output, "mode: 802.3ad") {
		t.Errorf("the preview shows no LACP bond:\n%s", output)
	}
	if !strings.Contains(preview, "--cap-drop ALL") || privilege.MatchString(preview) {
		t.Errorf("the preview has privileges: %s", preview)
	}

	write := readmeCommand(t, "DEST_DISK")
	if !strings.Contains(write, "--cap-drop ALL") || strings.Contains(write, "--privileged") {
		t.Errorf("writing has privileges that it does not list: %s", write)
	}
	for _, flag := range privilege.FindAllString(write, -1) {
		output, err := run(strings.Replace(write, flag, "", 1))
		if err == nil {
			t.Fatalf("%s is not needed", flag)
		}
		if !strings.Contains(output, "refused, nothing was changed") {
			t.Errorf("without %s, there is no refusal: %v", flag, err)
		}
		t.Logf("without %s: %s", flag, lab.Result{Output: output}.LastLine())
	}
	lab.Host(t, "cmp", pristine, disk)
	_, err = run(write)
	rig.Must(t, err)
	wantBondOn(t, disk)
}
