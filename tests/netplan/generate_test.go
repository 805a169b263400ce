//go:build lab

package netplan_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tinknet/tests/lab"
)

// netplan exits with 0 on much that cannot work, so it must also say nothing and make the right units.
func TestNetplanGeneratesEveryExample(t *testing.T) {
	bond := []string{"bond0.netdev", "bond0.network", "port0.network", "port1.network"}
	ports := []string{"port0.network", "port1.network"}
	cases := map[string]struct {
		example example
		units   []string
		// lines are among those of port0.network.
		lines []string
	}{
		"static bond":     {staticBond, bond, []string{"Bond=bond0"}},
		"DHCP bond":       {dhcpBond, bond, []string{"Bond=bond0"}},
		"Equinix":         {equinix, bond, []string{"Bond=bond0"}},
		"host override":   {hostOverride, bond, []string{"Bond=bond0", "MTUBytes=4000"}},
		"private subnets": {privateSubnets, ports, []string{"Address=203.0.113.77/26"}},
		"source rule":     {sourceRule, ports, []string{"Address=203.0.113.77/26"}},
		"public only": {publicOnly, ports[:1], []string{
			"Address=203.0.113.78/26", "DNS=192.0.2.53", "Destination=0.0.0.0/0", "Gateway=203.0.113.65",
		}},
		"trunk": {trunk, []string{
			"blue.netdev", "blue.network", "port0.network", "port1.network",
			"storage.netdev", "storage.network", "tenant.netdev", "tenant.network",
		}, []string{"Address=192.0.2.14/24"}},
	}
	for _, recipe := range []string{debian12, debian13} {
		for name, c := range cases {
			t.Run(recipe+"/"+name, func(t *testing.T) {
				root := lab.NewRoot(t, recipe)
				c.example.write(t, lab.Env{"DEST_ROOT": root.Dir})
				// "netplan generate" runs this, and then tries to reload a systemd that is not there.
				if output := root.Try(t, "/usr/libexec/netplan/generate --root-dir /").OK(t); output != "" {
					t.Errorf("netplan said:\n%s", output)
				}

				prefix := root.Dir + "/run/systemd/network/10-netplan-"
				paths, err := filepath.Glob(prefix + "*.net*")
				if err != nil {
					t.Fatal(err)
				}
				var units []string
				for _, path := range paths {
					units = append(units, strings.TrimPrefix(path, prefix))
				}
				if diff := cmp.Diff(c.units, units); diff != "" {
					t.Errorf("units (-want +got):\n%s", diff)
				}

				unit, err := os.ReadFile(prefix + "port0.network")
				if err != nil {
					t.Fatal(err)
				}
				for _, line := range append(c.lines, "PermanentMACAddress="+c.example.macs[0]) {
					if !slices.Contains(strings.Split(string(unit), "\n"), line) {
						t.Errorf("no %s in port0.network:\n%s", line, unit)
					}
				}
			})
		}
	}
}
