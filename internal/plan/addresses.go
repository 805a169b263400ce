package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"tinknet/internal/hardware"
	"tinknet/internal/layer"
	"tinknet/internal/network"
	"tinknet/internal/tree"
)

// top follows a link up through its bonds and bridges.
func (d *draft) top(l *network.Link) *network.Link {
	for steps := 0; l != nil && d.links.Enslaved(l) && steps < len(d.links.Links); steps++ { // bounded, for a cycle
		l = d.links.Master(l)
	}
	return l
}

// carrier returns the link that holds a port's addresses, or nil if a layer has
// removed the port.
func (d *draft) carrier(p *port) *network.Link {
	return d.top(cmp.Or(d.links.Link(d.vlanOf[p]), d.links.Link(p.id)))
}

// addVLANs makes the VLAN of each vlan_id, unless a layer has it under some name.
func (d *draft) addVLANs() {
	d.vlanOf = map[*port]string{}
	type tag struct {
		parent *network.Link
		id     int
	}
	made := map[tag]string{}
	for _, p := range d.ports.all {
		parent := d.top(d.links.Link(p.id))
		if p.VLAN == 0 || parent == nil || len(p.Addresses) == 0 && d.top(d.links.Link(d.ports.pxe.id)) != parent {
			continue
		}
		id := cmp.Or(made[tag{parent, p.VLAN}], d.statedVLAN(p))
		if id == "" {
			if id = fmt.Sprint("vlan", p.VLAN); d.base.Get(string(network.VLAN), id) != nil {
				id += "-" + parent.ID
			}
			vlan := p.At.Map().Set("id", p.At.Value(p.VLAN)).Set("link", p.At.Value(parent.ID))
			layer.Put(d.base, layer.Entry{Kind: network.VLAN, ID: id, Node: vlan})
		}
		made[tag{parent, p.VLAN}], d.vlanOf[p] = id, id
		// A fellow member that states nothing is on the same network.
		for _, fellow := range d.ports.all {
			if fellow.VLAN == 0 && len(fellow.Addresses) == 0 && d.top(d.links.Link(fellow.id)) == parent {
				d.vlanOf[fellow] = id
			}
		}
	}
	if len(made) > 0 {
		d.redraft()
	}
}

// statedVLAN finds a layer's VLAN with a port's tag, on the port or above it.
func (d *draft) statedVLAN(p *port) string {
	top := d.top(d.links.Link(p.id))
	for _, vlan := range d.links.OfKind(network.VLAN) {
		if vlan.VLANID == p.VLAN && d.top(d.links.Link(vlan.Parent)) == top {
			return vlan.ID
		}
	}
	return ""
}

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

// mainLink returns the carrier of the PXE port, or nil.
func (d *draft) mainLink() *network.Link {
	if d.ports.pxe == nil {
		return d.top(d.links.Link(firstBond))
	}
	return d.carrier(d.ports.pxe)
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

// addDHCP turns on DHCP for the PXE port and each other port with a reservation.
// It returns the addresses that the machine will have, with the leased ones marked.
func (d *draft) addDHCP(addresses []held) []held {
	at := tree.Setting("ADDRESSING")
	main := d.mainLink()
	var clients []*network.Link
	var kept []held
	leasing := map[string]bool{}
	for _, a := range addresses {
		key := "dhcp4"
		if a.Prefix.Addr().Is6() {
			key = "dhcp6"
		}
		reserved := slices.ContainsFunc(addresses, func(b held) bool { return b.link == a.link && b.port != nil })
		switch {
		case a.port != nil && (leasing[a.link.ID+key] || d.top(d.links.Link(a.port.id)) == d.top(d.pxePort()) && a.port != d.ports.pxe && len(d.ports.pxe.Addresses) > 0):
			d.warnf("the reservation %s of %s is not used: %s asks with one MAC", a.Prefix, a.port.id, a.link.ID)
			continue
		case a.port != nil, !reserved && key == "dhcp4" && !leasing[a.link.ID+key]:
			a.leased, leasing[a.link.ID+key] = true, true
			d.put(a.link, at, key, at.Value(true))
			if key == "dhcp4" && a.link != main {
				clients = append(clients, a.link)
			}
		default:
			d.notef("%s stays static, since it is no port's DHCP reservation", a.Prefix)
		}
		kept = append(kept, a)
	}
	if main == nil {
		return kept
	}
	if !leasing[main.ID+"dhcp6"] {
		d.put(main, at, "dhcp4", at.Value(true))
	}
	if len(clients) > 0 {
		// Every lease brings a default route, and the PXE port's must win.
		for i, l := range append([]*network.Link{main}, clients...) {
			d.put(l, at, "dhcp4-overrides", at.Map().Set("route-metric", at.Value(100*(i+1))))
		}
	}
	return kept
}

func (d *draft) pxePort() *network.Link { return d.links.Link(d.ports.pxe.id) }

func (d *draft) addDNS(l *network.Link, p *port) {
	if len(p.NameServers)+len(p.Search) == 0 {
		return
	}
	earlier := d.base.Get(string(l.Kind), l.ID, "nameservers")
	servers, search := p.At.List(earlier.Get("addresses").Elements()...), p.At.List(earlier.Get("search").Elements()...)
	for _, server := range p.NameServers {
		servers.Items = append(servers.Items, p.At.Value(server))
	}
	for _, domain := range p.Search {
		search.Items = append(search.Items, p.At.Value(domain))
	}
	d.put(l, p.At, "nameservers", p.At.Map().Set("addresses", servers).Set("search", search))
}

func (d *draft) addStaticRoutes(l *network.Link, p *port, addresses []held, table uint32) {
	for _, r := range p.Routes {
		if r.To.Bits() > 0 { // a default route among them is the gateway
			d.addRoute(l, r.At, network.Route{To: r.To, Via: r.Via, Table: table}, addresses)
		}
	}
}

// addRoute puts a route in Hardware's layer. A gateway outside the link's static
// subnets is on-link.
func (d *draft) addRoute(l *network.Link, at *tree.Place, r network.Route, addresses []held) {
	route := at.Map().Set("to", at.Value(r.To))
	if r.Via.IsValid() {
		route.Set("via", at.Value(r.Via))
		if !l.OnSubnet(r.Via) && !slices.ContainsFunc(addresses, func(a held) bool { return a.link == l && !a.leased && a.Prefix.Contains(r.Via) }) {
			route.Set("on-link", at.Value(true))
		}
	}
	if r.Table != 0 {
		route.Set("table", at.Value(r.Table))
	}
	d.put(l, at, "routes", at.List(route))
}

// liftAddresses has the addresses in the user's layers follow their ports upward too.
func (d *draft) liftAddresses() {
	carrier := func(id string) *network.Link {
		l := d.links.Link(id)
		if l == nil || !d.links.Enslaved(l) {
			return nil
		}
		to := d.top(l)
		if ports := d.ports.byID[id]; len(ports) == 1 {
			to = d.carrier(ports[0])
		}
		if d.links.Enslaved(to) { // a cycle
			return nil
		}
		return to
	}
	for i, user := range d.user {
		d.user[i] = layer.Lift(user, carrier, func(from string, to *network.Link) {
			d.notef("the addresses, routes and DNS stated for %s are on %s, which it is part of", from, to.ID)
		})
	}
}

func sameFamily(a, b netip.Addr) bool { return a.Is4() == b.Is4() }
