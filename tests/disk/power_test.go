//go:build lab

package disk_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"tinknet/tests/lab"
)

// One node has two more disks. Its power is cut while an action is halfway through
// its renames on one, and right after another has exited 0 on the other.
func TestPowerCut(t *testing.T) {
	t.Parallel()
	const vlans = 20 // of two files each
	j := formatJob("networkd").with(lab.Env{"NETWORK_CONFIG": manyVLANs(vlans)})
	tr := newTrial(t, j, newImage(t, "gpt", ext4(networkdRoot())))
	during, after := tr.disk.clone(t), tr.disk.clone(t)

	node := lab.Start(t, nil, lab.NodeConfig{Disk: lab.NewDisk(t, "debian12"), ExtraDisks: []string{during.path, after.path}, Init: lab.NoInit})
	node.Run(t, "modprobe loop")
	t.Run("a running machine's disks are refused", func(t *testing.T) {
		ended(t, node.Action(t, j.action, j.with(lab.Env{"DEST_ROOT": "/"}).env), 2, "the running system's own root")
		ended(t, node.Action(t, j.action, j.on("/dev/vda").env), 2, "is in use: it or one of its partitions is mounted")
		j.refuses(t, during, during.path, "is in use: a program, such as a virtual machine, has it open")
	})

	holdInNode(t, node, j.on("/dev/vdb"), vlans)
	node.Action(t, j.action, j.on("/dev/vdc").env).OK(t)
	node.CutPower(t)

	after.fsck(t, 1)
	same(t, tr.after, after.snapshot(t, 1))

	// The first flush is behind the held action, and the last rename ahead of it.
	booted := during.booted(t)
	found := booted.snapshot(t, 1)
	staged := found.namesUnder("/.tinknet-staging")
	maps.DeleteFunc(found, func(name string, e entry) bool { return e != tr.after[name] })
	if len(staged) < vlans || len(found) > len(tr.after)-vlans {
		t.Errorf("the cut fell outside the commit: %d files are staged, and %d of %d are as they will be", len(staged), len(found), len(tr.after))
	}
	tr.check(t, booted)
	tr.rerun(t, during)
}

// holdInNode returns once a job has made some renames, and waits in the next.
func holdInNode(t *testing.T, node *lab.Node, j job, renames int) {
	t.Helper()
	node.Copy(t, lab.Build(t, "./tests/disk/hold"), "/tmp/hold")
	var script strings.Builder
	for key, value := range j.env {
		node.WriteFile(t, "/tmp/"+key, []byte(value), 0o644)
		fmt.Fprintf(&script, "export %s=\"$(cat /tmp/%[1]s)\"\n", key)
	}
	fmt.Fprintf(&script, "mkfifo /tmp/said\n/tmp/hold %d %s >/tmp/said 2>&1 &\nsed '/^held$/q' /tmp/said", renames, node.Install(t, j.action))
	same(t, "held\n", node.Run(t, script.String()))
}
