//go:build lab

// Package stacks proves that one input gives the same kernel state on every stack.
package stacks

import (
	"strings"
	"testing"

	"tinknet/tests/lab"
	"tinknet/tests/stacks/scenario"
)

// recipes holds an image for each format that Debian can boot.
var recipes = []struct{ format, recipe string }{
	{"netplan", "debian12-netplan"},
	{"networkd", "debian13-networkd"},
	{"networkmanager", "debian12-networkmanager"},
	{"ifupdown", "debian13-ifupdown"},
}

func TestSameKernelStateOnEveryStack(t *testing.T) {
	var rich scenario.Rich
	sw := lab.NewSwitch(t, rich.Switch())
	for _, stack := range recipes {
		t.Run(stack.format, func(t *testing.T) {
			disk := lab.NewDisk(t, stack.recipe)
			for _, env := range rich.Steps() {
				env["DEST_DISK"] = disk
				if output := lab.Action(t, "write-bond-config", env).OK(t); !strings.Contains(output, "format "+stack.format+": ") {
					t.Fatalf("the format is not %s:\n%s", stack.format, output)
				}
			}
			node := lab.Boot(t, sw, lab.NodeConfig{Disk: disk, NICs: rich.NICs()})
			rich.Verify(t, node)
			rich.VerifyHandOff(t, node)
			node.WaitFor(t, "grep -qsx 'nameserver 192.0.2.53' /etc/resolv.conf /run/systemd/resolve/resolv.conf")
			if stack.format == "ifupdown" {
				kernelAcceptsRandomNetworks(t, node)
			}
		})
	}
}
