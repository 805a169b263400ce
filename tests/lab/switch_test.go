//go:build lab

package lab_test

import (
	"fmt"
	"os"
	"testing"

	"tinknet/tests/lab"
)

// The other tests' verdicts rest on the switch: that strict blocks, and that fallback comes back.
func TestSwitch(t *testing.T) {
	const first, second = "52:54:00:00:00:01", "52:54:00:00:00:02"
	namespace := fmt.Sprintf("lab-%d", os.Getpid())
	lab.Host(t, "ip", "netns", "add", namespace)
	t.Cleanup(func() { lab.Host(t, "ip", "netns", "del", namespace) })
	tap := lab.NewTap(t, namespace, "tap0")
	lab.Host(t, "ip", "-n", namespace, "address", "add", "192.0.2.2/24", "dev", "tap0")
	lab.Host(t, "ip", "-n", namespace, "link", "set", "tap0", "up")

	lag := lab.Group{Ports: []int{1, 2}, LAG: lab.Fallback, Untagged: 10, Tagged: []int{20}, MTU: 9000}
	uplink := lab.Group{Ports: []int{3}, Untagged: 10}
	sw := lab.NewSwitch(t, lab.SwitchConfig{
		Groups: []lab.Group{lag, uplink},
		VLANs: []lab.VLAN{
			{ID: 10, Gateways: []string{"192.0.2.1/24"}},
			{ID: 20, Gateways: []string{"2001:db8::1/64"}, MTU: 9000},
		},
		Taps: map[int]*os.File{3: tap},
		LLDP: true,
	})
	config := lab.NodeConfig{
		Disk: lab.NewDisk(t, "switch"), Init: lab.NoInit,
		NICs: []lab.NIC{{MAC: first, Port: 1}, {MAC: second, Port: 2}, {MAC: "52:54:00:00:00:03"}},
	}
	node := lab.Start(t, sw, config)
	gateway := lab.Ping{To: "192.0.2.1"}
	const unbonded = "ip address add 192.0.2.10/24 dev eth1; ip link set eth1 up"
	const bonded = `ip address flush dev eth1; ip link set eth1 down
ip link add bond0 mtu 9000 type bond mode 802.3ad miimon 100 lacp_rate fast
ip link set eth0 master bond0; ip link set eth1 master bond0; ip link set bond0 up
ip address add 192.0.2.10/24 dev bond0
ip link add vlan20 link bond0 up type vlan id 20; ip address add 2001:db8::10/64 dev vlan20 nodad`

	t.Log("fallback serves a lone port, and the tap is on the same VLAN")
	node.Run(t, unbonded)
	node.Reaches(t, gateway)
	node.Reaches(t, lab.Ping{To: "192.0.2.2"})

	t.Log("a bond takes over, with its VLAN and MTU, and survives each cable's loss")
	node.Run(t, bonded)
	node.WaitAggregated(t, "bond0", first, second)
	node.Reaches(t, lab.Ping{To: "2001:db8::1", MTU: 9000})
	node.Unplug(t, 0)
	node.WaitAggregated(t, "bond0", second)
	node.Reaches(t, gateway)
	node.Plug(t, 0)
	node.WaitAggregated(t, "bond0", first, second)

	t.Log("fallback resumes when the partner has gone")
	node.Run(t, "ip link del bond0; "+unbonded)
	node.Reaches(t, gateway)

	t.Log("strict serves neither port alone, but serves a bond, also after a reboot")
	lag.LAG, lag.MTU = lab.Strict, 1500
	sw.Regroup(t, lag, uplink)
	node.CannotReach(t, gateway)
	node.Run(t, "ip address flush dev eth1; ip address add 192.0.2.10/24 dev eth0; ip link set eth0 up")
	node.CannotReach(t, gateway)
	node.Reboot(t, config)
	node.Run(t, bonded)
	node.WaitAggregated(t, "bond0", first, second)
	node.Reaches(t, lab.Ping{To: "2001:db8::1", MTU: 1500})
	node.CannotReach(t, lab.Ping{To: "2001:db8::1", MTU: 9000})
}
