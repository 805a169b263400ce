package format

import (
	"cmp"
	"fmt"
	"strings"

	"tinknet/internal/network"
)

// RuleText returns a rule in the words that NetworkManager and ip-rule(8) share.
func RuleText(r network.Rule) string {
	var text strings.Builder
	fmt.Fprintf(&text, "priority %d", r.Priority)
	if r.From.IsValid() {
		fmt.Fprintf(&text, " from %s", r.From)
	}
	if r.To.IsValid() {
		fmt.Fprintf(&text, " to %s", r.To)
	}
	if r.TOS != 0 {
		fmt.Fprintf(&text, " tos %#x", r.TOS)
	}
	if r.Mark != 0 {
		fmt.Fprintf(&text, " fwmark %#x", r.Mark)
	}
	fmt.Fprintf(&text, " table %d", cmp.Or(r.Table, network.MainTable))
	return text.String()
}

// RouteText returns a route in the words that route files and ip-route(8) share.
func RouteText(r network.Route, device string) string {
	var words []string
	add := func(wanted bool, key string, value any) {
		if wanted {
			words = append(words, key, fmt.Sprint(value))
		}
	}
	if r.Type != network.Unicast {
		words = append(words, string(r.Type))
	}
	words = append(words, r.To.String())
	add(r.Via.IsValid(), "via", r.Via)
	add(r.Type == network.Unicast || r.Type == network.Local, "dev", device)
	add(r.From.IsValid(), "src", r.From)
	add(true, "metric", r.Metric)
	add(r.Table != 0, "table", r.Table)
	add(UnusualScope(r) != "", "scope", r.Scope)
	add(r.MTU != 0, "mtu", r.MTU)
	if r.OnLink && r.Via.IsValid() {
		words = append(words, "onlink")
	}
	return strings.Join(words, " ")
}

// DirectFirst puts the routes without a gateway first, since ip-route(8) takes
// a gateway only once there is a route to it.
func DirectFirst(routes []network.Route) []network.Route {
	var direct, rest []network.Route
	for _, r := range routes {
		if r.Via.IsValid() {
			rest = append(rest, r)
		} else {
			direct = append(direct, r)
		}
	}
	return append(direct, rest...)
}

// UnusualScope returns a route's scope, unless that is what it gets anyway.
func UnusualScope(r network.Route) network.RouteScope {
	usual := network.ScopeGlobal
	switch {
	case r.Type == network.Local:
		usual = network.ScopeHost
	case r.Type == network.Unicast && !r.Via.IsValid():
		usual = network.ScopeLink
	}
	if r.To.Addr().Is6() || r.Scope == usual {
		return ""
	}
	return r.Scope
}
