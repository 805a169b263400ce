//go:build lab

package netplan_test

import (
	"strings"
	"testing"

	"tinknet/tests/lab"
)

const (
	publicAddress  = "203.0.113.77"
	privateAddress = "198.51.100.77"
	// privateHost is behind the private gateway.
	privateHost = "198.51.100.10"
)

// dropSpoofed makes the switch drop a packet that comes in on another VLAN than its source's, as a
// provider's router does. A ping then passes only if its reply left by the port that it came in on.
func dropSpoofed(t *testing.T, sw *lab.Switch) {
	t.Helper()
	sw.Run(t, "echo 1 >/proc/sys/net/ipv4/conf/all/rp_filter")
}

func publicPrivateSwitch(t *testing.T) *lab.Switch {
	t.Helper()
	sw := lab.NewSwitch(t, lab.SwitchConfig{
		Groups: []lab.Group{{Ports: []int{1}, Untagged: 10}, {Ports: []int{2}, Untagged: 20}},
		VLANs:  []lab.VLAN{{ID: 10, Gateways: []string{"203.0.113.65/26"}}, {ID: 20, Gateways: []string{"198.51.100.65/26"}}},
		Remote: []string{internet, privateHost},
	})
	dropSpoofed(t, sw)
	return sw
}

const publicPrivateNetwork = `
	link ens8 mtu 1500 203.0.113.77/26
	link ens9 mtu 1500 198.51.100.77/26
	route 203.0.113.64/26 dev ens8
	route 198.51.100.64/26 dev ens9
	route 0.0.0.0/0 via 203.0.113.65 dev ens8`

func TestPrivateSubnetsLeaveRoomForACNI(t *testing.T) {
	config := privateSubnets.node(t, debian13)
	sw := publicPrivateSwitch(t)
	// Not bootOnline: netplan 1.1 waits only for ports whose driver is loaded before systemd starts.
	node := lab.Boot(t, sw, config)

	wantNetwork(t, node, publicPrivateNetwork+`
		route 198.51.100.0/24 via 198.51.100.65 dev ens9`)
	sw.Reaches(t, lab.Ping{To: publicAddress, From: internet})
	sw.Reaches(t, lab.Ping{To: privateAddress, From: privateHost})

	t.Log("a pod's route, inside the private subnet, wins for traffic from the node's address")
	node.Run(t, `ip netns add pod
ip link add cni0 up type veth peer name eth0 netns pod
ip -n pod -batch - <<END
address add 198.51.100.200/32 dev eth0
link set eth0 up
route add default dev eth0
END`)
	pod := lab.Ping{To: "198.51.100.200", From: privateAddress}
	node.CannotReach(t, pod)
	node.Run(t, "ip route add 198.51.100.192/26 dev cni0")
	node.Reaches(t, pod)
}

func TestSourceRuleSendsRepliesBack(t *testing.T) {
	config := sourceRule.node(t, debian12)
	sw := publicPrivateSwitch(t)
	node := bootOnline(t, sw, config)

	wantNetwork(t, node, publicPrivateNetwork+`
		route 198.51.100.64/26 dev ens9 table 100
		route 0.0.0.0/0 via 198.51.100.65 dev ens9 table 100
		rule 100 from 198.51.100.77/32 table 100`)
	sw.Reaches(t, lab.Ping{To: publicAddress, From: internet})
	private := lab.Ping{To: privateAddress, From: internet}
	sw.Reaches(t, private)

	t.Log("it is the rule that does it")
	node.Run(t, "ip rule del priority 100")
	sw.CannotReach(t, private)
}

// A VRF is where the two versions of netplan differ most, so both boot it.
func TestTrunkWithVRFAndJumboFrames(t *testing.T) {
	sw := lab.NewSwitch(t, lab.SwitchConfig{
		Groups: []lab.Group{{Ports: []int{1}, Untagged: 10}, {Ports: []int{2}, Tagged: []int{20, 30}, MTU: 9000}},
		VLANs: []lab.VLAN{
			{ID: 10, Gateways: []string{"192.0.2.1/24", "2001:db8:10::1/64"}},
			{ID: 20, Gateways: []string{"203.0.113.129/26", "2001:db8:20::1/64"}},
			{ID: 30, Gateways: []string{"198.51.100.129/26"}, MTU: 9000},
		},
		Remote: []string{internet},
	})
	dropSpoofed(t, sw)

	for _, recipe := range []string{debian12, debian13} {
		t.Run(recipe, func(t *testing.T) {
			node := bootOnline(t, sw, trunk.node(t, recipe))
			wantNetwork(t, node, `
				link ens8 mtu 1500 192.0.2.14/24
				link ens9 mtu 9000
				link storage vlan 30 on ens9 mtu 9000 198.51.100.142/26
				link tenant vlan 20 on ens9 mtu 1500 in blue 203.0.113.142/26 2001:db8:20::14/64
				link blue vrf 20
				route 192.0.2.0/24 dev ens8
				route 198.51.100.128/26 dev storage
				route 0.0.0.0/0 via 192.0.2.1 dev ens8
				route 203.0.113.128/26 dev tenant table 20
				route 2001:db8:20::/64 dev tenant table 20
				route 0.0.0.0/0 via 203.0.113.129 dev tenant table 20
				route unreachable 0.0.0.0/0 table 20
				route unreachable ::/0 table 20`)

			node.Reaches(t, lab.Ping{To: internet})
			node.Reaches(t, lab.Ping{To: "198.51.100.129", MTU: 9000})
			node.Reaches(t, lab.Ping{To: internet, VRF: "blue"})
			node.Reaches(t, lab.Ping{To: "2001:db8:20::1", VRF: "blue"})
			sw.Reaches(t, lab.Ping{To: "203.0.113.142", From: internet})
			wantIsolatedVRF(t, node)
		})
	}
}

func wantIsolatedVRF(t *testing.T, node *lab.Node) {
	t.Helper()
	t.Log("the main table does not know the VRF's prefix")
	node.CannotReach(t, lab.Ping{To: "2001:db8:20::1"})

	t.Log("where the VRF has no route, it does not borrow the main table's")
	node.Run(t, "ip address add 2001:db8:10::14/64 dev ens8 nodad; ip route del default via 203.0.113.129 table 20")
	for family, gateway := range map[string]string{"-4": "192.0.2.1", "-6": "2001:db8:10::1"} {
		node.Reaches(t, lab.Ping{To: gateway})
		node.CannotReach(t, lab.Ping{To: gateway, VRF: "blue"})
		lookup := "ip route get " + gateway + " vrf blue"
		if result := node.Try(t, lookup); !strings.Contains(result.Output, "No route to host") {
			t.Errorf("%s: %s", lookup, result.Output)
		}
		// Without the last-resort route it would leak, so the checks above can fail.
		node.Run(t, "ip "+family+" route del unreachable default table 20; "+lookup+" | grep 'dev ens8'")
	}
}
