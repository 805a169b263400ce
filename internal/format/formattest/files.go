package formattest

import "maps"

// Files maps an image's paths to their content, as Root takes it.
type Files map[string]string

// With returns the files and more, a later one replacing an earlier.
func (f Files) With(more ...Files) Files {
	all := Files{}
	for _, part := range append([]Files{f}, more...) {
		maps.Copy(all, part)
	}
	return all
}

// Without returns the files but for some.
func (f Files) Without(paths ...string) Files {
	rest := f.With()
	for _, path := range paths {
		delete(rest, path)
	}
	return rest
}

// Installed returns the files of a systemd unit that is off.
func Installed(unit string) Files { return Files{"/usr/lib/systemd/system/" + unit: ""} }

// Enabled returns the files of a systemd unit that starts at boot.
func Enabled(unit string) Files {
	return Installed(unit).With(Files{"/etc/systemd/system/multi-user.target.wants/" + unit: "-> /usr/lib/systemd/system/" + unit})
}
