//go:build lab

// Package redhat gives the networkmanager, ifcfg and coreos formats to their real readers.
package redhat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tinknet/tests/lab"
)

// TestKeyfilesSurviveNetworkManager has nmcli read each profile and write it out again. NetworkManager
// drops a key that it cannot read with no more than a warning, so being accepted is not enough.
func TestKeyfilesSurviveNetworkManager(t *testing.T) {
	root := lab.NewRoot(t, "debian12-networkmanager")
	lab.Action(t, "write-bond-config", lab.Env{"DEST_ROOT": root.Dir, "NETWORK_CONFIG_FILE": "testdata/every-key.yaml"}).OK(t)
	profiles, _ := filepath.Glob(root.Dir + profileDir + "*")
	if len(profiles) == 0 {
		t.Fatal("no profile was written")
	}
	for _, profile := range profiles {
		written, err := os.ReadFile(profile)
		if err != nil {
			t.Fatal(err)
		}
		read := root.Try(t, "nmcli --offline connection modify connection.autoconnect yes <"+strings.TrimPrefix(profile, root.Dir)).OK(t)
		kept := settings(read)
		for setting := range settings(string(written)) {
			if !kept[setting] {
				t.Errorf("%s: %s became\n%s", filepath.Base(profile), setting, read)
			}
		}
	}
}

// settings gives a keyfile's lines, each after its section.
func settings(keyfile string) map[string]bool {
	all := map[string]bool{}
	var section string
	for line := range strings.Lines(keyfile) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "["):
			section = line
		case strings.Contains(line, "="):
			all[section+line] = true
		}
	}
	return all
}
