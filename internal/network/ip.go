package network

import "net/netip"

// IP is a link's layer 3 configuration.
type IP struct {
	Addresses    []netip.Prefix // in order; the first of a family is primary
	DHCP4, DHCP6 DHCP
	AcceptRA     *bool // nil leaves it to the stack, which accepts them
	NoLinkLocal  bool  // no IPv6 link-local address, and so no IPv6
	Routes       []Route
	Rules        []Rule
	NameServers  []netip.Addr
	Search       []string
}

// DHCP is one family's DHCP client. It identifies itself by MAC.
type DHCP struct {
	Enabled      bool
	RouteMetric  uint32 // zero leaves it to the stack
	IgnoreRoutes bool
	IgnoreDNS    bool
}

// Addressed reports whether the link has an address or asks for one.
func (ip *IP) Addressed() bool { return len(ip.Addresses) > 0 || ip.Dynamic() }

// Dynamic reports whether the link asks the network for an address.
func (ip *IP) Dynamic() bool { return ip.DHCP4.Enabled || ip.dynamic6() }

func (ip *IP) dynamic6() bool { return ip.DHCP6.Enabled || ip.AcceptRA != nil && *ip.AcceptRA }

// OnSubnet reports whether addr is a direct neighbour of one of the addresses.
func (ip *IP) OnSubnet(addr netip.Addr) bool {
	for _, address := range ip.Addresses {
		if address.Contains(addr) {
			return true
		}
	}
	return addr.Is6() && addr.IsLinkLocalUnicast()
}

// A RouteType says what happens to a packet. The zero value forwards it.
type RouteType string

// The route types.
const (
	Unicast     RouteType = ""
	Unreachable RouteType = "unreachable"
	Blackhole   RouteType = "blackhole"
	Prohibit    RouteType = "prohibit"
	Throw       RouteType = "throw"
	Local       RouteType = "local"
)

// A RouteScope is how far away an IPv4 route's destination is.
type RouteScope string

// The route scopes.
const (
	ScopeGlobal RouteScope = "global"
	ScopeLink   RouteScope = "link"
	ScopeHost   RouteScope = "host"
)

// Tables that the kernel keeps for itself.
const (
	DefaultTable = 253
	MainTable    = 254
	LocalTable   = 255
)

// LastResortMetric is the metric of a VRF's unreachable default route, and the
// highest allowed: netplan before 0.107.1 prints higher ones as negative.
const LastResortMetric = 1<<31 - 1

// A Route is a static route.
type Route struct {
	To     netip.Prefix // a default route has length 0
	Via    netip.Addr   // invalid for a route straight onto the link
	From   netip.Addr   // the preferred source, if any
	OnLink bool
	Metric uint32 // zero leaves it to the stack
	Table  uint32 // zero is the main table; a route in a VRF states the VRF's
	Type   RouteType
	Scope  RouteScope // empty: link for a unicast route with no gateway, else global
	MTU    int

	Carried []Carried
}

// IsDefault reports whether r is a default route.
func (r Route) IsDefault() bool { return r.To.Bits() == 0 }

// A Rule sends the packets that it selects to a table. It has a From or a To.
type Rule struct {
	From, To netip.Prefix
	Mark     uint32
	TOS      uint8
	Table    uint32
	Priority uint32 // always set in a planned network
}

// Is6 reports whether r is a rule for IPv6.
func (r Rule) Is6() bool { return r.From.Addr().Is6() || r.To.Addr().Is6() }

// DefaultPrefix returns the destination of a default route in addr's family.
func DefaultPrefix(addr netip.Addr) netip.Prefix {
	return netip.PrefixFrom(addr, 0).Masked()
}

// HostPrefix returns the prefix that holds only addr.
func HostPrefix(addr netip.Addr) netip.Prefix {
	return netip.PrefixFrom(addr, addr.BitLen())
}

// NodeAddress returns the static address that a Kubernetes node on the link goes
// by: the first IPv4 one, else the first. It is invalid where DHCP decides.
func (ip *IP) NodeAddress() netip.Addr {
	for _, address := range ip.Addresses {
		if address.Addr().Is4() {
			return address.Addr()
		}
	}
	if len(ip.Addresses) == 0 || ip.DHCP4.Enabled {
		return netip.Addr{}
	}
	return ip.Addresses[0].Addr()
}
