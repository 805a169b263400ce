package plan

import (
	"cmp"
	"slices"
	"strings"

	"tinknet/internal/network"
	"tinknet/internal/problem"
)

// chooseNode finds the link that NODE_INTERFACE names, and gives it a stable name.
func (d *draft) chooseNode() {
	if len(d.settings.NodeInterface) == 0 {
		return
	}
	for _, word := range d.settings.NodeInterface {
		l := d.Network.Link(word)
		if i := slices.IndexFunc(d.Network.Links, func(l *network.Link) bool { return l.SetName == word }); l == nil && i >= 0 {
			l, word = d.Network.Links[i], d.Network.Links[i].ID
		}
		// A port stands for the link that its address has moved to.
		if p := d.port(word); p != nil && (l == nil || !l.Addressed()) && d.carrier(p) != nil {
			l = d.Network.Link(d.carrier(p).ID)
		}
		if l != nil {
			d.setNode(l, word)
			return
		}
	}
	d.problems.Addf("NODE_INTERFACE", "the network has no link %s; name one with an address: %s",
		problem.Quote(strings.Join(d.settings.NodeInterface, ",")), d.addressedLinks())
}

func (d *draft) setNode(l *network.Link, word string) {
	switch {
	case !l.Addressed():
		d.problems.Addf("NODE_INTERFACE", "%s has no address; name a link that has: %s", l.ID, d.addressedLinks())
	case d.sourceRule[l.ID] && len(l.Rules) > 0 && d.ruledAddress(l):
		d.problems.Addf("NODE_INTERFACE", "%s has a source rule, which would bypass the routes that a CNI adds; set PRIVATE_SUBNETS to the prefixes behind its gateway", l.ID)
	case d.Network.VRFTable(l) != 0:
		d.problems.Addf("NODE_INTERFACE", "%s is in a VRF, where the kubelet cannot use its address; name a link outside it", l.ID)
	}
	d.Node = l
	if l.Name() != "" {
		return
	}
	// An id from a layer is the user's own choice of name. An iface_name may be
	// one that the kernel gives to another port.
	l.SetName = l.ID
	if d.ports.layerIDs[word] {
		l.SetName = word
	}
	if err := network.CheckName(l.SetName); err != nil {
		d.problems.Addf("NODE_INTERFACE", "%v, with set-name", err)
	}
}

// ruledAddress reports whether a rule selects the address that the node would use.
func (d *draft) ruledAddress(l *network.Link) bool {
	address := l.NodeAddress()
	return !address.IsValid() || slices.ContainsFunc(l.Rules, func(r network.Rule) bool { return r.From.Contains(address) })
}

func (d *draft) addressedLinks() string {
	var ids []string
	for _, l := range d.Network.Links {
		if l.Addressed() {
			ids = append(ids, l.ID)
		}
	}
	return cmp.Or(problem.Few(ids, mostNamed), "none has")
}
