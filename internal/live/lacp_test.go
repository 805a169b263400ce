package live

import (
	"strings"
	"testing"

	"tinknet/internal/live/kernel"
	"tinknet/internal/live/probe"
	"tinknet/internal/network"
)

func TestBondFaults(t *testing.T) {
	const up = kernel.Aggregatable | kernel.InSync | kernel.Collecting | kernel.Distributing
	good := kernel.Member{
		Up: true, Speed: "10000 Mbps", Aggregator: 1,
		Actor:   kernel.End{System: network.MAC{0x52, 5: 1}, State: up},
		Partner: kernel.End{System: network.MAC{2, 5: 1}, Key: 7, State: up},
	}
	for _, test := range []struct {
		want  string
		spoil func(*kernel.Member)
	}{
		{"", func(*kernel.Member) {}},
		{"b has no carrier", func(m *kernel.Member) { m.Up = false }},
		{"b has no LACP partner", func(m *kernel.Member) { m.Actor.State |= kernel.Defaulted }},
		{"b has no LACP partner", func(m *kernel.Member) { m.Actor.State |= kernel.Expired }},
		{"b has no LACP partner", func(m *kernel.Member) { m.Partner.System = network.MAC{} }},
		{"b hears this machine's own LACP", func(m *kernel.Member) { m.Partner.System = m.Actor.System }},
		{"a and b are in different LAGs, 02:00:00:00:00:01 key 7 and 02:00:00:00:00:01 key 8", func(m *kernel.Member) { m.Partner.Key++ }},
		{"a and b are in different LAGs", func(m *kernel.Member) { m.Partner.System[5]++ }},
		{"a runs at 10000 Mbps but b at 1000 Mbps", func(m *kernel.Member) { m.Speed = "1000 Mbps" }},
		{"b has a partner that will not aggregate", func(m *kernel.Member) { m.Partner.State &^= kernel.Aggregatable }},
		{"b is not in the aggregator of a", func(m *kernel.Member) { m.Aggregator++ }},
		{"is not collecting and distributing", func(m *kernel.Member) { m.Partner.State &^= kernel.Collecting }},
		{"is not collecting and distributing", func(m *kernel.Member) { m.Actor.State &^= kernel.Distributing }},
	} {
		second := good
		test.spoil(&second)
		bond := kernel.Link{Name: "bond0", Bond: network.BondOptions{Mode: network.LACP}}
		faults := bondFaults(bond, []leg{{"a", good}, {"b", second}})
		got := strings.Join(faults, "\n")
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") || len(faults) > 1 {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestGatewayVerdicts(t *testing.T) {
	for _, test := range []struct {
		mtu                       int
		a, b                      probe.Result
		passed, unchecked, failed string
	}{
		{a: probe.Found, b: probe.Found, passed: "answers through a and b"},
		{a: probe.Found, b: probe.Silent, failed: "does not answer through b: VLAN 30 is not carried"},
		{mtu: 9000, a: probe.FullSize, b: probe.FullSize, passed: "at MTU 9000 through a and b"},
		{mtu: 9000, a: probe.Echoed, b: probe.FullSize, failed: "not to 9000 bytes through a:"},
		{mtu: 9000, a: probe.Found, b: probe.Found, passed: "answers through a and b", unchecked: "MTU 9000 was not tried"},
	} {
		g := gateway{
			link: kernel.Link{Name: "storage", Kind: network.VLAN, VLANID: 30}, mtu: test.mtu,
			ways: []way{{port: "a", best: test.a}, {port: "b", best: test.b}},
		}
		var v verdict
		g.judge(&v, func(name string) string { return name })
		matches := func(lines []string, want string) bool {
			return want == "" && len(lines) == 0 || want != "" && len(lines) == 1 && strings.Contains(lines[0], want)
		}
		if !matches(v.Passed, test.passed) || !matches(v.Unchecked, test.unchecked) || !matches(v.Failed, test.failed) {
			t.Errorf("got %+v, want %+v", v, test)
		}
	}
}
