package network

import (
	"fmt"
	"slices"

	"tinknet/internal/problem"
)

type vlanKey struct {
	parent string
	id     int
}

func (c *checker) stacking() {
	vlans := map[vlanKey]*Link{}
	tables := map[uint32]*Link{}
	for _, l := range c.Links {
		c.members(l)
		switch {
		case l.Kind == VLAN && l.Parent != "":
			c.vlanParent(l)
			key := vlanKey{l.Parent, l.VLANID}
			if other := vlans[key]; other != nil && l.VLANID != 0 {
				c.Addf(l.Path()+".id", "VLAN %d on %s is also %s; keep one, or change the id", l.VLANID, l.Parent, other.Path())
			}
			vlans[key] = l
		case l.Kind == VRF && l.Table >= DefaultTable && l.Table <= LocalTable:
			c.Addf(l.Path()+".table", "table %d is the kernel's own; choose another number", l.Table)
		case l.Kind == VRF && l.Table != 0:
			if other := tables[l.Table]; other != nil {
				c.Addf(l.Path()+".table", "table %d is also that of %s; give each VRF its own", l.Table, other.Path())
			}
			tables[l.Table] = l
		}
	}
	c.cycles()
}

func (c *checker) members(l *Link) {
	if l.Kind == Bond && len(l.Members) == 0 && !l.Unread.Members {
		c.Addf(l.Path()+".interfaces", "the bond has no members; list its ports, as in [port0, port1]")
	}
	listed := make(map[string]bool, len(l.Members))
	for i, id := range l.Members {
		path, member := fmt.Sprintf("%s.interfaces[%d]", l.Path(), i), c.Link(id)
		switch {
		case member == nil:
			c.undefined(path, id)
		case listed[id]:
			c.Addf(path, "%s is listed twice, perhaps under two ids; list each port once", id)
		case c.Master(member) != l:
			c.Addf(path, "%s is already a member of %s; a link can be in only one, so remove it from either%s", id, c.Master(member).Path(), otherBondRemedy(c.Master(member)))
		case member.Kind == VRF, member.IsLoopback(), member.Kind == Bridge && l.Kind == Bridge:
			c.Addf(path, "the kernel does not let %s be a member of %s; remove it", member.Path(), l.Path())
		}
		listed[id] = true
	}
}

// otherBondRemedy helps where the first bond is one that no layer shows.
func otherBondRemedy(master *Link) string {
	if master.Kind != Bond {
		return ""
	}
	return ", or set BOND_MODE=none if that bond is Hardware's"
}

func (c *checker) vlanParent(l *Link) {
	path, parent := l.Path()+".link", c.Link(l.Parent)
	switch {
	case parent == nil:
		c.undefined(path, l.Parent)
	case parent.Kind == VRF || parent.IsLoopback():
		c.Addf(path, "%s cannot carry a VLAN; name a port, a bond or a bridge", parent.Path())
	case c.Master(parent) != nil && c.Master(parent).Kind == Bond && c.Master(parent) != l:
		c.Addf(path, "%s is a member of %s, which takes all its frames; write link: %[2]s", parent.ID, c.Master(parent).ID)
	}
}

func (c *checker) undefined(path, id string) {
	if c.LinksUnread {
		return
	}
	// Suggesting costs a pass over all links, so only the first mistakes get one.
	const mostSuggestions = 20
	hint := ""
	if len(c.List) < mostSuggestions {
		ids := make([]string, len(c.Links))
		for i, l := range c.Links {
			ids[i] = l.ID
		}
		hint = ", or did you mean " + problem.Nearest(id, ids) + "?"
	}
	c.Addf(path, "there is no link %s; define it%s", problem.Quote(id), hint)
}

// cycles relies on the order of Links: only in a cycle can a link come before
// one that it is built on.
func (c *checker) cycles() {
	placed := make(map[*Link]bool, len(c.Links))
	for _, l := range c.Links {
		lowers := c.Lowers(l)
		if i := slices.IndexFunc(lowers, func(lower *Link) bool { return !placed[lower] }); i >= 0 {
			c.Addf(l.Path(), "a cycle: %s is built on %s, which leads back to it; build one of the links on a port", l.ID, lowers[i].ID)
		}
		placed[l] = true
	}
}
