package network

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"tinknet/internal/problem"
)

// MaxNameLen is the longest name that the kernel gives a link.
const MaxNameLen = 15

// A checker knows what the kernel would refuse, and what it would accept but
// could never pass traffic on. Values that could not be read are zero or marked
// as Unread here, and already reported, so they are passed over.
type checker struct {
	*Network
	problem.List
	// owned holds the machine's addresses, and the unspecified address of each
	// family in which it takes a lease.
	owned map[netip.Addr]bool
}

// Check returns every mistake in a network, each at its path.
func (n *Network) Check() problem.List {
	c := &checker{Network: n}
	c.names()
	c.stacking()
	for _, l := range n.Links {
		switch l.Kind {
		case Bond:
			c.bond(l)
		case Bridge:
			c.bridge(l)
		}
		c.mtu(l)
		c.ip(l)
		c.gateways(l)
	}
	c.repeatedAddresses()
	c.routes()
	return c.List
}

// CheckRoutes is Check for links that only carry routes: their addresses and
// their stacking are someone else's.
func (n *Network) CheckRoutes() problem.List {
	c := &checker{Network: n}
	c.names()
	c.routes()
	return c.List
}

// Reachable reports whether the machine will have an address that a cable leads to.
func (n *Network) Reachable() bool {
	local := map[*Link]bool{}
	for _, l := range n.Links {
		lowers := n.Lowers(l)
		allLocal := !slices.ContainsFunc(lowers, func(lower *Link) bool { return !local[lower] })
		switch l.Kind {
		case Bridge, VRF:
			local[l] = allLocal && len(lowers) == len(l.Members)
		case Bond, VLAN: // one that is built on nothing is a mistake of its own
			local[l] = allLocal && len(lowers) > 0
		default:
			local[l] = l.IsLoopback() || l.Kind == "dummy-devices"
		}
		if l.Addressed() && !local[l] {
			return true
		}
	}
	return false
}

var (
	// Narrower than the kernel's rule, so that a name is safe as a file name and
	// in every format.
	namePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	globPattern = regexp.MustCompile(`^[A-Za-z0-9_.*?\[\]-]+$`)
)

// CheckName says why the kernel or a network stack would refuse a link's name.
func CheckName(name string) error {
	quoted := problem.Quote(name)
	switch {
	case len(name) > MaxNameLen:
		return fmt.Errorf("the name %s has %d bytes and the kernel allows %d; choose a shorter one", quoted, len(name), MaxNameLen)
	case !namePattern.MatchString(name):
		return fmt.Errorf("the name %s is not allowed; use letters and digits, with _ . or - between them", quoted)
	case strings.Trim(name, "0123456789") == "":
		return fmt.Errorf("the name %s would be read as a link's number; add a letter", quoted)
	case slices.Contains([]string{"all", "default", "lo", "bonding_masters"}, name):
		return fmt.Errorf("the name %s is the kernel's own; choose another", quoted)
	}
	return nil
}

func (c *checker) names() {
	owners := make(map[string]*Link, len(c.Links))
	for _, l := range c.Links {
		if first := c.Link(l.ID); first != l {
			c.Addf(l.Path(), "the id %s is also %s; give each link its own", l.ID, first.Path())
			continue
		}
		if l.Kind == Ethernet {
			c.port(l)
		} else if err := CheckName(l.ID); err != nil && l.Kind.Modelled() {
			c.Addf(l.Path(), "%v", err)
		}
		if other := owners[l.Name()]; other != nil && l.Name() != "" {
			c.Addf(l.Path(), "the name %s is also that of %s; give each link its own", l.Name(), other.Path())
		}
		owners[l.Name()] = l
	}
}

func (c *checker) port(l *Link) {
	const longestID = 64
	switch {
	case l.IsLoopback():
	case l.Match.Name == l.ID:
		if err := CheckName(l.ID); err != nil {
			c.Addf(l.Path(), "%v", err)
		}
	case len(l.ID) > longestID || !namePattern.MatchString(l.ID):
		c.Addf(l.Path(), "the id %s is not allowed; use up to %d letters and digits, with _ . or - between them", problem.Quote(l.ID), longestID)
	case l.Match.Name != "" && !globPattern.MatchString(l.Match.Name):
		c.Addf(l.Path()+".match.name", "%s cannot match a port; write a name, or a glob such as en*", problem.Quote(l.Match.Name))
	}
	for _, driver := range l.Match.Drivers {
		if !globPattern.MatchString(driver) {
			c.Addf(l.Path()+".match.driver", "%s cannot match a driver; write a name, or a glob such as mlx*", problem.Quote(driver))
		}
	}
	if err := CheckName(l.SetName); l.SetName != "" && err != nil {
		c.Addf(l.Path()+".set-name", "%v", err)
	}
}

// mtu needs the MTUs that SettleMTU gives.
func (c *checker) mtu(l *Link) {
	const leastForIPv6 = 1280
	path, mtu := l.Path()+".mtu", l.EffectiveMTU()
	if mtu < leastForIPv6 && l.usesIPv6() {
		c.Addf(path, "%d is below the %d that IPv6 needs; raise it, or remove the link's IPv6", mtu, leastForIPv6)
	}
	if l.Kind == VRF {
		return
	}
	for _, lower := range c.Lowers(l) {
		switch below := lower.EffectiveMTU(); {
		case !lower.Kind.Modelled():
		case l.Kind == Bond && below != mtu:
			c.Addf(lower.Path()+".mtu", "%d is not %s's %d, which the kernel gives every member; state the MTU on %s alone", below, l.ID, mtu, l.Path())
		case mtu > below && lower.Kind == VLAN:
			c.Addf(path, "%d is above %s's %d; raise %s.mtu", mtu, lower.ID, below, lower.Path())
		case mtu > below:
			c.Addf(path, "%d is above %s's %d; raise %s.mtu or set MTU=%d", mtu, lower.ID, below, lower.Path(), mtu)
		}
	}
}
