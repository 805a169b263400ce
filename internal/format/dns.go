package format

import (
	"net/netip"

	"tinknet/internal/network"
)

// DNS is what a machine with one resolver for all its links asks.
type DNS struct {
	Servers []netip.Addr
	Search  []string
}

// SharedDNS gathers the links' DNS in order, without repeats, after that of any
// links given as first. What stands in a VRF is out of the resolver's reach.
func SharedDNS(n *network.Network, first ...*network.Link) DNS {
	var dns DNS
	for _, links := range [][]*network.Link{first, n.Links} {
		for _, l := range links {
			if n.VRFTable(l) == 0 {
				dns.Servers, dns.Search = append(dns.Servers, l.NameServers...), append(dns.Search, l.Search...)
			}
		}
	}
	return DNS{Distinct(dns.Servers), Distinct(dns.Search)}
}
