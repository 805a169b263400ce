//go:build lab

package nics

import (
	"fmt"
	"testing"
)

// benchmark times whole runs of the binary, with 2 ports and with 64.
func benchmark(b *testing.B, prepare func(tor *box, ports int), env ...string) {
	for _, ports := range []int{2, 64} {
		b.Run(fmt.Sprint("ports=", ports), func(b *testing.B) {
			machine, tor := cabled(b)
			for n := range ports {
				machine.cable(tor, n)
			}
			prepare(tor, ports)
			// The first run builds the binary, and ends where lldpd's next round is far off.
			machine.detect(env...).exits(0)
			for b.Loop() {
				machine.detect(env...).exits(0, fmt.Sprintf("%d of %[1]d", ports))
			}
		})
	}
}

func startLldpd(tor *box, ports int) { tor.lldpd("tor-a", ports) }

func BenchmarkNoListening(b *testing.B) { benchmark(b, func(*box, int) {}, "LISTEN=0") }

func BenchmarkPromptedByMED(b *testing.B) { benchmark(b, startLldpd, forever, "LLDP_PROMPT=med") }

func BenchmarkPassive(b *testing.B) { benchmark(b, startLldpd, forever, "LLDP_PROMPT=off") }
