package network_test

import (
	"fmt"
	"testing"

	"tinknet/internal/network"
)

// What a parser accepts, it reads again from the value's own text.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{" 192.0.2.1/255.255.255.0", "2001:DB8::/32", "5254.0000.00AA", "525400000001", "Example.ORG.", "LACP", "4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsBack(t, text, network.ParseAddr)
		readsBack(t, text, network.ParseAddress)
		readsBack(t, text, network.ParseSubnet)
		readsBack(t, text, network.ParseMAC)
		readsBack(t, text, network.ParseDomain)
		readsBack(t, text, network.ParseBondMode)
	})
}

func readsBack[T comparable](t *testing.T, text string, parse func(string) (T, error)) {
	t.Helper()
	if value, err := parse(text); err == nil {
		if again, err := parse(fmt.Sprint(value)); err != nil || again != value {
			t.Errorf("%q is %v, and that is %v, %v", text, value, again, err)
		}
	}
}
