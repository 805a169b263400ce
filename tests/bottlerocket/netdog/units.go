//go:build lab

package main

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

type unit struct{ strings.Builder }

func (u *unit) addf(format string, args ...any) { fmt.Fprintf(u, format+"\n", args...) }

func units(devices map[string]device) map[string]string {
	files, vlans := map[string]string{}, map[string]string{}
	for key, d := range devices {
		if d.Kind != "" {
			files[unitName(key, ".netdev")] = d.netdev(key)
		}
		if d.Kind == "vlan" {
			vlans[d.Device] += "VLAN=" + key + "\n"
		}
		for i, member := range d.Interfaces {
			files[unitName(member, ".network")] = fmt.Sprintf("[Match]\nName=%s\n[Network]\nBond=%s\nLinkLocalAddressing=no\nPrimarySlave=%t\n", member, key, i == 0)
		}
	}
	for parent, lines := range vlans {
		files[unitName(parent, ".network")] = fmt.Sprintf("[Match]\nName=%s\n[Network]\nIPv6AcceptRA=false\nLinkLocalAddressing=no\n%s", parent, lines)
	}
	for key, d := range devices {
		files[unitName(key, ".network")] = d.network(key) + "[Network]\n" + vlans[key]
	}
	return files
}

func (d device) netdev(name string) string {
	var u unit
	u.addf("[NetDev]\nName=%s\nKind=%s", name, d.Kind)
	if d.Kind == "vlan" {
		u.addf("[VLAN]\nId=%d", *d.ID)
		return u.String()
	}
	u.addf("[Bond]\nMode=%s\nMinLinks=%d", d.Mode, d.MinLinks)
	// Like netdog's, these milliseconds have no unit, and systemd reads seconds.
	m := d.Monitoring
	u.addf("MIIMonitorSec=%d\nUpDelaySec=%d\nDownDelaySec=%d", m.Frequency, m.UpDelay, m.DownDelay)
	for _, target := range m.Targets {
		u.addf("ARPIntervalSec=%d\nARPValidate=%s\nARPIPTargets=%s", m.Interval, m.Validate, target)
	}
	return u.String()
}

func (d device) network(key string) string {
	var u unit
	if isMAC(key) {
		u.addf("[Match]\nPermanentMACAddress=%s", key)
	} else {
		u.addf("[Match]\nName=%s", key)
	}
	u.addf("[Network]\nConfigureWithoutCarrier=%t\nBindCarrier=%s", d.Kind != "", strings.Join(d.Interfaces, " "))
	for _, static := range []*struct{ Addresses []netip.Prefix }{d.Static4, d.Static6} {
		if static == nil {
			continue
		}
		for _, address := range slices.SortedFunc(slices.Values(static.Addresses), func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) }) {
			u.addf("Address=%s", address)
		}
	}
	d.dhcp(&u)
	for _, r := range d.Route {
		if r.To == "default" {
			if r.To = "0.0.0.0/0"; r.Via != nil && r.Via.Is6() || r.From != nil && r.From.Is6() {
				r.To = "::/0"
			}
		}
		u.addf("[Route]\nDestination=%s", r.To)
		if r.Via != nil {
			u.addf("Gateway=%s", r.Via)
		}
		if r.From != nil {
			u.addf("PreferredSource=%s", r.From)
		}
		if r.Metric != nil {
			u.addf("Metric=%d", *r.Metric)
		}
	}
	return u.String()
}

func (d device) dhcp(u *unit) {
	if d.DHCP4 == nil && d.DHCP6 == nil {
		return
	}
	read := func(value any) (enabled, required bool) {
		if options, ok := value.(map[string]any); ok {
			return options["enabled"] == true, options["optional"] != true
		}
		return value == true, value == true
	}
	on4, need4 := read(d.DHCP4)
	on6, need6 := read(d.DHCP6)
	u.addf("DHCP=%s", map[[2]bool]string{{false, false}: "no", {true, false}: "ipv4", {false, true}: "ipv6", {true, true}: "yes"}[[2]bool{on4, on6}])
	u.addf("[Link]\nRequiredForOnline=%t", need4 || need6)
	if options, _ := d.DHCP4.(map[string]any); options["route-metric"] != nil {
		u.addf("[DHCPv4]\nRouteMetric=%d", options["route-metric"])
	}
}
