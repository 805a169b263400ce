// Package rival finds the configuration in an image that would compete with ours
// for a port or a link's name. It looks at every stack, not only the one that we
// write for, since images often run two.
package rival

import (
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"tinknet/internal/change"
	"tinknet/internal/image"
	"tinknet/internal/network"
)

// A definition is a link as some stack's file describes it.
type definition struct {
	// names are what it is called by the OS and by other definitions.
	names []string
	// related are the links that it is built on, or is a member of.
	related []string
	// A port's definition selects by MAC, else by name patterns, else takes any.
	port     bool
	macs     []network.MAC
	patterns []string

	competes bool
}

// mentions returns every link that d names.
func (d *definition) mentions() []string {
	return slices.DeleteFunc(slices.Concat(d.names, d.related), func(name string) bool { return name == "" })
}

// A source is a file, and how to keep the part of it that does not compete.
type source struct {
	path        string
	definitions []*definition
	// companions go wherever the file goes.
	companions []string
	// remainder returns the file without its competing definitions, or "" if
	// nothing is left. Where it is nil, the file goes whole.
	remainder func() string
}

// Clear adds to a set what takes the competition out of its way.
func Clear(set *change.Set, n *network.Network, img image.Image) {
	ours := claimsOf(n)
	sources := slices.Concat(
		renameSources(img, ours), netplanSources(img, set), networkdSources(img), keyfileSources(img),
		ifcfgSources(img), interfacesSources(img, set),
	)
	ours.judge(sources)
	written := map[string]int{}
	for i, file := range set.Files {
		written[file.Path] = i
	}
	for _, s := range sources {
		if !slices.ContainsFunc(s.definitions, func(d *definition) bool { return d.competes }) {
			continue
		}
		var remainder string
		if s.remainder != nil {
			remainder = s.remainder()
		}
		i, replaced := written[s.path]
		switch {
		case replaced && s.path == interfacesFile:
			set.Files[i].Content = []byte(remainder)
		case replaced:
		case remainder != "" || s.path == interfacesFile:
			set.Files = append(set.Files, change.File{Path: s.path, Mode: img.Stat(s.path).Mode().Perm(), Content: []byte(remainder), Secret: true})
			set.Notes = append(set.Notes, fmt.Sprintf("%s keeps only what does not compete for this machine's ports", s.path))
		default:
			set.Displace = append(set.Displace, s.path)
		}
		for _, companion := range s.companions {
			if _, replaced := written[companion]; !replaced && img.Has(companion) {
				set.Displace = append(set.Displace, companion)
			}
		}
	}
}

// claims are what our network takes for itself.
type claims struct {
	ports map[network.MAC]*network.Link
	names map[string]bool
	// unnamed means that some port may have any name in the OS.
	unnamed bool
	// patterns are those of ports that are matched by name.
	patterns []string
}

func claimsOf(n *network.Network) *claims {
	c := &claims{ports: map[network.MAC]*network.Link{}, names: map[string]bool{}}
	for _, l := range n.Links {
		if l.IsLoopback() {
			continue
		}
		for _, name := range append([]string{l.ID, l.Name(), l.Match.Name}, l.OSNames...) {
			c.names[name] = name != ""
		}
		if !l.Match.MAC.IsZero() {
			c.ports[l.Match.MAC] = l
		}
		if l.Kind == network.Ethernet && l.Match.Name != "" {
			c.patterns = append(c.patterns, l.Match.Name)
		} else if l.Kind == network.Ethernet && len(l.OSNames) == 0 {
			c.unnamed = true
		}
	}
	return c
}

// judge marks the definitions that compete, and then those that would be left
// with a member or a parent missing.
func (c *claims) judge(sources []*source) {
	var competing []*definition
	mentioning := map[string][]*definition{}
	for _, s := range sources {
		for _, d := range s.definitions {
			if d.competes || c.selects(d) || slices.ContainsFunc(d.mentions(), func(name string) bool { return c.names[name] }) {
				competing = append(competing, d)
			}
			for _, name := range d.mentions() {
				mentioning[name] = append(mentioning[name], d)
			}
		}
	}
	for i := 0; i < len(competing); i++ { // the list grows
		competing[i].competes = true
		for _, name := range competing[i].mentions() {
			competing = append(competing, mentioning[name]...)
			delete(mentioning, name)
		}
	}
}

func (c *claims) selects(d *definition) bool {
	switch {
	case len(d.macs) > 0:
		return slices.ContainsFunc(d.macs, func(mac network.MAC) bool { return c.ports[mac] != nil })
	case len(d.patterns) > 0:
		return slices.ContainsFunc(d.patterns, func(pattern string) bool { return c.mayMatch(pattern, d.port) })
	}
	return d.port
}

var (
	// portName is how the kernel, udev and biosdevname name an Ethernet port.
	portName = regexp.MustCompile(`^(en|eth|em\d|p\d+p\d)`)
	// kernelName can fall to any port where the OS does not use udev's names.
	kernelName = regexp.MustCompile(`^eth\d`)
)

// mayMatch reports whether a name or a glob could select one of our links.
func (c *claims) mayMatch(pattern string, port bool) bool {
	glob := strings.IndexAny(pattern, "*?[!")
	switch {
	case c.names[pattern]:
		return true
	case glob < 0:
		return port && c.mayBeNamed(pattern)
	}
	for name, claimed := range c.names {
		if claimed && matches(pattern, name) {
			return true
		}
	}
	return port && c.mayStartWith(pattern[:glob])
}

// mayBeNamed reports whether the OS could give one of our ports a name.
func (c *claims) mayBeNamed(name string) bool {
	return c.unnamed && portName.MatchString(name) ||
		len(c.ports) > 0 && kernelName.MatchString(name) ||
		slices.ContainsFunc(c.patterns, func(ours string) bool { return matches(ours, name) })
}

// mayStartWith is mayBeNamed for the start of a name.
func (c *claims) mayStartWith(stem string) bool {
	if slices.Contains([]string{"", "e", "et", "eth"}, stem) {
		return c.unnamed || len(c.ports) > 0
	}
	return c.unnamed && (portName.MatchString(stem) || stem == "em")
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // a bad pattern matches nothing
	return matched
}

// macsIn returns the MACs among some words.
func macsIn(texts ...string) []network.MAC {
	var macs []network.MAC
	for word := range strings.FieldsSeq(strings.Join(texts, " ")) {
		if mac, err := network.ParseMAC(word); err == nil {
			macs = append(macs, mac)
		}
	}
	return macs
}

// lowerOf returns the link that a name such as eth0.100 or eth0:1 is built on.
func lowerOf(name string) string {
	if end := strings.IndexAny(name, ".:"); end >= 0 {
		return name[:end]
	}
	return name
}

// filesIn yields the path and content of each file of a folder whose name matches.
func filesIn(img image.Image, dir, pattern string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range img.List(dir) {
			if !matches(pattern, name) {
				continue
			}
			// A link to /dev/null masks a vendor's file, and configures nothing.
			if to, _ := img.Readlink(dir + name); strings.HasSuffix(to, "/dev/null") {
				continue
			}
			if content, ok := img.Read(dir + name); ok && !yield(dir+name, content) {
				return
			}
		}
	}
}
