package coreos

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"tinknet/internal/change"
	"tinknet/internal/format"
	"tinknet/internal/format/networkmanager"
	"tinknet/internal/image"
	"tinknet/internal/network"
	"tinknet/internal/problem"
)

// routesOnly returns an rd.route argument for each route, so that it lands in
// the profile that nm-initrd-generator makes from the other arguments.
func routesOnly(n *network.Network, boot boot, img image.Image) (change.Set, []string, error) {
	var set change.Set
	var problems problem.List
	var args []string
	links := boot.links()
	for _, l := range n.Links {
		if len(l.Routes) == 0 {
			continue
		}
		name := boot.nameOf(l, links)
		master, defined := links[name]
		switch {
		case name == "":
			problems.Addf(l.Path(), "a route in the kernel arguments must name the port as they do, and the image's do not tell which this is; use that name as the port's id, without match")
		case master != "":
			problems.Addf(l.Path(), "the kernel arguments make %s a member of %s, so it can have no routes; put them there", name, problem.Quote(master))
		case !defined:
			problems.Add(networkmanager.CheckName(l))
			set.Warnings = append(set.Warnings, fmt.Sprintf(
				"%s: no kernel argument on the disk sets up %s; unless the first boot is given one, NetworkManager takes it for a port with DHCP", l.Path(), name))
		}
		for i, route := range l.Routes {
			for _, key := range beyondArgument(route) {
				problems.Addf(fmt.Sprintf("%s.routes[%d].%s", l.Path(), i, key),
					"rd.route= holds only a destination, a gateway and a link; remove %s or use SCOPE=all", key)
			}
			if boot.onlyOtherFamily(name, route.To.Addr()) {
				problems.Addf(fmt.Sprintf("%s.routes[%d].to", l.Path(), i),
					"the kernel arguments give %s no address of the family of %s, so the route would not apply; add one with ip=, or remove the route", name, route.To)
			}
			args = append(args, routeArgument(route, name))
		}
	}
	if len(args) > 0 && len(img.List(profileDir)) > 0 {
		problems.Addf("SCOPE", "the boot partition has profiles in %s, which replace the kernel arguments' network and so these routes; put the routes in those profiles, or use SCOPE=all", profileDir)
	}
	if len(args) == 0 {
		set.Warnings = append(set.Warnings, "no route was given: "+forcePersist+
			" keeps the first boot's network, but a route-NAME file from Ignition or a MachineConfig does not attach to it; give such routes to tinknet")
	}
	return set, args, problems.Err()
}

// beyondArgument lists a route's keys that rd.route= cannot hold.
func beyondArgument(r network.Route) []string {
	var keys []string
	add := func(stated bool, key string) {
		if stated {
			keys = append(keys, key)
		}
	}
	add(r.Type != network.Unicast, "type")
	add(r.Table != 0 && r.Table != network.MainTable, "table")
	add(r.Metric != 0, "metric")
	add(r.From.IsValid(), "from")
	add(r.OnLink, "on-link")
	add(format.UnusualScope(r) != "", "scope")
	add(r.MTU != 0, "mtu")
	return keys
}

func routeArgument(r network.Route, name string) string {
	to, via := r.To.String(), ""
	if r.Via.IsValid() {
		via = r.Via.String()
	}
	if r.To.Addr().Is6() {
		to = "[" + to + "]"
		if via != "" {
			via = "[" + via + "]"
		}
	}
	return "rd.route=" + to + ":" + via + ":" + name
}

// links returns the links that the kernel arguments set up, as they spell them,
// each with the bond, bridge or team that it is a member of.
func (b boot) links() map[string]string {
	links := map[string]string{}
	define := func(name string) {
		if _, known := links[name]; !known && name != "" {
			links[name] = ""
		}
	}
	for _, arg := range b.args() {
		key, value, _ := strings.Cut(arg, "=")
		field := fields(value)
		switch key {
		case "bond", "bridge", "team":
			define(field(0))
			for member := range strings.SplitSeq(field(1), ",") {
				links[member] = field(0)
			}
			delete(links, "")
		case "vlan":
			define(field(0))
			define(field(1))
		case "ip":
			// ip=METHOD, ip=LINK:METHOD[:...] or ip=ADDRESS:PEER:GATEWAY:MASK:HOST:LINK:METHOD[:...]
			address, _, _ := strings.Cut(field(0), "/")
			if _, err := netip.ParseAddr(address); err == nil || address == "" {
				define(field(5))
			} else if field(1) != "" {
				define(field(0))
			}
		}
	}
	return links
}

// lastingLinks returns the links that the boot entries set up, and so not only
// the first boot.
func (b boot) lastingLinks() []string {
	return slices.Sorted(maps.Keys(boot{entryArgs: b.entryArgs}.links()))
}

// onlyOtherFamily reports whether the kernel arguments give a link addresses,
// all of them static and of the other family than addr.
func (b boot) onlyOtherFamily(name string, addr netip.Addr) bool {
	other := false
	for _, arg := range b.args() {
		value, isIP := strings.CutPrefix(arg, "ip=")
		field := fields(value)
		if !isIP || field(0) != name && field(5) != name {
			continue
		}
		text, _, _ := strings.Cut(field(0), "/")
		address, err := netip.ParseAddr(text)
		if err != nil || address.Is6() == addr.Is6() || field(6) != "none" && field(6) != "off" {
			return false
		}
		other = true
	}
	return other
}

// fields splits a value at the colons outside brackets. A missing field is empty.
func fields(value string) func(int) string {
	var all []string
	for value != "" {
		var field string
		if inner, bracketed := strings.CutPrefix(value, "["); bracketed {
			field, value, _ = strings.Cut(inner, "]")
			_, value, _ = strings.Cut(value, ":")
		} else {
			field, value, _ = strings.Cut(value, ":")
		}
		all = append(all, field)
	}
	return func(i int) string {
		if i < len(all) {
			return all[i]
		}
		return ""
	}
}

// nameOf returns what the kernel arguments call a link, or "". Any other name
// for the same port would make a second profile, which competes with the first.
func (b boot) nameOf(l *network.Link, links map[string]string) string {
	if l.Name() != "" || l.Match.MAC.IsZero() {
		return l.Name()
	}
	isPort := func(text string) bool {
		mac, err := network.ParseMAC(text)
		return err == nil && mac == l.Match.MAC
	}
	for _, arg := range b.args() {
		key, value, _ := strings.Cut(arg, "=")
		if name, mac, _ := strings.Cut(value, ":"); key == "ifname" && isPort(mac) {
			return name
		}
	}
	var names []string
	for name := range links {
		if isPort(name) || slices.Contains(l.OSNames, name) {
			names = append(names, name)
		}
	}
	if len(names) != 1 || strings.Contains(names[0], ":") {
		return ""
	}
	return names[0]
}
