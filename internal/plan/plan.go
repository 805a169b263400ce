// Package plan turns Hardware, settings, layers and an inventory into one checked
// network.
//
// Hardware's fields become the first layer. Where its addresses belong depends on
// how the later layers stack the links, so planning drafts the links first and
// places the addresses second.
package plan

import (
	"fmt"
	"net/netip"
	"slices"

	"tinknet/internal/change"
	"tinknet/internal/hardware"
	"tinknet/internal/inventory"
	"tinknet/internal/layer"
	"tinknet/internal/network"
	"tinknet/internal/problem"
	"tinknet/internal/tree"
)

// A Plan is a machine's network, ready for a format.
type Plan struct {
	// Machine is the Hardware's name, if it has one.
	Machine string
	Network *network.Network
	Host    hardware.Host
	// Node is the link that NODE_INTERFACE names, or nil.
	Node *network.Link
	// PXE is the port that the machine boots from, or nil if that is not configured.
	PXE       *network.Link
	Inventory *inventory.Inventory

	Notes, Warnings []string

	merged *tree.Node
}

// Locate adds the layer and line to a refusal whose paths are the network's.
func (p *Plan) Locate(err error) error {
	if problems, refused := problem.Of(err); refused {
		return layer.Locate(p.merged, problems).Err()
	}
	return err
}

// Make plans the one machine that the settings give. The inventory may be nil.
func Make(s Settings, scope change.Scope, inv *inventory.Inventory) (*Plan, error) {
	entries, err := s.Hardware.Entries()
	return NewPlanner(s, scope, inv).One(entries, err)
}

// A Planner holds what the machines of a fleet share.
type Planner struct {
	settings  Settings
	scope     change.Scope
	inventory *inventory.Inventory

	layers         []*tree.Node
	bondMode       network.BondMode
	bondOptions    *tree.Node
	addressing     addressing
	privateSubnets []netip.Prefix

	warnings []string
	problems problem.List
	// unread means that a whole input is missing, so that checking the rest would
	// report only consequences.
	unread bool
	// partial means that a value of a layer is left out, which may be an address.
	partial bool
}

// NewPlanner reads the settings and the fleet's layers.
func NewPlanner(s Settings, scope change.Scope, inv *inventory.Inventory) *Planner {
	p := &Planner{settings: s, scope: scope, inventory: inv}
	var err error
	if p.bondMode, err = parseBondMode(s.BondMode); err != nil {
		p.problems.Addf("BOND_MODE", "%v", err)
	}
	if p.addressing, err = parseAddressing(s.Addressing); err != nil {
		p.problems.Addf("ADDRESSING", "%v", err)
	}
	p.privateSubnets, err = parseSubnets(s.PrivateSubnets)
	p.problems.Add(err)
	p.readBondOptions()

	texts, err := s.layerTexts()
	p.problems.Add(err)
	p.unread = err != nil
	for _, text := range texts {
		document, err := tree.Parse(text)
		p.problems.Add(err)
		clean, problems := layer.Clean(document)
		p.problems = append(p.problems, problems...)
		p.unread = p.unread || err != nil || clean == nil && len(problems) > 0
		p.partial = p.partial || len(problems) > 0
		p.layers = append(p.layers, clean)
		if document == nil {
			p.warnings = append(p.warnings, text.Name+" is empty, so it adds nothing to the network")
		}
	}
	return p
}

// Err returns the mistakes that every machine's plan would report.
func (p *Planner) Err() error { return p.problems.Err() }

// One plans the only machine of what hardware.Settings.Entries returned.
func (p *Planner) One(entries []hardware.Entry, err error) (*Plan, error) {
	var entry hardware.Entry
	if err == nil {
		entry, err = hardware.Single(entries)
	}
	if err != nil {
		problems, _ := problem.Of(err)
		return nil, slices.Concat(problems, p.problems).Err()
	}
	return p.Plan(entry)
}

// A draft is one machine's plan in the making.
type draft struct {
	*Planner
	Plan
	machine  *hardware.Machine
	ports    ports
	user     []*tree.Node // the layers above Hardware's
	stated   *tree.Node   // those, merged
	base     *tree.Node   // Hardware's layer
	links    *network.Network
	problems problem.List

	vlanOf     map[*port]string // the VLAN that carries a port's addresses
	sourceRule map[string]bool  // links that got a source rule from us
}

