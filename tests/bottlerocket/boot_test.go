//go:build lab

// Package bottlerocket runs write-bottlerocket-settings on disks with
// Bottlerocket's partitions, and boots them under images/bottlerocket.sh.
package bottlerocket

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"tinknet/tests/lab"
)

const first, second, third = "52:54:00:00:00:01", "52:54:00:00:00:02", "52:54:00:00:00:03"

// stockBond is all that net.toml can say by itself.
const stockBond = `
ethernets:
  ens8: {}
  ens9: {}
  spare:
    match: {macaddress: "` + third + `"}
    dhcp4: true
    dhcp4-overrides: {route-metric: 2000}
bonds:
  bond0:
    interfaces: [ens8, ens9]
    parameters: {mode: active-backup, mii-monitor-interval: 1000, up-delay: 1000, down-delay: 1000}
    addresses: [192.0.2.10/24]
    routes: [{to: default, via: 192.0.2.1}]
vlans:
  storage: {id: 20, link: bond0, addresses: [198.51.100.10/24]}
`

func TestStandIn(t *testing.T) {
	lacp := newDisk(t, 2, lastRelease, asShipped(t))
	lacp.write(t, lab.Env{
		"HEGEL_URLS":          serve(t, http.StatusOK, clusterUserData),
		"NETWORK_CONFIG_FILE": tempFile(t, "vlans: {leased: {id: 30, link: bond0, dhcp4: true, dhcp4-overrides: {use-routes: false}}}"),
	}).OK(t)
	stock := newDisk(t, 1, lastRelease, asShipped(t))
	stock.write(t, lab.Env{"NETWORK_CONFIG": stockBond}).OK(t)

	lag := lab.Group{Ports: []int{1, 2}, LAG: lab.Strict, Untagged: 10, Tagged: []int{20, 30}, MTU: 9000}
	access := lab.Group{Ports: []int{3}, Untagged: 30}
	sw := lab.NewSwitch(t, lab.SwitchConfig{
		Groups: []lab.Group{lag, access},
		VLANs: []lab.VLAN{
			{ID: 10, Gateways: []string{"192.0.2.1/24"}, MTU: 9000},
			{ID: 20, Gateways: []string{"198.51.100.1/24"}, MTU: 9000},
			{ID: 30, Gateways: []string{"203.0.113.1/25"}, Leases: map[string]string{first: "203.0.113.10", third: "203.0.113.11"}},
		},
		Remote:  []string{remote},
		Dnsmasq: "--dhcp-option=option:dns-server,203.0.113.53",
	})
	root := standIn(t)

	node := lab.Start(t, sw, booting(t, root, lacp))
	t.Log("the first boot, from the bootconfig.data that the action wrote")
	assertBonded(t, node)
	node.Unplug(t, 0)
	node.WaitAggregated(t, "bond0", second)
	node.Reaches(t, lab.Ping{To: "198.51.100.1", MTU: 9000})

	t.Log("the second boot, from a bootconfig.data made anew from settings.boot")
	node.WriteFile(t, "/var/lib/bottlerocket/bootconfig.data", []byte(regenerated(t, node.Run(t, "cat /var/lib/bottlerocket/user-data.toml"))), 0o644)
	node.Run(t, "umount /var/lib/bottlerocket")
	node.Shutdown(t)
	node.PowerOn(t, booting(t, root, lacp))
	assertBonded(t, node)

	t.Log("a stock active-backup bond, which the same switch must cut off")
	node.Reboot(t, booting(t, root, stock))
	same(t, false, strings.Contains(node.Run(t, "cat /proc/cmdline"), "set_credential"))
	node.Reaches(t, lab.Ping{To: "203.0.113.1"})
	bond := node.WaitState(t, func(s lab.State) error {
		if bond := s.Link("bond0"); !bond.Carrier || len(bond.Addresses) == 0 {
			return fmt.Errorf("bond0 is not up: %+v", bond)
		}
		return nil
	}).Link("bond0").Bond
	same(t, "active-backup", bond.Mode)
	same(t, 1000, bond.MIIMon)
	node.CannotReach(t, lab.Ping{To: "192.0.2.1"})
	node.CannotReach(t, lab.Ping{To: "198.51.100.1"})

	t.Log("and which works once the switch stops asking for LACP")
	lag.LAG = lab.Plain
	sw.Regroup(t, lag, access)
	node.Reaches(t, lab.Ping{To: remote, From: "192.0.2.10"})
	node.Reaches(t, lab.Ping{To: "198.51.100.1"})
}

