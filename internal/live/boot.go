package live

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"tinknet/internal/action"
	"tinknet/internal/hostnet"
	"tinknet/internal/layer"
	"tinknet/internal/live/cmdline"
	"tinknet/internal/network"
	"tinknet/internal/nic"
	"tinknet/internal/problem"
)

// dhcpLinkFile, in STATE_DIR, is where the HookOS overlay learns which link to give dhcpcd.
const dhcpLinkFile = "dhcp-link"

// boot brings up the bond of the kernel command line, before the hook asks for a lease.
func boot(ctx context.Context, step *action.Step, s Settings) error {
	line, err := os.ReadFile("/proc/cmdline")
	if err != nil {
		return problem.Refuse("cannot read the kernel command line: %v; mount /proc", err)
	}
	bond, err := cmdline.Parse(string(line))
	if err != nil {
		return err
	}
	if bond == nil {
		step.Log.Info("the kernel command line has no bond=, so there is nothing to do")
		return nil
	}
	if s.DryRun {
		step.Log.Infof("dry run: %s would be brought up; nothing was changed", bond.Name)
		return nil
	}
	machine, err := openMachine(step)
	if err != nil {
		return err
	}
	defer machine.Close()
	members, err := bootMembers(ctx, step, machine, bond.Members)
	if err != nil {
		return err
	}
	n, err := bootNetwork(*bond, members, hostnet.KernelArgument("vlan_id"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.Deadline)
	defer cancel()
	v, err := (&attempt{Step: step, mode: Boot, deadline: s.Deadline, network: n, machine: machine, seen: machine.Inventory()}).run(ctx)
	if err != nil {
		return err
	}
	v.Unchecked = nil // at boot there is no address yet, so nothing more is expected
	if top := n.Links[len(n.Links)-1]; v.kept && step.State != "" {
		if err := os.WriteFile(filepath.Join(string(step.State), dhcpLinkFile), []byte(top.ID+"\n"), 0o644); err != nil {
			v.failf("cannot tell the DHCP client about %s: %v; name a STATE_DIR that the action may write", top.ID, err)
		}
	}
	return v.deliver(step)
}

// bootMembers does without a port that is missing: half a bond reaches Tinkerbell.
func bootMembers(ctx context.Context, step *action.Step, machine *nic.Machine, listed []cmdline.Member) ([]*nic.Port, error) {
	if len(listed) == 0 {
		return listenForMembers(ctx, step, machine)
	}
	var members []*nic.Port
	for _, member := range listed {
		match := network.Match{MAC: member.MAC, Name: member.Name}
		i := slices.IndexFunc(machine.Ports, func(p *nic.Port) bool { return selects(match, p) })
		if i < 0 {
			step.Log.Warnf("bond=: there is no port %s, so it is left out", member)
		} else if !slices.Contains(members, machine.Ports[i]) {
			members = append(members, machine.Ports[i])
		}
	}
	if len(members) == 0 {
		return nil, problem.Refuse("bond=: none of its members is among %s; list them by MAC, or write auto", listPorts(machine.Ports))
	}
	return members, nil
}

func listenForMembers(ctx context.Context, step *action.Step, machine *nic.Machine) ([]*nic.Port, error) {
	err := machine.Raise()
	if err == nil {
		err = hearLACP(ctx, machine)
	}
	if restoreErr := machine.Restore(); err == nil {
		err = restoreErr
	}
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(machine.Ports, func(p *nic.Port) bool { return p.Boot })
	if first < 0 {
		first = slices.IndexFunc(machine.Ports, func(p *nic.Port) bool { return p.LACP != nil })
	}
	if first < 0 {
		return nil, problem.Refuse("bond=: no port hears LACP, and hw_addr= names no boot port; list the members by MAC")
	}
	port, seen := machine.Ports[first], machine.Inventory()
	peers, evidence, err := seen.Peers(seen.Port(port.MAC))
	if err != nil {
		// A passive switch says nothing until it hears LACP.
		step.Log.Warnf("%v; trying %s alone", err, port.Label())
		return []*nic.Port{port}, nil
	}
	step.Log.Info(evidence)
	members := make([]*nic.Port, len(peers))
	for i, peer := range peers {
		members[i] = machine.Port(peer.MAC)
	}
	return members, nil
}

// hearLACP listens in short turns, so that a switch without LLDP does not hold up the boot.
func hearLACP(ctx context.Context, machine *nic.Machine) error {
	const (
		turn     = 3 * time.Second
		training = 10 * time.Second // for a port to get carrier
		limit    = 40 * time.Second // slow LACP speaks every 30 s
	)
	for start := time.Now(); time.Since(start) < limit; {
		turnEnds := time.Now().Add(turn)
		if err := machine.Listen(ctx, turn, nic.PromptStandard); err != nil {
			return err
		}
		allHeard := !slices.ContainsFunc(machine.Ports, func(p *nic.Port) bool { return p.Carrier && p.LACP == nil })
		nothingAwaited := time.Now().Before(turnEnds)
		if nothingAwaited || allHeard && (len(machine.Training()) == 0 || time.Since(start) > training) {
			break
		}
	}
	return nil
}

// bootNetwork ends with the link that is to get the lease.
func bootNetwork(b cmdline.Bond, members []*nic.Port, vlanID string) (*network.Network, error) {
	options, err := bootOptions(b.Options)
	if err != nil {
		return nil, err
	}
	bond := &network.Link{ID: b.Name, Kind: network.Bond, Bond: options, MTU: b.MTU}
	links := []*network.Link{bond}
	for i, port := range members {
		id := "port" + strconv.Itoa(i)
		links = append(links, &network.Link{ID: id, Kind: network.Ethernet, Match: network.Match{MAC: port.MAC}})
		bond.Members = append(bond.Members, id)
		if port.Name == options.Primary {
			bond.Bond.Primary = id
		}
	}
	if vlanID != "" {
		id, err := strconv.Atoi(vlanID)
		if err != nil || id < 1 || id > 4094 {
			return nil, problem.Refuse("vlan_id=: %s is not one VLAN from 1 to 4094; correct vlan_id in Hardware", problem.Quote(vlanID))
		}
		links = append(links, &network.Link{ID: fit(fmt.Sprintf("%s.%d", b.Name, id), id), Kind: network.VLAN, Parent: b.Name, VLANID: id})
	}
	return network.New(links), nil
}

// bootOptions gives a bond the defaults that a planned one has.
func bootOptions(words []string) (network.BondOptions, error) {
	if !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(strings.ToLower(word), "mode=") }) {
		words = append([]string{"mode=" + string(network.LACP)}, words...)
	}
	o, err := layer.BondOptions("bond=", strings.Join(words, " "))
	if o.ARPInterval == 0 {
		o.MIIMon = cmp.Or(o.MIIMon, 100*time.Millisecond)
	}
	if o.Mode == network.LACP {
		o.LACPRate, o.HashPolicy = cmp.Or(o.LACPRate, network.LACPFast), cmp.Or(o.HashPolicy, network.HashLayer34)
	}
	return o, err
}
