package ifupdown

import (
	"fmt"
	"strings"

	"tinknet/internal/change"
	"tinknet/internal/format"
	"tinknet/internal/image"
	"tinknet/internal/network"
	"tinknet/internal/problem"
)

const hookFile = "/etc/network/if-up.d/tinknet-routes"

// routeHook adds routes from a script that ifupdown runs as it raises a link.
// That works whoever writes the link's stanza, cloud-init included.
func routeHook(n *network.Network, img image.Image) (change.Set, error) {
	if seen := detect(img); !img.Preview && !seen.Enabled {
		return change.Set{}, problem.Refuse("SCOPE=routes: ifupdown does not own this image's network: %s; set another FORMAT", seen.Why)
	}
	var problems problem.List
	var cases strings.Builder
	for _, l := range n.Links {
		switch {
		case len(l.Routes) == 0:
		case l.Name() == "":
			problems.Addf(l.Path(), "ifupdown knows a port only by its name; match it by the name that the image's stanza uses")
		case checkName(&problems, l, l.Name()):
			fmt.Fprintf(&cases, "%s)\n    %s\n    ;;\n", l.Name(), strings.Join(routeCommands(l.Routes, l.Name()), "\n    "))
		}
	}
	var set change.Set
	if cases.Len() > 0 {
		set.Write(hookFile, 0o755, "#!/bin/sh\n"+format.Header+
			"# This runs after each of a link's stanzas. A route is added once its gateway is\n# in reach, and a failure must not fail the link.\n"+
			"case \"$IFACE\" in\n"+cases.String()+"esac\nexit 0\n")
	}
	return set, problems.Err()
}

// routeCommands puts routes without a gateway first, since they may be what
// reaches another's.
func routeCommands(routes []network.Route, link string) []string {
	var direct, indirect []string
	for _, r := range routes {
		if r.Via.IsValid() {
			indirect = append(indirect, routeCommand(r, link))
		} else {
			direct = append(direct, routeCommand(r, link))
		}
	}
	return append(direct, indirect...)
}

func routeCommand(r network.Route, link string) string {
	c := command{"ip", family(r.To.Addr().Is6()), "route"}
	if r.Type == network.Unicast {
		// Unlike add, append allows a second route to the same destination.
		c = append(c, "append", r.To.String())
	} else {
		// Such a route may outlive the link, and so be there already.
		c = append(c, "replace", string(r.Type), r.To.String())
	}
	c.add(r.Via.IsValid(), "via", r.Via)
	c.add(r.Type == network.Unicast || r.Type == network.Local, "dev", link)
	c.add(r.OnLink, "onlink")
	c.add(r.From.IsValid(), "src", r.From)
	c.add(r.Scope != "" && r.To.Addr().Is4(), "scope", r.Scope)
	c.add(r.Metric != 0, "metric", r.Metric)
	c.add(r.Table != 0, "table", r.Table)
	c.add(r.MTU != 0, "mtu", r.MTU)
	return strings.Join(append(c, "proto", "static"), " ")
}

func ruleCommand(verb string, r network.Rule) string {
	c := command{"ip", family(r.Is6()), "rule", verb}
	c.add(r.From.IsValid(), "from", r.From)
	c.add(r.To.IsValid(), "to", r.To)
	c.add(r.Mark != 0, "fwmark", r.Mark)
	c.add(r.TOS != 0, "tos", fmt.Sprintf("%#x", r.TOS))
	c.add(r.Table != 0, "table", r.Table)
	c.add(true, "priority", r.Priority)
	return strings.Join(c, " ")
}

type command []string

func (c *command) add(condition bool, words ...any) {
	if condition {
		for _, word := range words {
			*c = append(*c, fmt.Sprint(word))
		}
	}
}

func family(is6 bool) string {
	if is6 {
		return "-6"
	}
	return "-4"
}
