//go:build lab

package lab

import (
	"cmp"
	"net/netip"
	"slices"
)

// These types mirror the output of "ip -json -details".

type ipLink struct {
	Ifname, Address, Permaddr, Master, Link string
	MTU                                     int
	Flags                                   []string
	Linkinfo                                struct {
		Kind string `json:"info_kind"`
		Data struct {
			Bond
			ID, Table int
		} `json:"info_data"`
		Member Member `json:"info_slave_data"`
	}
	Addresses []struct {
		Local     netip.Addr
		Prefixlen int
		Scope     string
		Tentative bool
	} `json:"addr_info"`
}

func (l ipLink) typed() Link {
	info := l.Linkinfo
	link := Link{
		Name: l.Ifname, Kind: info.Kind, MAC: l.Address, MTU: l.MTU, Master: l.Master, Parent: l.Link,
		Up: slices.Contains(l.Flags, "UP"), Carrier: slices.Contains(l.Flags, "LOWER_UP"),
		VLAN: info.Data.ID, Table: info.Data.Table, Bond: info.Data.Bond, Member: info.Member,
	}
	if link.Kind == "" {
		// ip prints the permanent address only where it differs.
		link.PermanentMAC = cmp.Or(l.Permaddr, l.Address)
	}
	for _, address := range l.Addresses {
		if address.Scope == "global" && !address.Tentative {
			link.Addresses = append(link.Addresses, netip.PrefixFrom(address.Local, address.Prefixlen))
		}
	}
	slices.SortFunc(link.Addresses, netip.Prefix.Compare)
	return link
}

type ipRoute struct {
	Dst, Dev, Table, Type, Protocol string
	Gateway, Prefsrc                netip.Addr
	Metric                          int
	Flags                           []string
}

func (r ipRoute) typed(unspecified netip.Addr) Route {
	return Route{
		To: prefix(r.Dst, 0, unspecified), Via: r.Gateway, Source: r.Prefsrc, Link: r.Dev,
		Table: cmp.Or(r.Table, "main"), Type: r.Type, Protocol: r.Protocol, Metric: r.Metric,
		OnLink: slices.Contains(r.Flags, "onlink"),
	}
}

type ipRule struct {
	Priority, Srclen, Dstlen int
	Src, Dst, Table          string
}

func (r ipRule) typed(unspecified netip.Addr) Rule {
	return Rule{
		Priority: r.Priority, Table: r.Table,
		From: prefix(r.Src, r.Srclen, unspecified), To: prefix(r.Dst, r.Dstlen, unspecified),
	}
}

// prefix reads ip's ways of writing one: whole, an address with or without a length, or a word for "any".
func prefix(text string, bits int, unspecified netip.Addr) netip.Prefix {
	if whole, err := netip.ParsePrefix(text); err == nil {
		return whole
	}
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, cmp.Or(bits, address.BitLen()))
	}
	return netip.PrefixFrom(unspecified, 0)
}
