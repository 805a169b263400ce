package plan

import (
	"slices"

	"tinknet/internal/network"
)

// TaggedVLANs returns the VLAN ids whose tagged frames a port carries.
func (p *Plan) TaggedVLANs(port *network.Link) []int {
	var ids []int
	for l := port; l != nil; l = p.Network.Master(l) {
		for _, vlan := range p.Network.VLANs(l) {
			ids = append(ids, vlan.VLANID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// compareWithSwitches warns where the plan and the inventory disagree. It does not
// refuse, since a switch may advertise only part of what it carries.
func (d *draft) compareWithSwitches() {
	for _, l := range d.Network.OfKind(network.Ethernet) {
		found := d.inventory.Port(l.Match.MAC)
		if found == nil {
			continue
		}
		if !found.Carrier {
			d.warnf("%s (%s) had no carrier when detect-nics ran; check its cable", l.ID, found.MAC)
		}
		if found.LLDP == nil {
			continue
		}
		neighbour := found.LLDP
		missing := slices.DeleteFunc(d.TaggedVLANs(l), func(id int) bool { return slices.Contains(neighbour.VLANs, id) })
		if len(missing) > 0 && len(neighbour.VLANs) > 0 {
			d.warnf("%s needs VLANs %v, and %s advertises only %v; add them to the switch port", l.ID, missing, neighbour.SwitchPort(), neighbour.VLANs)
		}
		// Some switches count the Ethernet header in the frame size, and some do not.
		if neighbour.MaxFrameSize != 0 && l.EffectiveMTU() > neighbour.MaxFrameSize {
			d.warnf("%s needs MTU %d, and %s advertises frames of at most %d bytes; raise the switch port's MTU", l.ID, l.EffectiveMTU(), neighbour.SwitchPort(), neighbour.MaxFrameSize)
		}
	}
}
