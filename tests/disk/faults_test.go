//go:build lab

package disk_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tinknet/tests/lab"
)

// A trial is a job, a disk, and what an undisturbed run makes of the disk.
type trial struct {
	job           job
	disk          *image
	before, after snapshot
	calls         []string
	// cuts are the disk as a power cut would leave it, after each flush.
	// A loop device's file holds what the kernel has sent.
	cuts []*image
}

func newTrial(t *testing.T, j job, disk *image) *trial {
	t.Helper()
	tr := &trial{job: j, disk: disk, before: disk.snapshot(t, 1)}
	undisturbed, seen := disk.clone(t), disk.checksum(t)
	intercept(t, j.on(undisturbed.path), func(c call) unix.Errno {
		// Between flushes, the kernel sends nothing in so short a time.
		if slices.Contains(tr.calls[max(0, c.number-1):], "syncfs") {
			if cut := undisturbed.clone(t); cut.checksum(t) != seen {
				seen, tr.cuts = cut.checksum(t), append(tr.cuts, cut)
			}
		}
		tr.calls = append(tr.calls, c.name)
		return 0
	}).OK(t)
	tr.after = undisturbed.snapshot(t, 1)
	if !slices.Contains(tr.calls, "rename") || len(tr.cuts) == 0 {
		t.Fatalf("the run made only the calls %v", tr.calls)
	}
	return tr
}

func isBookkeeping(name string) bool {
	return strings.Contains(name+"/", "/.tinknet-staging/") || strings.HasPrefix(strings.TrimPrefix(name, "/var/lib")+"/", "/tinknet/")
}

// check holds a disk whose run was stopped to all that is promised of it.
func (tr *trial) check(t *testing.T, stopped *image) {
	t.Helper()
	stopped.released(t)
	stopped.fsck(t, 1)
	now := stopped.snapshot(t, 1)
	everything := slices.Collect(maps.Values(now))
	hasAllNew, hasAllOld := true, true
	for _, name := range slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(tr.before)), slices.Collect(maps.Keys(tr.after))) {
		old, fresh := tr.before[name], tr.after[name]
		if !old.Mode.IsDir() && old != (entry{}) && slices.Contains(slices.Collect(maps.Values(tr.after)), old) && !slices.Contains(everything, old) {
			t.Errorf("%s is lost", name)
		}
		if isBookkeeping(name) {
			continue
		}
		if now[name] != old && now[name] != fresh {
			t.Errorf("%s is neither old nor new: %+v", name, now[name])
		}
		hasAllNew = hasAllNew && (fresh == entry{} || now[name] == fresh)
		hasAllOld = hasAllOld && (old == entry{} || now[name] != entry{})
	}
	if !hasAllNew && !hasAllOld {
		t.Error("an old file is gone before all the new ones are there")
	}
	tr.rerun(t, stopped)
}

func (tr *trial) rerun(t *testing.T, stopped *image) {
	t.Helper()
	tr.job.on(stopped.path).run(t).OK(t)
	same(t, tr.after, stopped.snapshot(t, 1))
}

func (tr *trial) killEverywhere(t *testing.T) {
	for number, name := range tr.calls {
		t.Run(fmt.Sprintf("SIGKILL at %d %s", number, name), func(t *testing.T) {
			disk := tr.disk.clone(t)
			result := intercept(t, tr.job.on(disk.path), func(c call) unix.Errno {
				if c.number == number {
					must(t, c.process.Kill())
				}
				return 0
			})
			same(t, -1, result.Code)
			tr.check(t, disk)
		})
	}
}

// failEverywhere makes each call fail, and all that follow it. What makes a file
// fails for want of space or inodes, and the rest with an I/O error.
func (tr *trial) failEverywhere(t *testing.T) {
	for number, name := range tr.calls {
		errno := unix.EIO
		if slices.Contains([]string{"mkdir", "symlink", "write", "setxattr"}, name) {
			errno = unix.ENOSPC
		} else if name == "fsmount" {
			continue
		}
		t.Run(fmt.Sprintf("%s at %d %s", unix.ErrnoName(errno), number, name), func(t *testing.T) {
			disk := tr.disk.clone(t)
			result := intercept(t, tr.job.on(disk.path), func(c call) unix.Errno {
				if c.number >= number {
					return errno
				}
				return 0
			})
			ended(t, result, 1, errno.Error())
			tr.check(t, disk)
		})
	}
}

func (tr *trial) cutPowerEverywhere(t *testing.T) {
	for number, cut := range tr.cuts {
		t.Run(fmt.Sprintf("power cut after flush %d", number), func(t *testing.T) {
			tr.check(t, cut.clone(t).edit(t, "true")) // as a boot would find it
			tr.rerun(t, cut)                          // with the journal not yet replayed
			cut.fsck(t, 1)
		})
	}
}

