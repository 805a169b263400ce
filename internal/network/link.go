package network

import (
	"cmp"
	"strings"
)

// A Kind is a type of link. Its value is the link's section in a layer.
type Kind string

// The kinds that the model covers. A link of any other kind that netplan knows,
// such as a tunnel, has only an id and carried keys.
const (
	Ethernet Kind = "ethernets"
	Bond     Kind = "bonds"
	VLAN     Kind = "vlans"
	Bridge   Kind = "bridges"
	VRF      Kind = "vrfs"
)

// Modelled reports whether the model covers k.
func (k Kind) Modelled() bool {
	return k == Ethernet || k == Bond || k == VLAN || k == Bridge || k == VRF
}

// MaxVLANID is the highest VLAN id; 802.1Q reserves 0 and 4095.
const MaxVLANID = 4094

// DefaultMTU is the MTU of an Ethernet link that nobody has changed.
const DefaultMTU = 1500

// A Link is a port, or a device built on ports.
type Link struct {
	ID   string
	Kind Kind

	Match   Match    // Ethernet: which port this is
	SetName string   // Ethernet: the name to give it, if any
	OSNames []string // Ethernet: names that the OS may give it; known only from an inventory

	Members []string      // Bond, Bridge, VRF: link ids
	Bond    BondOptions   // Bond
	Bridge  BridgeOptions // Bridge
	Parent  string        // VLAN: a link id
	VLANID  int           // VLAN
	Table   uint32        // VRF

	MAC      MAC  // the address to give the link; zero leaves it alone
	MTU      int  // zero leaves it alone
	Optional bool // the boot does not wait for it
	IP

	Carried []Carried
	Unread  Unread
}

// Unread marks the parts of a link in which a value was refused. Check passes over
// what depends on them, so that one mistake gives one message. In a planned
// network none is set.
type Unread struct {
	Match, Members bool
	Monitor        bool // a bond's link monitor
	Reach          bool // what decides which gateways the link reaches
}

// A Match selects a port. Every field that is set must hold.
type Match struct {
	MAC     MAC      // permanent
	Name    string   // the OS's name, or a glob
	Drivers []string // globs, of which one must hold
}

// Path is where the link stands in a layer, such as bonds.bond0.
func (l *Link) Path() string { return string(l.Kind) + "." + l.ID }

// IsLoopback reports whether l is lo, which netplan lets users list as a port.
func (l *Link) IsLoopback() bool { return l.Kind == Ethernet && l.Match.Name == "lo" }

// Name is the link's name in the OS, or "" for a port whose name is unknown.
func (l *Link) Name() string {
	switch {
	case l.Kind != Ethernet:
		return l.ID
	case l.SetName != "":
		return l.SetName
	case strings.ContainsAny(l.Match.Name, "*?["):
		return ""
	}
	return l.Match.Name
}

// PinnedName is the link's name for a format that needs one. Where Name is
// empty, that format must rename the port to it.
func (l *Link) PinnedName() string { return cmp.Or(l.Name(), l.ID) }
