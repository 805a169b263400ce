//go:build lab

package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

type device struct {
	Primary bool

	Kind       string
	Device     string
	ID         *uint16
	Mode       string
	Interfaces []string
	MinLinks   int `toml:"min-links"`
	Monitoring *monitoring

	DHCP4, DHCP6     any // a bool or a table
	Static4, Static6 *struct{ Addresses []netip.Prefix }
	Route            []struct {
		To        string
		From, Via *netip.Addr
		Metric    *uint32 `toml:"route-metric"`
	}
}

type monitoring struct {
	Frequency uint32       `toml:"miimon-frequency-ms"`
	UpDelay   uint32       `toml:"miimon-updelay-ms"`
	DownDelay uint32       `toml:"miimon-downdelay-ms"`
	Interval  uint32       `toml:"arpmon-interval-ms"`
	Validate  string       `toml:"arpmon-validate"`
	Targets   []netip.Addr `toml:"arpmon-targets"`
}

// readConfig rejects what netdog rejects, unknown keys included.
func readConfig(path string) (map[string]device, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	_, tables, found := strings.Cut("\n"+string(content), "\nversion = 3\n")
	if !found {
		return nil, errors.New("not version 3")
	}
	var devices map[string]device
	if err := toml.NewDecoder(strings.NewReader(tables)).DisallowUnknownFields().Decode(&devices); err != nil {
		return nil, err
	}
	taken, primaries := map[string]bool{}, 0
	for key, d := range devices {
		taken[key], taken[d.Device] = true, true
		if d.Primary {
			primaries++
		}
	}
	for key, d := range devices {
		if err := d.check(key, taken); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	// netdog would settle for the first device, but tinknet always says which.
	return devices, require(primaries == 1, "not exactly one primary")
}

func (d device) check(key string, taken map[string]bool) error {
	hasDHCP, hasStatic := d.DHCP4 != nil || d.DHCP6 != nil, d.Static4 != nil || d.Static6 != nil
	err := cmp.Or(
		require(isName(key) || isMAC(key) && d.Kind == "", "not a valid key"),
		require(hasDHCP || hasStatic, "no addressing"),
		require(len(d.Route) == 0 || hasStatic && !hasDHCP, "routes need static addressing alone"),
		require(slices.Contains([]string{"", "bond", "vlan"}, d.Kind), "unknown kind"),
		require(d.Kind == "vlan" || d.Device == "" && d.ID == nil, "a VLAN's keys on something else"),
		require(d.Kind != "vlan" || isName(d.Device) && d.ID != nil && *d.ID <= 4094, "not a valid VLAN"),
		require(d.Kind == "bond" || d.Mode == "" && d.Interfaces == nil && d.MinLinks == 0 && d.Monitoring == nil, "a bond's keys on something else"),
	)
	if err != nil || d.Kind != "bond" {
		return err
	}
	for _, member := range d.Interfaces {
		if !isName(member) || taken[member] {
			return fmt.Errorf("%s cannot be a member", member)
		}
		taken[member] = true
	}
	m := cmp.Or(d.Monitoring, &monitoring{})
	mii := m.Frequency > 0 && min(m.UpDelay, m.DownDelay) >= m.Frequency
	arp := m.Interval > 0 && m.Validate != "" && len(m.Targets) >= 1 && len(m.Targets) <= 16
	return require(d.Mode == "active-backup" && len(d.Interfaces) >= max(1, d.MinLinks) && mii != arp, "not a valid bond")
}

func require(holds bool, otherwise string) error {
	if holds {
		return nil
	}
	return errors.New(otherwise)
}

func isName(key string) bool {
	return key != "" && len(key) < 16 && !strings.ContainsAny(key, "./ \t\n")
}

func isMAC(key string) bool {
	_, err := net.ParseMAC(key)
	return err == nil && len(key) == 17
}