func TestStopsInEveryFormat(t *testing.T) {
	for _, sample := range samples() {
		t.Run(sample.name, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, sample.job, newImage(t, "gpt", sample.part))
			tr.killEverywhere(t)
			tr.failEverywhere(t)
			tr.cutPowerEverywhere(t)
		})
	}
}

// The second run updates, removes and restores.
func TestStopsInASecondRun(t *testing.T) {
	t.Parallel()
	disk := newImage(t, "gpt", ext4(netplanRoot().with(files{"/etc/default/kubelet": "KUBELET_EXTRA_ARGS=--v=2\n"})))
	netplanJob().with(lab.Env{"NODE_INTERFACE": "bond0"}).on(disk.path).run(t).OK(t)
	tr := newTrial(t, netplanJob().with(lab.Env{"MTU": "9000"}), disk)
	tr.killEverywhere(t)
	tr.failEverywhere(t)
	tr.cutPowerEverywhere(t)
}

func TestPowerCutsOnOtherFilesystems(t *testing.T) {
	t.Parallel()
	for _, p := range []part{xfs(netplanRoot()), btrfs(netplanRoot())} {
		t.Run(p.fs, func(t *testing.T) { newTrial(t, netplanJob(), newImage(t, "gpt", p)).cutPowerEverywhere(t) })
	}
}

func TestDisksThatCannotTakeTheFiles(t *testing.T) {
	for _, sample := range samples() {
		t.Run(sample.name, func(t *testing.T) {
			t.Parallel()
			disk := newImage(t, "gpt", sample.part)
			full := disk.clone(t).edit(t, "for size in 1M 64k 1k; do dd if=/dev/zero bs=$size >>filler || sync -f .; done")
			sample.job.refuses(t, full, full.path, "is full")
			crowded := disk.clone(t).edit(t, "mkdir filler; cd filler; seq 3000 | xargs touch 2>/dev/null || true")
			sample.job.refuses(t, crowded, crowded.path, "too few inodes")
			sample.job.refuses(t, disk, disk.attach(t, "-r"), "is read-only")
		})
	}
}

// The image is a sparse file on a full tmpfs, so the kernel's own writes fail.
func TestADeviceThatFails(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, netplanJob(), newImage(t, "gpt", ext4(netplanRoot())))
	dir := t.TempDir()
	sh(t, "mount -t tmpfs -o size=4m tmpfs %s", dir)
	t.Cleanup(func() { sh(t, "umount -l %s", dir) })
	failing := *tr.disk
	failing.path = dir + "/disk.img"
	sh(t, "cp --sparse=always %s %s; cat /dev/zero >%s/filler || true", tr.disk.path, failing.path, dir)
	ended(t, tr.job.on(failing.path).run(t), 1, "cannot")
	failing.released(t)
	tr.check(t, failing.clone(t).edit(t, "true"))
}

func TestTwoActionsAtOnce(t *testing.T) {
	for name, destination := range map[string]func(*testing.T) lab.Env{
		"image": func(t *testing.T) lab.Env {
			return lab.Env{"DEST_DISK": newImage(t, "gpt", ext4(netplanRoot())).path}
		},
		"device": func(t *testing.T) lab.Env {
			return lab.Env{"DEST_DISK": newImage(t, "gpt", ext4(netplanRoot())).attach(t, "")}
		},
		"folder": func(t *testing.T) lab.Env {
			dir := t.TempDir()
			put(t, dir, netplanRoot())
			return lab.Env{"DEST_ROOT": dir}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := netplanJob().with(destination(t))
			var second lab.Result
			intercept(t, j, func(c call) unix.Errno {
				if c.name == "rename" && second.Output == "" {
					second = j.run(t)
				}
				return 0
			}).OK(t)
			ended(t, second, 2, "is in use")
			j.run(t).OK(t)
		})
	}
}

func TestFlushesDoNotGrowWithTheFiles(t *testing.T) {
	t.Parallel()
	flushes := func(vlans int) (count int) {
		disk := newImage(t, "gpt", part{fs: "ext4", mib: 32, files: networkdRoot()})
		intercept(t, formatJob("networkd").with(lab.Env{"NETWORK_CONFIG": manyVLANs(vlans)}).on(disk.path), func(c call) unix.Errno {
			if c.name == "syncfs" || c.name == "fsync" {
				count++
			}
			return 0
		}).OK(t)
		return count
	}
	same(t, flushes(1), flushes(500))
}
