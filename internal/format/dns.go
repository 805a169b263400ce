package format

import (
	"fmt"
	"net/netip"
	"strings"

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

// ResolvConf returns the text of a resolv.conf.
func (d DNS) ResolvConf() string {
	var text strings.Builder
	text.WriteString(Header)
	for _, server := range d.Servers {
		fmt.Fprintln(&text, "nameserver", server)
	}
	if len(d.Search) > 0 {
		fmt.Fprintln(&text, "search", Words(d.Search))
	}
	return text.String()
}

// UnusedDNS returns a warning for each link whose DNS SharedDNS leaves out.
func UnusedDNS(n *network.Network) []string {
	var warnings []string
	for _, l := range n.Links {
		if n.VRFTable(l) != 0 && len(l.NameServers)+len(l.Search) > 0 {
			warnings = append(warnings, l.Path()+".nameservers: not used, because the machine has one resolver, which is outside the VRF")
		}
	}
	return warnings
}
