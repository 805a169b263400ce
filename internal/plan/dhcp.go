package plan

import (
	"slices"

	"tinknet/internal/network"
	"tinknet/internal/tree"
)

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
