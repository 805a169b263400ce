//go:build lab

package disk_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tinknet/tests/disk/intercept"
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
	j.on(undisturbed.path).intercept(t, func(c intercept.Call) unix.Errno {
		// Between flushes, the kernel sends nothing in so short a time.
		if slices.Contains(tr.calls[max(0, c.Number-1):], "syncfs") {
			if cut := undisturbed.clone(t); cut.checksum(t) != seen {
				seen, tr.cuts = cut.checksum(t), append(tr.cuts, cut)
			}
		}
		tr.calls = append(tr.calls, c.Name)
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
			result := tr.job.on(disk.path).intercept(t, func(c intercept.Call) unix.Errno {
				if c.Number == number {
					must(t, c.Process.Kill())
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
			result := tr.job.on(disk.path).intercept(t, func(c intercept.Call) unix.Errno {
				if c.Number >= number {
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
			tr.check(t, cut.booted(t))
			tr.rerun(t, cut) // with the journal not yet replayed
			cut.fsck(t, 1)
		})
	}
}

// turnReadOnlyEverywhere has the kernel's own writes fail from each flush on. Only
// then does the device see any.
func (tr *trial) turnReadOnlyEverywhere(t *testing.T) {
	for number, name := range tr.calls {
		if name != "syncfs" {
			continue
		}
		t.Run(fmt.Sprintf("read-only at %d %s", number, name), func(t *testing.T) {
			disk, protect := tr.disk.protectable(t)
			result := tr.job.on(disk.path).intercept(t, func(c intercept.Call) unix.Errno {
				if c.Number == number {
					protect()
				}
				return 0
			})
			ended(t, result, 1, "cannot flush")
			disk.released(t)
			tr.check(t, disk.booted(t))
		})
	}
}

func (tr *trial) stopEverywhere(t *testing.T) {
	tr.killEverywhere(t)
	tr.failEverywhere(t)
	tr.turnReadOnlyEverywhere(t)
	tr.cutPowerEverywhere(t)
}