// remote is behind the default route.
const remote = "203.0.113.200"

func assertBonded(t *testing.T, node *lab.Node) {
	t.Helper()
	same(t, "", strings.Join(node.WaitBooted(t), " "))
	contains(t, node.Run(t, "findmnt -no FSTYPE /etc; systemctl --version; ls /etc/systemd/network"), "tmpfs", "systemd 252", "10-bond0.network")
	state := node.WaitAggregated(t, "bond0", first, second)
	bond, vlan := state.Link("bond0"), state.Link("storage")
	same(t, "802.3ad fast layer3+4 100 "+first, fmt.Sprint(bond.Bond.Mode, " ", bond.Bond.LACPRate, " ", bond.Bond.HashPolicy, " ", bond.Bond.MIIMon, " ", bond.MAC))
	same(t, []int{9000, 9000, 20}, []int{bond.MTU, vlan.MTU, vlan.VLAN})
	node.Reaches(t, lab.Ping{To: "192.0.2.1", MTU: 9000})
	node.Reaches(t, lab.Ping{To: "198.51.100.1", MTU: 9000})
	node.Reaches(t, lab.Ping{To: remote, From: "192.0.2.10"})
	node.Reaches(t, lab.Ping{To: "203.0.113.1", From: "203.0.113.10"})
	// netdog's drop-in has reached our unit, so the lease's name server is not used.
	node.WaitFor(t, `index=$(cat /sys/class/net/leased/ifindex)
grep -x DNS=203.0.113.53 /run/systemd/netif/leases/$index
grep -x DNS= /run/systemd/netif/links/$index`)
}

func standIn(t *testing.T) string {
	t.Helper()
	root := lab.NewDisk(t, "bottlerocket")
	lab.Host(t, "debugfs", "-w", "-f", tempFile(t, "cd /usr/local/sbin\nwrite "+netdog(t)+" netdog\n"), root+"?offset=1048576")
	return root
}

// booting does what the lab's kernel cannot: it turns the disk's bootconfig.data
// into words of the command line, one for each value.
func booting(t *testing.T, root string, d disk) lab.NodeConfig {
	t.Helper()
	params := kernelReads(t, d.files(t)["bootconfig.data"])
	var words []string
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if name, found := strings.CutPrefix(key, "kernel."); found {
			for _, value := range params[key] {
				words = append(words, name+`="`+value+`"`)
			}
		}
	}
	return lab.NodeConfig{
		Disk: root, ExtraDisks: []string{d.path}, Init: "/usr/local/sbin/preinit", KernelArgs: strings.Join(words, " "),
		NICs: []lab.NIC{{MAC: first, Port: 1}, {MAC: second, Port: 2}, {MAC: third, Port: 3}},
	}
}

// regenerated gives the bootconfig.data that Bottlerocket writes at each boot,
// from settings.boot alone.
func regenerated(t *testing.T, userData string) string {
	t.Helper()
	var document struct {
		Settings struct {
			Boot struct {
				Kernel map[string][]string `toml:"kernel-parameters"`
				Init   map[string][]string `toml:"init-parameters"`
			}
		}
	}
	must(t, toml.Unmarshal([]byte(userData), &document))
	var text strings.Builder
	for root, params := range map[string]map[string][]string{"kernel": document.Settings.Boot.Kernel, "init": document.Settings.Boot.Init} {
		for key, values := range params {
			fmt.Fprintf(&text, "%s.%s = \"%s\"\n", root, key, strings.Join(values, `", "`))
		}
	}
	return kernelWrites(t, text.String())
}
