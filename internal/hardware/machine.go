// Package hardware reads every form of Tinkerbell's Hardware into one value.
package hardware

import "net/netip"

// Host is what Hardware says of the machine apart from its links.
type Host struct {
	Hostname    string
	TimeServers []string
	NameServers []netip.Addr
	Search      []string
}
