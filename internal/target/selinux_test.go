package target

import (
	"io/fs"
	"testing"
)

const sampleContexts = `
# a comment
/.*	default_t
/etc/resolv\.conf	--	exact_t
/etc/.*	etc_t
/etc/resolv\.conf.*	net_conf_t
/etc/hosts?	--	hosts_t
/etc/NetworkManager/system-connections(/.*)?	nm_rw_t
/etc/only-dir	-d	dir_t
/usr/lib/systemd/system(/.*)?	unit_t
/tmp/.*	<<none>>
/etc/(?!pcre)	never_t
`

func TestPolicyLabels(t *testing.T) {
	p := parsePolicy(sampleContexts, "/etc/systemd/system /usr/lib/systemd/system\n")
	for _, test := range []struct {
		name string
		mode fs.FileMode
		want string
	}{
		{"/other", 0, "default_t"},
		{"/etc/resolv.conf", 0, "exact_t"},
		{"/etc/resolv.conf", fs.ModeSymlink, "net_conf_t"},
		{"/etc/host", 0, "hosts_t"},
		{"/etc/NetworkManager/system-connections", fs.ModeDir, "nm_rw_t"},
		{"/etc/NetworkManager/system-connections/a", 0, "nm_rw_t"},
		{"/etc/only-dir", 0, "etc_t"},
		{"/etc/only-dir", fs.ModeDir, "dir_t"},
		{"/etc/systemd/system/a.d/b.conf", 0, "unit_t"},
		{"/etc/systemd/system.conf", 0, "etc_t"},
		{"/tmp/a", 0, ""},
	} {
		if got := p.label(test.name, test.mode); got != test.want {
			t.Errorf("%s (%v) is %q, want %q", test.name, test.mode, got, test.want)
		}
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add(sampleContexts, "/a /b")
	f.Fuzz(func(t *testing.T, contexts, substitutions string) {
		parsePolicy(contexts, substitutions).label("/a/file", 0)
		if got := parsePolicy(contexts+"\n/etc/file last_t", "").label("/etc/file", 0); got != "last_t" {
			t.Errorf("the last exact rule lost to %q", got)
		}
	})
}
