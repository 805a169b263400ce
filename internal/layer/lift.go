package layer

import (
	"slices"

	"tinknet/internal/network"
	"tinknet/internal/tree"
)

// ipKeys follow a link upward: on a member of a bond or bridge they have no effect.
var ipKeys = []string{
	"addresses", "routes", "routing-policy", "nameservers", "critical", "optional-addresses",
	"dhcp4", "dhcp6", "dhcp4-overrides", "dhcp6-overrides", "dhcp-identifier",
	"accept-ra", "ra-overrides", "ipv6-privacy", "ipv6-mtu", "ipv6-address-generation", "ipv6-address-token",
}

// Lift returns a layer in which addresses, routes and DNS have moved from each
// link to its carrier, if that gives one. It tells moved of each such move.
func Lift(layer *tree.Node, carrier func(id string) *network.Link, moved func(from string, to *network.Link)) *tree.Node {
	advertised := needingRA(layer, carrier)
	return rewrite(layer, func(e Entry, put func(Entry)) {
		to := carrier(e.ID)
		if to == nil || !e.Is(tree.Map) {
			put(e)
			return
		}
		stated := layer.Get(string(to.Kind), to.ID)
		lifted := e.Filter(func(name string, value *tree.Node) bool {
			switch {
			case !slices.Contains(ipKeys, name):
				return false
			case value.Text == "false":
				// "dhcp4: false" is habit on a member, and says nothing of the bond.
				// Only advertisements are on until they are turned off.
				return name == "accept-ra" && !advertised[to.ID]
			}
			// A value that the carrier contradicts stays, for the checker to refuse.
			return !value.Is(tree.Scalar) || stated.Get(name) == nil || stated.Get(name).Text == value.Text
		})
		put(Entry{e.Kind, e.ID, e.Filter(func(name string, _ *tree.Node) bool { return lifted.Get(name) == nil })})
		if lifted.Len() > 0 {
			put(Entry{to.Kind, to.ID, lifted})
			moved(e.ID, to)
		}
	})
}

// needingRA returns the carriers for which a layer asks for router advertisements,
// or for DHCPv6, which takes its gateway from them. There, a member's
// "accept-ra: false" speaks of that member alone.
func needingRA(layer *tree.Node, carrier func(id string) *network.Link) map[string]bool {
	needs := map[string]bool{}
	for e := range Links(layer) {
		id, accepts := e.ID, e.Get("accept-ra").String()
		if to := carrier(id); to != nil {
			id = to.ID
		}
		needs[id] = needs[id] || accepts == "true" || accepts == "" && e.Get("dhcp6").String() == "true"
	}
	return needs
}