// Plan makes one machine's plan, or reports all its mistakes.
func (p *Planner) Plan(entry hardware.Entry) (*Plan, error) {
	d := &draft{Planner: p, machine: entry.Machine, base: tree.Setting("HARDWARE").Map()}
	d.Plan = Plan{Machine: d.machine.Name, Host: d.machine.Host, Inventory: p.inventory, Warnings: slices.Concat(p.warnings, d.machine.Warnings)}
	d.problems.Add(entry.Err)
	d.problems = append(d.problems, p.problems...)
	own, problems := layer.Clean(d.machine.Layer)
	d.problems = append(d.problems, problems...)
	d.user = append(slices.Clone(p.layers), own)
	d.stated = layer.Merge(d.user...)
	unread := p.unread || own == nil && len(problems) > 0 || entry.Err != nil && len(d.machine.Interfaces) == 0
	if unread || d.tooManyLinks(d.stated) {
		return nil, d.problems.Err()
	}

	d.findPorts()
	if p.scope == change.ScopeRoutes {
		d.planRoutes()
	} else {
		d.planAll(entry.Err != nil || p.partial || len(problems) > 0)
	}
	if len(d.problems) > 0 {
		return nil, distinct(layer.Locate(d.merged, d.problems)).Err()
	}
	d.compareWithSwitches()
	return &d.Plan, nil
}

func (d *draft) planAll(partlyRead bool) {
	d.addBonds()
	d.redraft()
	d.checkDefaultMembers()
	d.addBondDefaults()
	d.addVLANs()
	d.addMTU()
	d.addAddresses()
	d.checkRemovals()
	d.liftAddresses()
	if d.decode(); d.tooManyLinks(d.merged) {
		return
	}
	d.problems = append(d.problems, layer.Missing(d.merged)...)
	d.complete()
	d.problems = append(d.problems, d.Network.Check()...)
	if !d.Network.Reachable() && !partlyRead {
		d.problems.Addf("", "the machine would have no address: %s", d.addressRemedy())
	}
	d.chooseNode()
	if len(d.problems) == 0 {
		d.settleVRFs()
		d.advise()
	}
}

// redraft finds how the links stack, given Hardware's layer so far. Mistakes are
// left for decode to report.
func (d *draft) redraft() { d.links, _ = layer.Decode(d.merge()) }

func (d *draft) merge() *tree.Node {
	return layer.Merge(append([]*tree.Node{d.base}, d.user...)...)
}

func (d *draft) decode() {
	d.merged = d.merge()
	all, problems := layer.Decode(d.merged)
	d.problems = append(d.problems, problems...)
	d.Network = network.New(slices.DeleteFunc(slices.Clone(all.Links), func(l *network.Link) bool {
		return l.Kind == network.Ethernet && d.stated.Get(string(l.Kind), l.ID) == nil &&
			!l.Addressed() && all.Master(l) == nil && len(all.VLANs(l)) == 0
	}))
	d.Network.Carried, d.Network.LinksUnread = all.Carried, all.LinksUnread
	d.checkPorts()
}

func (d *draft) tooManyLinks(n *tree.Node) bool {
	count := 0
	for range layer.Links(n) {
		count++
	}
	if count > network.MaxLinks {
		d.problems.Addf("", "the network has %d links and the limit is %d; remove some", count, network.MaxLinks)
	}
	return count > network.MaxLinks
}

func (d *draft) addressRemedy() string {
	if len(d.ports.all) == 0 && d.stated.Len() == 0 {
		return "no port or network was given; set HARDWARE, HARDWARE_FILE or NETWORK_CONFIG"
	}
	return "give Hardware a dhcp.ip, add addresses or dhcp4 in a layer to a link that is built on a port, or set ADDRESSING=dhcp"
}

func (d *draft) notef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *draft) warnf(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// distinct drops repeats: one setting can reach several links.
func distinct(problems problem.List) problem.List {
	seen := map[problem.Problem]bool{}
	return slices.DeleteFunc(problems, func(p problem.Problem) bool {
		repeat := seen[p]
		seen[p] = true
		return repeat
	})
}
