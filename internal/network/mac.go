package network

import (
	"encoding/hex"
	"fmt"
	"net"
	"strings"

	"tinknet/internal/problem"
)

// A MAC is an Ethernet address. The zero value is no address.
type MAC [6]byte

// ParseMAC reads twelve hex digits in either case, bare or grouped by colons,
// dashes or dots.
func ParseMAC(text string) (MAC, error) {
	text = strings.TrimSpace(text)
	bytes, err := net.ParseMAC(text)
	if err != nil {
		bytes, err = hex.DecodeString(text)
	}
	if err != nil || len(bytes) != len(MAC{}) {
		return MAC{}, fmt.Errorf("%s is not a MAC address; write six pairs of hex digits, as in 52:54:00:00:00:01", problem.Quote(text))
	}
	return MAC(bytes), nil
}

// ParseOwnMAC is ParseMAC for an address that a link is to have.
func ParseOwnMAC(text string) (MAC, error) {
	mac, err := ParseMAC(text)
	if err == nil && !mac.IsUnicast() {
		return MAC{}, fmt.Errorf("%s cannot be a link's address, since it is multicast or zero; write a unicast MAC", mac)
	}
	return mac, err
}

// IsZero reports whether m is no address.
func (m MAC) IsZero() bool { return m == MAC{} }

// IsUnicast reports whether m can be a link's own address.
func (m MAC) IsUnicast() bool { return !m.IsZero() && m[0]&1 == 0 }

func (m MAC) String() string { return net.HardwareAddr(m[:]).String() }

// MarshalText writes lower-case pairs joined by colons.
func (m MAC) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what ParseMAC does.
func (m *MAC) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMAC(string(text))
	return err
}
