//go:build lab

package disk_test

import (
	"fmt"
	"strings"
	"testing"

	"tinknet/tests/lab"
)

// One node has two more disks. Its power is cut while an action is writing to
// one, and right after another has exited 0 on the other.
func TestPowerCut(t *testing.T) {
	t.Parallel()
	pristine := newImage(t, "gpt", part{fs: "ext4", mib: 32, files: networkdRoot()})
	long := formatJob("networkd").with(lab.Env{"NETWORK_CONFIG": manyVLANs(400)})
	during, after := pristine.clone(t), pristine.clone(t)
	tr := &trial{job: long, before: pristine.snapshot(t, 1)}
	long.on(pristine.path).run(t).OK(t)
	tr.after = pristine.snapshot(t, 1)

	node := lab.Start(t, nil, lab.NodeConfig{Disk: lab.NewDisk(t, "debian12"), ExtraDisks: []string{during.path, after.path}, Init: lab.NoInit})
	node.Run(t, "modprobe loop")
	ended(t, node.Action(t, long.action, long.with(lab.Env{"DEST_ROOT": "/"}).env), 2, "the running system's own root")
	ended(t, node.Action(t, long.action, long.on("/dev/vda").env), 2, "is in use")

	// The first action is held once a thousand sectors of its files are on the disk.
	// That is a race, so what follows must hold wherever the action had got to.
	var script strings.Builder
	for key, value := range long.on("/dev/vdb").env {
		fmt.Fprintf(&script, "export %s=\"$(cat /tmp/%[1]s)\"\n", key)
		node.WriteFile(t, "/tmp/"+key, []byte(value), 0o644)
	}
	node.Run(t, script.String()+long.action+` >/tmp/log 2>&1 &
		writing() { set -- $stat; [ "$7" -ge 1000 ]; }
		until read -r stat </sys/block/vdb/stat && writing; do kill -0 $! || break; done
		kill -STOP $! || true`)
	node.Action(t, long.action, long.on("/dev/vdc").env).OK(t)
	node.CutPower(t)

	after.fsck(t, 1)
	same(t, tr.after, after.snapshot(t, 1))

	booted := during.clone(t).edit(t, "true")
	t.Logf("the commit was cut short: %t", booted.snapshot(t, 1)["/.tinknet-staging"] != entry{})
	tr.check(t, booted)
	tr.rerun(t, during)
}
