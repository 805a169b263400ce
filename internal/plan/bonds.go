package plan

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"tinknet/internal/hardware"
	"tinknet/internal/layer"
	"tinknet/internal/network"
	"tinknet/internal/problem"
	"tinknet/internal/tree"
)

const firstBond = "bond0"

// The keywords of BOND_PORTS.
const (
	fromHardware = "hardware"
	fromLAG      = "auto"
	fromCarrier  = "carrier"
	fromList     = ""
)

func (p *Planner) readBondOptions() {
	options, problems := layer.BondParameters("BOND_OPTIONS", p.settings.BondOptions)
	p.problems = append(p.problems, problems...)
	p.bondOptions = options.Filter(func(name string, _ *tree.Node) bool { return name != "mode" })
	written := options.Get("mode")
	if written == nil {
		return
	}
	switch mode, err := network.ParseBondMode(written.Text); {
	case err != nil:
		p.problems.Add(written.At.Refuse("%v", err))
	case p.bondMode != "" && p.bondMode != mode:
		p.problems.Add(written.At.Refuse("%s contradicts BOND_MODE=%s; keep one", mode, p.bondMode))
	default:
		p.bondMode = mode
	}
}

func (p *Planner) portSource() string {
	words := p.settings.BondPorts
	if len(words) == 0 {
		return fromHardware
	}
	if keyword, err := problem.Choose(words[0], fromHardware, fromLAG, fromCarrier); err == nil && len(words) == 1 {
		return keyword
	}
	return fromList
}

// bonding returns the mode of a bond of Hardware's, and who asked for it.
func (d *draft) bonding(id string) hardware.Bonding {
	if d.bondMode != "" {
		return hardware.Bonding{Mode: d.bondMode, At: tree.Setting("BOND_MODE")}
	}
	if stated := d.stated.Get(string(network.Bond), id, "parameters", "mode"); stated != nil && d.portSource() != fromHardware {
		mode, _ := network.ParseBondMode(stated.Text) // the decoder reports a wrong one
		return hardware.Bonding{Mode: mode, At: stated.At}
	}
	return cmp.Or(d.machine.Bonds[id], d.machine.Bonding)
}

// addBonds puts the bonds that Hardware and BOND_* ask for into Hardware's layer.
func (d *draft) addBonds() {
	if d.bondMode == noBond {
		if d.portSource() != fromHardware || d.settings.BondOptions != "" {
			d.warnf("BOND_MODE is none, so BOND_PORTS and BOND_OPTIONS have no effect")
		}
		return
	}
	ids, members := d.bondMembers()
	for _, id := range ids {
		bonding := d.bonding(id)
		if bonding.Mode == "" {
			// Where the mode is wrong, that is already reported.
			if d.settings.BondMode == "" && bonding.At == nil {
				d.problems.Addf("", "the members of %s are given but not its mode; set BOND_MODE, as in BOND_MODE=802.3ad, or Hardware's bonding_mode", id)
			}
			bonding.At = tree.Setting("BOND_MODE")
		}
		at := bonding.At
		if d.portSource() != fromHardware {
			at = tree.Setting("BOND_PORTS")
		}
		list := at.List()
		for _, member := range members[id] {
			list.Items = append(list.Items, at.Value(member.id))
		}
		parameters := layer.Merge(bonding.At.Map().Set("mode", bonding.At.Value(cmp.Or(bonding.Mode, network.LACP))), d.bondOptions)
		bond := bonding.At.Map().Set("interfaces", list).Set("parameters", parameters)
		if primary := parameters.Get("primary"); primary != nil {
			if port := d.port(primary.Text); port != nil {
				parameters.Set("primary", primary.At.Value(port.id))
			}
		}
		layer.Put(d.base, layer.Entry{Kind: network.Bond, ID: id, Node: bond})
	}
	for _, id := range slices.Sorted(maps.Keys(d.machine.Bonds)) {
		if !slices.Contains(ids, id) {
			d.warnf("the tag with the mode of %s has no effect, since that bond has no ports; give them an iface_name such as %[1]sphy0", id)
		}
	}
	if len(ids) == 0 && d.settings.BondOptions != "" {
		d.warnf("BOND_OPTIONS has no effect, since neither BOND_MODE nor Hardware asks for a bond; a bond from a layer takes its options under parameters")
	}
}

// bondMembers returns the bonds in order, and the members of each.
func (d *draft) bondMembers() ([]string, map[string][]*port) {
	var ids []string
	var listed []*port
	members := map[string][]*port{}
	for _, port := range d.ports.all {
		if port.listed {
			listed = append(listed, port)
		}
		if port.Bond != "" {
			if members[port.Bond] == nil {
				ids = append(ids, port.Bond)
			}
			members[port.Bond] = append(members[port.Bond], port)
		}
	}
	switch {
	case d.portSource() != fromHardware:
		// BOND_PORTS speaks of the first bond. Hardware's others stay, unless it takes their ports.
		chosen := d.chosenMembers()
		ids = slices.DeleteFunc(ids, func(id string) bool {
			return id == firstBond || slices.ContainsFunc(chosen, func(p *port) bool { return p.Bond == id })
		})
		ids, members[firstBond] = slices.Insert(ids, 0, firstBond), chosen
	case len(ids) == 0 && (d.bonding(firstBond).At != nil || d.settings.BondMode != ""):
		ids, members[firstBond] = []string{firstBond}, listed
	}
	return ids, members
}

