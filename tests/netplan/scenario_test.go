//go:build lab

// Package netplan_test boots the examples in hardware/ from disks that write-netplan wrote.
package netplan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tinknet/tests/lab"
)

// The images have netplan 0.106 and 1.1.2, and a stale file that puts DHCP on every port.
const (
	debian12 = "debian12-netplan"
	debian13 = "debian13-netplan"
)

// An example is a row of hardware/README.md, and the machine's MACs in the order of its ports.
type example struct {
	hardware string
	settings lab.Env
	// fleet names a file for NETWORK_CONFIG_FILE.
	fleet string
	macs  []string
}

var (
	lacpMACs          = []string{"52:54:00:00:01:01", "52:54:00:00:01:02"}
	publicPrivateMACs = []string{"52:54:00:00:03:01", "52:54:00:00:03:02"}
	podSubnets        = lab.Env{"PRIVATE_SUBNETS": "198.51.100.0/24"}

	staticBond     = example{hardware: "lacp-bond", macs: lacpMACs}
	dhcpBond       = example{hardware: "lacp-bond", settings: lab.Env{"ADDRESSING": "dhcp"}, macs: lacpMACs}
	equinix        = example{hardware: "equinix", macs: []string{"52:54:00:00:02:01", "52:54:00:00:02:02"}}
	privateSubnets = example{hardware: "public-private", settings: podSubnets, macs: publicPrivateMACs}
	sourceRule     = example{hardware: "public-private", macs: publicPrivateMACs}
	publicOnly     = example{hardware: "public-only", settings: podSubnets, macs: []string{"52:54:00:00:03:11"}}
	trunk          = example{hardware: "vlan-trunk-vrf", macs: []string{"52:54:00:00:04:01", "52:54:00:00:04:02"}}
	hostOverride   = example{
		hardware: "host-override", fleet: "fleet/network.yaml", macs: []string{"52:54:00:00:05:01", "52:54:00:00:05:02"},
	}
)

// write runs write-netplan with the example's settings on a destination.
func (e example) write(t testing.TB, destination lab.Env) {
	t.Helper()
	env := lab.Env{"HARDWARE_FILE": lab.Path(t, "hardware/"+e.hardware+".yaml")}
	if e.fleet != "" {
		env["NETWORK_CONFIG_FILE"] = lab.Path(t, "hardware/"+e.fleet)
	}
	maps.Copy(env, e.settings)
	maps.Copy(env, destination)
	lab.Action(t, "write-netplan", env).OK(t)
}

// node gives the example's machine on a freshly written disk. Its ports, ens8 and ens9, go to switch
// ports 1 and 2.
func (e example) node(t testing.TB, recipe string) lab.NodeConfig {
	t.Helper()
	config := lab.NodeConfig{Disk: lab.NewDisk(t, recipe)}
	e.write(t, lab.Env{"DEST_DISK": config.Disk})
	for i, mac := range e.macs {
		config.NICs = append(config.NICs, lab.NIC{MAC: mac, Port: i + 1})
	}
	return config
}

// bootOnline requires that the boot waited for the network and did not give up: networkd's wait
// fails, after two minutes, for as long as a link that it needs is missing.
func bootOnline(t testing.TB, sw *lab.Switch, config lab.NodeConfig) *lab.Node {
	t.Helper()
	node := lab.Start(t, sw, config)
	if failed := node.WaitBooted(t); len(failed) > 0 {
		t.Fatalf("failed units: %v", failed)
	}
	if states := node.Run(t, "systemctl is-active systemd-networkd-wait-online network-online.target"); states != "active\nactive\n" {
		t.Fatalf("wait-online and network-online.target are:\n%s", states)
	}
	return node
}

// strictLAG is a switch that passes nothing on ports 1 and 2 until they speak LACP.
func strictLAG(vlan lab.VLAN, remote ...string) lab.SwitchConfig {
	return lab.SwitchConfig{
		Groups: []lab.Group{{Ports: []int{1, 2}, LAG: lab.Strict, Untagged: vlan.ID, MTU: vlan.MTU}},
		VLANs:  []lab.VLAN{vlan},
		Remote: remote,
	}
}

// wantNetwork waits until the kernel has exactly these links, addresses, routes and rules, beyond
// those that it starts with.
func wantNetwork(t *testing.T, node *lab.Node, want string) {
	t.Helper()
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(want)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	slices.Sort(lines)
	node.WaitState(t, func(state lab.State) error {
		if diff := cmp.Diff(lines, describe(state)); diff != "" {
			return fmt.Errorf("the kernel's network (-want +got):\n%s", diff)
		}
		return nil
	})
}

func describe(state lab.State) []string {
	var lines []string
	for _, link := range state.Links {
		if link.Name != "lo" {
			lines = append(lines, describeLink(link))
		}
	}
	for _, route := range state.Routes {
		lines = append(lines, "route "+route.String())
	}
	for _, rule := range state.Rules {
		if !slices.Contains([]int{0, 32766, 32767}, rule.Priority) && rule.Table != "" {
			lines = append(lines, fmt.Sprintf("rule %d from %s table %s", rule.Priority, rule.From, rule.Table))
		}
	}
	slices.Sort(lines)
	return lines
}

func describeLink(link lab.Link) string {
	text := "link " + link.Name
	switch link.Kind {
	case "vrf":
		return fmt.Sprintf("%s vrf %d", text, link.Table)
	case "vlan":
		text += fmt.Sprintf(" vlan %d on %s", link.VLAN, link.Parent)
	case "bond":
		bond := link.Bond
		text += fmt.Sprintf(" %s %s %s miimon %d mac %s", bond.Mode, bond.LACPRate, bond.HashPolicy, bond.MIIMon, link.MAC)
	}
	text += fmt.Sprintf(" mtu %d", link.MTU)
	if link.Master != "" {
		text += " in " + link.Master
	}
	for _, address := range link.Addresses {
		text += " " + address.String()
	}
	return text
}

// wantResolver waits for lines in the resolv.conf that systemd-resolved keeps.
func wantResolver(t *testing.T, node *lab.Node, lines ...string) {
	t.Helper()
	for _, line := range lines {
		node.WaitFor(t, fmt.Sprintf("grep -Fx %q /run/systemd/resolve/resolv.conf", line))
	}
}
