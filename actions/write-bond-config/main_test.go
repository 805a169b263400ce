package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tinknet/internal/action"
	"tinknet/internal/format/formattest"
	"tinknet/internal/image"
)

const network = `NETWORK_CONFIG={ethernets: {port0: {match: {macaddress: "52:54:00:00:00:01"}, addresses: [192.0.2.10/24]}}}`

func run(t *testing.T, want int, environ ...string) string {
	t.Helper()
	var log strings.Builder
	if code := writeBondConfig().Execute(t.Context(), nil, append(environ, network, "STATE_DIR="+t.TempDir()), &log); code != want {
		t.Fatalf("exit %d, want %d:\n%s", code, want, &log)
	}
	return log.String()
}

// installer returns a Debian root as its installer leaves it, with some services enabled.
func installer(t *testing.T, services ...string) string {
	t.Helper()
	files := map[string]string{
		"/etc/machine-id": "", "/usr/lib/udev/rules.d/80-net-setup-link.rules": "",
		"/etc/network/interfaces": "auto lo\niface lo inet loopback\n\nallow-hotplug eno1\niface eno1 inet dhcp\n",
	}
	for _, service := range services {
		files["/usr/lib/systemd/system/"+service] = ""
		files["/etc/systemd/system/multi-user.target.wants/"+service] = "-> /usr/lib/systemd/system/" + service
	}
	return formattest.Root(t, image.Linux, files)
}

func snapshot(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && entry.Type().IsRegular() {
			content, err = os.ReadFile(path)
		}
		files[strings.TrimPrefix(path, root)] = string(content)
		return err
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWritesForTheEnabledStack(t *testing.T) {
	root := installer(t, "networking.service")
	if log := run(t, action.ExitDone, "DEST_ROOT="+root); !strings.Contains(log, "networking.service is enabled") {
		t.Errorf("the log gives no reason:\n%s", log)
	}
	first := snapshot(t, root)
	// The main file needs two edits: our line added, and the competing stanza removed.
	if main := first["/etc/network/interfaces"]; !strings.Contains(main, "\nsource /etc/network/interfaces.d/tinknet\n") || strings.Contains(main, "\niface eno1") {
		t.Errorf("the main file is:\n%s", main)
	}
	run(t, action.ExitDone, "DEST_ROOT="+root)
	if diff := cmp.Diff(first, snapshot(t, root)); diff != "" {
		t.Errorf("a second run changed files:\n%s", diff)
	}
}

func TestRefusesWhereItCannotTell(t *testing.T) {
	root := installer(t, "networking.service", "NetworkManager.service")
	before := snapshot(t, root)
	if log := run(t, action.ExitRefused, "DEST_ROOT="+root); !strings.Contains(log, "several would configure ports") {
		t.Errorf("the log is:\n%s", log)
	}
	if diff := cmp.Diff(before, snapshot(t, root)); diff != "" {
		t.Errorf("a refusal changed files:\n%s", diff)
	}
}

func TestPreview(t *testing.T) {
	for format, file := range map[string]string{
		"auto": "/etc/netplan/", "netplan": "/etc/netplan/", "networkd": "05-tinknet-port0.network",
		"NetworkManager": "/system-connections/", "ifcfg": "/ifcfg-port0", "ifupdown": "/interfaces.d/tinknet",
		"coreos": "/coreos-firstboot-network/", "bottlerocket": "/net.toml",
	} {
		if log := run(t, action.ExitDone, "DRY_RUN=true", "FORMAT="+format); !strings.Contains(log, file) {
			t.Errorf("FORMAT=%s does not show %s:\n%s", format, file, log)
		}
	}
	if log := run(t, action.ExitRefused, "DRY_RUN=true", "FORMAT=wicked"); !strings.Contains(log, `FORMAT: "wicked" is not a choice`) {
		t.Errorf("the log is:\n%s", log)
	}
}
