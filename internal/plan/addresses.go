package plan

import (
	"cmp"
	"net/netip"
	"slices"

	"tinknet/internal/hardware"
	"tinknet/internal/network"
)

// A held address is one of Hardware's, on the link that carries it.
type held struct {
	hardware.Address
	link *network.Link
	port *port // nil for an address of the machine as a whole
	// leased means that DHCP hands it out, with its default route.
	leased bool
}

// addAddresses puts Hardware's addresses, routes and DNS on their carriers.
func (d *draft) addAddresses() {
	addresses := d.heldAddresses()
	unaddressed := len(addresses) == 0 && !d.links.Reachable()
	if d.addressing == dhcp || d.addressing == "" && unaddressed {
		addresses = d.addDHCP(addresses)
	}
	configured := map[*network.Link]bool{}
	for _, a := range addresses {
		configured[a.link] = true
		if !a.leased {
			d.put(a.link, a.At, "addresses", a.At.List(a.At.Value(a.Prefix)))
		}
	}
	for _, p := range d.ports.all {
		l := d.carrier(p)
		if l == nil {
			continue
		}
		leases := d.base.Get(string(l.Kind), l.ID, "dhcp4") != nil
		switch {
		case configured[l] || leases || l.Addressed():
			d.addDNS(l, p)
		case p == d.ports.pxe:
			// A layer has put the machine's address elsewhere, and it still needs DNS.
			if i := slices.IndexFunc(d.links.Links, func(l *network.Link) bool { return l.Addressed() && d.links.VRFTable(l) == 0 }); i >= 0 {
				d.addDNS(d.top(d.links.Links[i]), p)
			}
		}
		switch {
		case leases: // the lease brings the routes
		case configured[l] || l.Addressed():
			d.addStaticRoutes(l, p, addresses, 0)
		case len(p.Routes) > 0:
			d.warnf("the classless static routes of %s are left out, since %s has no address", p.id, l.ID)
		}
	}
	d.addGateways(addresses)
}

// heldAddresses returns each of Hardware's addresses once, the public ones first.
func (d *draft) heldAddresses() []held {
	var all []held
	add := func(a held) {
		i := slices.IndexFunc(all, func(b held) bool { return b.Prefix.Addr() == a.Prefix.Addr() && (a.port == nil || a.link == b.link) })
		switch {
		case i < 0:
			all = append(all, a)
		case all[i].Prefix != a.Prefix:
			d.problems.Add(a.At.Refuse("%s is also stated as %s; use one netmask", a.Prefix, all[i].Prefix))
		case a.Gateway.IsValid() && all[i].Gateway.IsValid() && a.Gateway != all[i].Gateway:
			d.problems.Add(a.At.Refuse("%s has the gateway %s here and %s at %s; use one", a.Prefix, a.Gateway, all[i].Gateway, all[i].At.Path()))
		default:
			all[i].Gateway, all[i].Public = cmp.Or(all[i].Gateway, a.Gateway), all[i].Public || a.Public
		}
	}
	var pxeFirst []*port
	if d.ports.pxe != nil {
		pxeFirst = append([]*port{d.ports.pxe}, d.ports.all...)
	}
	for i, p := range pxeFirst {
		for _, address := range p.Addresses {
			if i == 0 || p != d.ports.pxe {
				add(held{Address: address, link: d.carrier(p), port: p})
			}
		}
	}
	for _, address := range d.machine.Addresses {
		if i := slices.IndexFunc(all, func(b held) bool { return b.Prefix.Contains(address.Prefix.Addr()) }); i >= 0 {
			add(held{Address: address, link: all[i].link})
		} else if l := d.mainLink(); l != nil {
			add(held{Address: address, link: l})
		} else {
			d.problems.Add(address.At.Refuse("no port can hold %s; pass Hardware's interfaces too, or run detect-nics first", address.Prefix))
		}
	}
	all = slices.DeleteFunc(all, func(a held) bool { return a.link == nil })
	slices.SortStableFunc(all, func(a, b held) int { return compareFlags(a.Public, b.Public) })
	return all
}

// compareFlags sorts true first.
func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func sameFamily(a, b netip.Addr) bool { return a.Is4() == b.Is4() }