// chosenMembers follows BOND_PORTS.
func (d *draft) chosenMembers() []*port {
	var members []*port
	if d.portSource() == fromList {
		for _, word := range d.settings.BondPorts {
			if member := d.listedMember(word); member != nil {
				members = append(members, member)
			}
		}
		if len(members) == 0 {
			return d.standInMembers()
		}
		return members
	}
	find := d.inventory.LAG
	if d.portSource() == fromCarrier {
		find = d.inventory.Carrier
	}
	var boot network.MAC
	if d.ports.pxe != nil && (d.ports.pxe.listed || d.inventory.Boot() != nil) {
		boot = d.ports.pxe.MAC
	}
	macs, evidence, err := find(boot)
	if err != nil {
		d.problems.Add(err)
		return d.standInMembers()
	}
	d.notef("BOND_PORTS=%s: %s", d.portSource(), evidence)
	for _, mac := range macs {
		members = append(members, d.ports.byMAC[mac])
	}
	return members
}

// standInMembers take the place of ones that were refused, so that the rest is
// still checked.
func (d *draft) standInMembers() []*port { return d.ports.all[:min(1, len(d.ports.all))] }

// port finds a known port by MAC, id, alias or discovered name.
func (d *draft) port(word string) *port {
	if mac, err := network.ParseMAC(word); err == nil {
		return d.ports.byMAC[mac]
	}
	found := d.ports.byID[word]
	if found == nil && d.inventory != nil {
		found = d.matching(word, nil)
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

func (d *draft) listedMember(word string) *port {
	if known := d.port(word); known != nil {
		return known
	}
	mac, err := network.ParseOwnMAC(word)
	if err != nil {
		d.problems.Addf("BOND_PORTS", "%s is not hardware, auto, carrier, a MAC or a port's id; the ports are: %s", problem.Quote(word), d.ports.ids())
		return nil
	}
	added := d.ports.add(d.ports.nextID(), hardware.Interface{MAC: mac, At: tree.Setting("BOND_PORTS")}, false)
	d.putPort(added)
	return added
}

// checkDefaultMembers refuses a bond whose members nobody chose, where they are
// probably not what the user has in mind.
func (d *draft) checkDefaultMembers() {
	for id, made := range d.base.Get(string(network.Bond)).All() {
		bond := d.links.Link(id)
		if bond == nil || d.stated.Get(string(network.Bond), id, "interfaces") != nil || d.portSource() == fromList {
			continue
		}
		if len(bond.Members) == 1 && d.portSource() == fromHardware { // the inventory refuses its own
			d.problems.Add(made.At.Refuse("%s would have one port, %s, and look redundant without being so; add the other port to Hardware, run detect-nics and set BOND_PORTS=auto, list the ports in BOND_PORTS, or set BOND_MODE=none", id, bond.Members[0]))
		}
		if subnets := d.memberSubnets(bond); subnets != "" && d.portSource() != fromLAG {
			d.problems.Add(made.At.Refuse("the ports of %s have addresses in different subnets (%s), so they are probably different networks; list the members in BOND_PORTS, or set BOND_MODE=none", id, subnets))
		}
	}
}

// memberSubnets describes two members that share no subnet of a family which
// both have. It is empty where there are none.
func (d *draft) memberSubnets(bond *network.Link) string {
	type owned struct {
		id     string
		subnet netip.Prefix
	}
	var earlier []owned
	for _, p := range d.ports.all {
		if !slices.Contains(bond.Members, p.id) {
			continue
		}
		for _, address := range p.Addresses {
			subnet := address.Prefix.Masked()
			if i := slices.IndexFunc(earlier, func(o owned) bool { return o.subnet.Addr().Is4() == subnet.Addr().Is4() && o.subnet != subnet }); i >= 0 {
				return fmt.Sprintf("%s in %s, %s in %s", earlier[i].id, earlier[i].subnet, p.id, subnet)
			}
			earlier = append(earlier, owned{p.id, subnet})
		}
	}
	return ""
}

// addBondDefaults follows the mode that a bond ends up with, so that a layer can
// change the mode without inheriting another mode's options.
func (d *draft) addBondDefaults() {
	for id, made := range d.base.Get(string(network.Bond)).All() {
		if bond := d.links.Link(id); bond != nil && bond.Bond.Mode == network.LACP {
			defaults := made.At.Map().
				Set("lacp-rate", made.At.Value(network.LACPFast)).
				Set("transmit-hash-policy", made.At.Value(network.HashLayer34))
			made.Set("parameters", layer.Merge(defaults, made.Get("parameters")))
		}
	}
}
