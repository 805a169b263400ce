package networkd

import (
	"slices"
	"strings"

	"tinknet/internal/format"
	"tinknet/internal/format/ini"
	"tinknet/internal/network"
)

// layer3 returns the sections of a .network that hold a link's addresses, DNS,
// DHCP, routes and rules.
func layer3(n *network.Network, l *network.Link) ini.File {
	var file ini.File
	section := file.Section("Network")
	if l.NoLinkLocal || n.Enslaved(l) {
		section.Set("LinkLocalAddressing", "no")
		section.Set("IPv6AcceptRA", "no")
	} else {
		section.Set("LinkLocalAddressing", "ipv6")
		if l.AcceptRA != nil {
			section.Set("IPv6AcceptRA", format.YesNo(*l.AcceptRA))
		}
	}
	switch {
	case l.DHCP4.Enabled && l.DHCP6.Enabled:
		section.Set("DHCP", "yes")
	case l.DHCP4.Enabled:
		section.Set("DHCP", "ipv4")
	case l.DHCP6.Enabled:
		section.Set("DHCP", "ipv6")
	}
	for _, address := range l.Addresses {
		section.Set("Address", address)
	}
	for _, server := range l.NameServers {
		section.Set("DNS", server)
	}
	section.Set("Domains", strings.Join(l.Search, " "))
	return slices.Concat(file, dhcpClients(l), Routes(l.Routes), policyRules(l.Rules))
}

// dhcpClients returns the sections that tune a link's DHCP clients.
func dhcpClients(l *network.Link) ini.File {
	var file ini.File
	if dhcp := l.DHCP4; dhcp.Enabled {
		client := file.Section("DHCPv4")
		client.Set("ClientIdentifier", "mac")
		client.SetIf(l.MTU == 0, "UseMTU", "yes")
		client.SetIf(dhcp.RouteMetric != 0, "RouteMetric", dhcp.RouteMetric)
		client.SetIf(dhcp.IgnoreRoutes, "UseRoutes", "no")
		client.SetIf(dhcp.IgnoreDNS, "UseDNS", "no")
		client.Set("UseDomains", format.YesNo(!dhcp.IgnoreDNS))
	}
	if dhcp := l.DHCP6; dhcp.Enabled {
		client := file.Section("DHCPv6")
		client.Set("DUIDType", "link-layer")
		// Otherwise it is a router advertisement that starts the client.
		client.SetIf(l.AcceptRA != nil && !*l.AcceptRA, "WithoutRA", "solicit")
		client.SetIf(dhcp.IgnoreDNS, "UseDNS", "no")

		// DHCPv6 carries no routes: they come from router advertisements.
		ra := file.Section("IPv6AcceptRA")
		ra.SetIf(dhcp.RouteMetric != 0, "RouteMetric", dhcp.RouteMetric)
		ra.SetIf(dhcp.IgnoreRoutes, "UseGateway", "no")
		ra.SetIf(dhcp.IgnoreRoutes, "UseRoutePrefix", "no")
		ra.SetIf(dhcp.IgnoreDNS, "UseDNS", "no")
	}
	return file
}

// Routes returns a [Route] section for each route.
func Routes(routes []network.Route) ini.File {
	var file ini.File
	for _, r := range routes {
		s := file.Section("Route")
		s.Set("Destination", r.To)
		s.SetIf(r.Via.IsValid(), "Gateway", r.Via)
		s.SetIf(r.OnLink, "GatewayOnLink", "yes")
		s.SetIf(r.From.IsValid(), "PreferredSource", r.From)
		s.Set("Type", r.Type)
		s.SetIf(r.To.Addr().Is4(), "Scope", r.Scope)
		s.SetIf(r.Metric != 0, "Metric", r.Metric)
		s.SetIf(r.Table != 0, "Table", r.Table)
		s.SetIf(r.MTU != 0, "MTUBytes", r.MTU)
	}
	return file
}

// policyRules returns a [RoutingPolicyRule] section for each rule.
func policyRules(rules []network.Rule) ini.File {
	var file ini.File
	for _, r := range rules {
		s := file.Section("RoutingPolicyRule")
		s.SetIf(r.From.IsValid(), "From", r.From)
		s.SetIf(r.To.IsValid(), "To", r.To)
		s.SetIf(r.Mark != 0, "FirewallMark", r.Mark)
		s.SetIf(r.TOS != 0, "TypeOfService", r.TOS)
		s.SetIf(r.Table != 0, "Table", r.Table)
		s.Set("Priority", r.Priority)
	}
	return file
}
