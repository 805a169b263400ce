package ifupdown

import (
	"net/netip"
	"strings"

	"tinknet/internal/format"
	"tinknet/internal/network"
	"tinknet/internal/problem"
)

// check refuses the details that ifupdown would get wrong.
func check(n *network.Network, client dhcpClient) error {
	var problems problem.List
	assigned := map[netip.Addr]bool{}
	for _, l := range bootOrder(n) {
		problems.Add(format.CheckName(l))
		if strings.Contains(l.PinnedName(), ".") && !builtInVLAN(n, l) {
			problems.Addf(l.Path(), "ifupdown takes a name with a dot as PARENT.ID and makes that VLAN, which %s is not; use a name without a dot", l.PinnedName())
		}
		checkDHCP(&problems, l, client)
		for _, address := range l.Addresses {
			assigned[address.Addr()] = true
		}
		for i, r := range l.Routes {
			if r.From.IsValid() && !assigned[r.From] && !l.Dynamic() {
				problems.Addf(l.RoutePath(i)+".from", "ifupdown raises links one at a time, and would add this route before a link has %s; use one of this link's addresses", r.From)
			}
		}
	}
	return problems.Err()
}

func checkDHCP(problems *problem.List, l *network.Link, client dhcpClient) {
	if l.DHCP4.Enabled && client == noClient {
		problems.Addf(l.Path()+".dhcp4", "the image has no DHCP client for ifupdown to run; install isc-dhcp-client or dhcpcd-base in it, or state an address")
	}
	if l.DHCP6.Enabled && client != dhclient {
		problems.Addf(l.Path()+".dhcp6", "ifupdown runs DHCPv6 only through dhclient; install isc-dhcp-client in the image, or state an address")
	}
	if l.DHCP4.Enabled && (l.DHCP4.IgnoreRoutes || l.DHCP4.IgnoreDNS) {
		problems.Addf(l.Path()+".dhcp4-overrides", "ifupdown cannot make its DHCP client ignore routes or name servers; remove use-routes and use-dns")
	}
	if l.DHCP6.Enabled && l.DHCP6 != (network.DHCP{Enabled: true}) {
		problems.Addf(l.Path()+".dhcp6-overrides", "ifupdown cannot tune its DHCPv6 client; remove them")
	}
}
