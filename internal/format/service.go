package format

import (
	"tinknet/internal/change"
	"tinknet/internal/image"
)

// Service returns what an image shows of the stack that a systemd unit runs.
func Service(img image.Image, unit string) Evidence {
	switch {
	case !img.UnitInstalled(unit):
		return Evidence{Why: unit + " is not installed"}
	case img.UnitMasked(unit):
		return Evidence{Installed: true, Why: unit + " is masked"}
	case img.UnitEnabled(unit):
		return Evidence{Installed: true, Enabled: true, Why: unit + " is enabled"}
	}
	return Evidence{Installed: true, Why: unit + " is installed but not enabled"}
}

// Enable returns the symlink that makes a systemd target start an installed unit.
func Enable(img image.Image, unit, target string) change.File {
	dir := "/usr/lib/systemd/system/"
	if !img.Has(dir + unit) {
		dir = "/lib/systemd/system/"
	}
	return change.File{Path: "/etc/systemd/system/" + target + ".wants/" + unit, LinkTo: dir + unit}
}
