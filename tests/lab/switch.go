//go:build lab

package lab

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
)

// SwitchMAC is the switch's LACP system and the MAC of its gateways. Port N's MAC ends in N.
const SwitchMAC = "02:00:00:00:0a:00"

// SwitchConfig describes a switch. Its ports, at most 24, are numbered from 1 and named swp1, swp2, ….
type SwitchConfig struct {
	// Groups must name the highest port that the test will use.
	Groups []Group
	VLANs  []VLAN
	// Remote are addresses that the switch answers for on no VLAN: hosts behind its gateways.
	Remote []string
	// Dnsmasq are further arguments for dnsmasq, in shell syntax.
	Dnsmasq string
	// LLDP runs lldpd, with LLDP-MED, under the system name "switch".
	LLDP bool
	// Taps cables ports to devices from NewTap, in place of nodes.
	Taps map[int]*os.File
}

// VLAN is a network that the switch routes for, on its link vlan<ID>.
type VLAN struct {
	ID int
	// Gateways are the switch's own addresses, such as 192.0.2.1/24 and 2001:db8::1/64.
	Gateways []string
	// MTU defaults to 1500.
	MTU int
	// Leases are DHCP reservations: an address for each MAC. Other MACs get no answer.
	Leases map[string]string
}

// Switch is a Linux bridge with VLAN filtering, and a router, in a guest of its own.
type Switch struct {
	*Machine
	groups []Group
}

// NewSwitch boots a switch. A port has carrier while a running node is plugged into it.
func NewSwitch(t testing.TB, config SwitchConfig) *Switch {
	t.Helper()
	disk := NewDisk(t, "switch")
	s := &Switch{Machine: newMachine(t, "switch")}
	ports := 0
	for _, group := range config.Groups {
		ports = max(ports, slices.Max(group.Ports))
	}
	var nics []vmNIC
	for port := 1; port <= ports; port++ {
		nics = append(nics, vmNIC{
			mac:     fmt.Sprintf("%s%02x", strings.TrimSuffix(SwitchMAC, "00"), port),
			backend: "stream,server=on,addr.type=unix,addr.path=" + s.socket(port),
			tap:     config.Taps[port], down: config.Taps[port] == nil, options: ",ctrl_vlan=off",
		})
	}
	s.vm.start(t, vmConfig{disks: []string{disk}, nics: nics, root: "/dev/vda1", init: NoInit, memoryMB: 256})
	s.Run(t, config.script(ports))
	s.Regroup(t, config.Groups...)
	if config.LLDP {
		s.Run(t, "lldpd -I 'swp*' -C swp1 -M 4")
	}
	return s
}

func (c SwitchConfig) script(ports int) string {
	var links, dhcp strings.Builder
	for port := 1; port <= ports; port++ {
		fmt.Fprintf(&links, "link set eth%d name swp%d promisc on\n", port-1, port)
	}
	for _, address := range c.Remote {
		fmt.Fprintf(&links, "address add %s dev lo\n", address)
	}
	var vlans strings.Builder
	for _, vlan := range c.VLANs {
		fmt.Fprintf(&vlans, "vlan add dev br0 vid %d self\n", vlan.ID)
		fmt.Fprintf(&links, "link add vlan%d link br0 up mtu %d type vlan id %[1]d\n", vlan.ID, cmp.Or(vlan.MTU, 1500))
		for _, gateway := range vlan.Gateways {
			fmt.Fprintf(&links, "address add %s dev vlan%d\n", gateway, vlan.ID)
			if address := netip.MustParsePrefix(gateway).Addr(); address.Is4() && len(vlan.Leases) > 0 {
				fmt.Fprintf(&dhcp, " --dhcp-range=%s,static", address)
			}
		}
		for mac, address := range vlan.Leases {
			fmt.Fprintf(&dhcp, " --dhcp-host=%s,%s", mac, address)
		}
	}
	// A gateway answers ARP only on its own VLAN, as a router's does.
	return fmt.Sprintf(`echo switch >/proc/sys/kernel/hostname
modprobe -a virtio_net bridge 8021q
cd /proc/sys/net
echo 1 >ipv4/ip_forward; echo 1 >ipv6/conf/all/forwarding
echo 1 >ipv4/conf/all/arp_ignore; echo 2 >ipv4/conf/all/arp_announce
echo 0 >ipv6/conf/default/accept_dad
ip -batch - <<END
link set lo up
link add br0 address %s type bridge vlan_filtering 1 vlan_default_pvid 0 mcast_snooping 0
link set br0 mtu 9216 up
%sEND
bridge -batch - <<END
%sEND
dnsmasq --no-resolv --no-hosts --no-ping --dhcp-authoritative --dhcp-leasefile=/run/leases --log-facility=/run/dnsmasq.log%s %s`,
		SwitchMAC, &links, &vlans, &dhcp, c.Dnsmasq)
}

func (s *Switch) socket(port int) string { return fmt.Sprintf("%s/port%d", s.vm.dir, port) }

func (s *Switch) setCarrier(t testing.TB, port int, up bool) {
	t.Helper()
	s.vm.setLink(t, port-1, up)
}
