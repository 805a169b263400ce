package rival

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"tinknet/internal/format/ifcfg"
	"tinknet/internal/format/ini"
	"tinknet/internal/format/networkd"
	"tinknet/internal/image"
	"tinknet/internal/network"
)

// words returns the space-separated values of some keys of a section.
func words(text, section string, keys ...string) []string {
	var all []string
	for _, key := range keys {
		all = append(all, strings.Fields(strings.Join(ini.Values(text, section, key), " "))...)
	}
	return all
}

func networkdSources(img image.Image) []*source {
	var sources []*source
	for path, text := range filesIn(img, networkd.Dir, "*.netdev") {
		sources = append(sources, &source{path: path, definitions: []*definition{{names: words(text, "NetDev", "Name")}}})
	}
	for path, text := range filesIn(img, networkd.Dir, "*.network") {
		d := &definition{
			macs:     macsIn(words(text, "Match", "MACAddress", "PermanentMACAddress")...),
			patterns: words(text, "Match", "Name"),
			related:  words(text, "Network", "Bond", "Bridge", "VLAN", "VRF"),
			port:     matchesPorts(text),
		}
		if len(d.patterns) == 1 && !strings.ContainsAny(d.patterns[0], "*?[!") {
			d.names = d.patterns
		}
		sources = append(sources, &source{path: path, definitions: []*definition{d}})
	}
	return sources
}

// matchesPorts reports whether a unit's conditions leave room for a physical port.
func matchesPorts(text string) bool {
	allows := func(key string, fits func(string) bool) bool {
		values := words(text, "Match", key)
		return len(values) == 0 || strings.HasPrefix(values[0], "!") || slices.ContainsFunc(values, fits)
	}
	virtual := []string{"veth", "dummy", "tun", "bridge", "bonding", "vxlan", "wireguard", "macvlan", "ipvlan", "cdc_ether", "rndis_host"}
	return allows("Type", func(kind string) bool { return kind == "ether" || kind == "*" }) &&
		allows("Kind", func(string) bool { return false }) &&
		allows("Driver", func(driver string) bool { return !slices.Contains(virtual, driver) }) &&
		!slices.Contains(words(text, "Match", "Virtualization"), "container")
}

func keyfileSources(img image.Image) []*source {
	var sources []*source
	for path, text := range filesIn(img, "/etc/NetworkManager/system-connections/", "*") {
		name := words(text, "connection", "interface-name")
		d := &definition{
			names:   slices.Concat(name, words(text, "connection", "uuid")),
			related: slices.Concat(words(text, "connection", "master", "controller"), words(text, "vlan", "parent")),
		}
		if kind := strings.Join(words(text, "connection", "type"), ""); kind == "ethernet" || kind == "802-3-ethernet" {
			d.port = true
			d.macs = macsIn(slices.Concat(words(text, "ethernet", "mac-address"), words(text, "802-3-ethernet", "mac-address"))...)
			matches := strings.ReplaceAll(strings.Join(words(text, "match", "interface-name"), ";"), ";", " ")
			d.patterns = slices.Concat(name, strings.Fields(matches))
		}
		sources = append(sources, &source{path: path, definitions: []*definition{d}})
	}
	return sources
}

func ifcfgSources(img image.Image) []*source {
	const dir = "/etc/sysconfig/network-scripts/"
	var sources []*source
	for file, text := range filesIn(img, dir, "ifcfg-*") {
		vars := ifcfg.Variables(text)
		suffix := strings.TrimPrefix(path.Base(file), "ifcfg-")
		name := vars["DEVICE"]
		kind := strings.ToLower(vars["TYPE"])
		d := &definition{
			names:   []string{name, vars["UUID"]},
			related: []string{vars["MASTER"], vars["BRIDGE"], vars["PHYSDEV"], lowerOf(name)},
			port:    suffix != "lo" && (kind == "" || kind == "ethernet"),
			macs:    macsIn(vars["HWADDR"]),
		}
		if name != "" {
			d.patterns = []string{lowerOf(name)}
		}
		s := &source{path: file, definitions: []*definition{d}}
		for _, prefix := range []string{"route-", "route6-", "rule-", "rule6-"} {
			s.companions = append(s.companions, dir+prefix+suffix)
		}
		sources = append(sources, s)
	}
	return sources
}

var (
	udevMAC  = regexp.MustCompile(`\{address\}=="([^"]+)"`)
	udevName = regexp.MustCompile(`\bNAME:?="([^"]+)"`)
)

// renameSources finds the image's own names for our ports. They would beat ours, and
// each is a further name by which a rival can reach the port.
func renameSources(img image.Image, ours *claims) []*source {
	rename := func(macs []network.MAC, name string) *definition {
		d := &definition{}
		for _, mac := range macs {
			if port := ours.ports[mac]; port != nil && name != "" {
				d.competes, d.names = name != port.SetName, []string{name}
			}
		}
		return d
	}
	var sources []*source
	for path, text := range filesIn(img, networkd.Dir, "*.link") {
		d := rename(macsIn(words(text, "Match", "MACAddress", "PermanentMACAddress")...), strings.Join(words(text, "Link", "Name"), ""))
		sources = append(sources, &source{path: path, definitions: []*definition{d}})
	}
	for path, text := range filesIn(img, "/etc/udev/rules.d/", "*.rules") {
		lines := slices.Collect(strings.Lines(text))
		s := &source{path: path}
		for _, line := range lines {
			d := &definition{}
			if mac, name := udevMAC.FindStringSubmatch(line), udevName.FindStringSubmatch(line); mac != nil && name != nil && line[0] != '#' {
				d = rename(macsIn(mac[1]), name[1])
			}
			// Debian's cloud images start DHCP on every port this way.
			d.competes = d.competes || strings.Contains(line, "cloud-ifupdown-helper")
			s.definitions = append(s.definitions, d)
		}
		s.remainder = func() string { return keep(lines, s.definitions) }
		sources = append(sources, s)
	}
	return sources
}

// keep joins the pieces of a file whose definitions do not compete. It returns ""
// where only comments are left.
func keep(pieces []string, definitions []*definition) string {
	var text strings.Builder
	for i, piece := range pieces {
		if !definitions[i].competes {
			text.WriteString(piece)
		}
	}
	for line := range strings.Lines(text.String()) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return text.String()
		}
	}
	return ""
}
