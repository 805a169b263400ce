package plan

import (
	"cmp"
	"net/netip"
	"slices"

	"tinknet/internal/network"
)

// complete states what the input left to defaults, which differ between stacks.
func (d *draft) complete() {
	n := d.Network
	raised := n.SettleMTU()
	// The kernel's own choice for a rule with no priority: just before the last one.
	priority := uint32(32766)
	for _, l := range n.Links {
		vrf := n.VRFTable(l)
		for i := range l.Routes {
			if r := &l.Routes[i]; vrf != 0 {
				r.Table = cmp.Or(r.Table, vrf)
			} else if r.Table == network.MainTable {
				r.Table = 0
			}
		}
		for i := range l.Rules {
			rule := &l.Rules[i]
			rule.Table = cmp.Or(rule.Table, vrf, network.MainTable)
			if rule.Priority == 0 {
				priority = max(1, priority-1)
				rule.Priority = priority
			}
		}
		if was, ok := raised[l]; ok && l.Addressed() {
			d.keepRouteMTU(l, was)
		}
		if l.Kind == network.Bond || l.Kind == network.Bridge {
			d.inheritMAC(l)
		}
		if l.Kind == network.Bond {
			d.adviseBond(l)
		}
		if !l.Addressed() && l.Kind.Modelled() && !l.IsLoopback() {
			l.Optional = true
			l.NoLinkLocal = l.NoLinkLocal || !d.wantsLinkLocal(l)
		}
	}
}

// wantsLinkLocal reports whether a link with no address still speaks IPv6.
func (d *draft) wantsLinkLocal(l *network.Link) bool {
	return len(d.merged.Get(string(l.Kind), l.ID, "link-local").Elements()) > 0 && !d.Network.Enslaved(l) ||
		slices.ContainsFunc(l.Routes, func(r network.Route) bool { return r.Via.Is6() && l.Kind != network.VRF })
}

// keepRouteMTU shields a link's own routed traffic from an MTU that only a VLAN on
// it asked for.
func (d *draft) keepRouteMTU(l *network.Link, was int) {
	for i := range l.Routes {
		if r := &l.Routes[i]; r.Via.IsValid() {
			r.MTU = cmp.Or(r.MTU, was)
		}
	}
	d.warnf("%s is raised to MTU %d for a link on it; its static routes keep %d, but its own subnet must take the larger frames. State %s.mtu to confirm", l.ID, l.MTU, was, l.Path())
}

// inheritMAC gives a bond or bridge the MAC of its PXE port, else of its first
// member, so that DHCP and the metadata service still know the machine.
func (d *draft) inheritMAC(l *network.Link) {
	stated := d.merged.Get(string(l.Kind), l.ID, "macaddress") != nil
	if stated || l.Bond.FailOverMAC == network.FailOverToMAC {
		return
	}
	for i, member := range d.Network.Lowers(l) {
		for steps := 0; member.Kind == network.VLAN && member.MAC.IsZero() && steps < len(d.Network.Links); steps++ {
			member = cmp.Or(d.Network.Link(member.Parent), member)
		}
		mac := cmp.Or(member.MAC, member.Match.MAC)
		if i == 0 || d.PXE != nil && mac == d.PXE.Match.MAC {
			l.MAC = mac
		}
	}
}

func (d *draft) adviseBond(l *network.Link) {
	if d.merged.Get(string(l.Kind), l.ID, "parameters", "mode") == nil {
		d.warnf("%s states no mode, so it gets the kernel's balance-rr; set %s.parameters.mode", l.ID, l.Path())
	}
	if lowers := d.Network.Lowers(l); len(lowers) == 1 && lowers[0].Kind == network.Ethernet && (lowers[0].Name() != "" || !lowers[0].Match.MAC.IsZero()) {
		d.warnf("%s has one port, so it is not redundant", l.ID)
	}
}

// settleVRFs moves a VRF's routes to the members that reach their gateways, and
// closes its table: a lookup that found nothing there would go on to the main one.
func (d *draft) settleVRFs() {
	for _, vrf := range d.Network.OfKind(network.VRF) {
		stated := vrf.Routes
		vrf.Routes = nil
		for _, r := range stated {
			to := vrf
			if r.Via.IsValid() {
				to = d.Network.Exit(vrf, r)
			}
			to.Routes = append(to.Routes, r)
		}
		for _, family := range []netip.Addr{netip.IPv4Unspecified(), netip.IPv6Unspecified()} {
			lastResort := network.Route{To: network.DefaultPrefix(family), Type: network.Unreachable, Metric: network.LastResortMetric, Table: vrf.Table}
			holdsIt := func(l *network.Link) bool {
				return slices.ContainsFunc(l.Routes, func(r network.Route) bool { return r.To == lastResort.To && r.Metric == lastResort.Metric })
			}
			if !holdsIt(vrf) && !slices.ContainsFunc(d.Network.Lowers(vrf), holdsIt) {
				vrf.Routes = append(vrf.Routes, lastResort)
			}
		}
	}
}
