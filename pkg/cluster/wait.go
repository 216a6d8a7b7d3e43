package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
)

// awaitReady waits until objects are ready, and fails as soon as one of them never will be.
func (a *applier) awaitReady(ctx context.Context, items []*item) error {
	total, start := len(items), time.Now()
	return kube.Poll(ctx, func() (waiting []string, err error) {
		lives, err := a.client.ReadAll(ctx, idsOf(items))
		if err != nil {
			return nil, err
		}
		var pending []*item
		var failures []error
		for _, it := range items {
			why, err := a.notReady(ctx, it, lives[it.id.Key], time.Since(start))
			if why == "" && err == nil {
				delete(a.journal.running, it)
				continue
			}
			pending, failures = append(pending, it), append(failures, it.describe(nil, err))
			waiting = append(waiting, it.id.Ref()+" is not ready: "+why)
		}
		items = pending
		if a.options.Progress != nil && total > 0 {
			a.options.Progress("Waiting", total-len(items), total)
		}
		return waiting, errors.Join(failures...)
	})
}

// notReady returns what an object is waiting for, or "", or an error if it has failed.
func (a *applier) notReady(ctx context.Context, it *item, live *kube.Object, waited time.Duration) (why string, err error) {
	switch {
	case live != nil && it.removesItself():
		a.journal.running[it] = live
	case it.removesItself() && a.journal.running[it] == nil:
		return "", nil // It ran in an earlier apply.
	case it.removesItself():
		live, err = a.client.LastState(ctx, it.id, a.journal.running[it])
		if live == nil {
			return "", cmp.Or(err, errors.New("it was removed before its outcome could be seen; raise ttlSecondsAfterFinished"))
		}
	case live == nil:
		return "", errors.New("it has been deleted")
	}

	why, failed := kinds.Readiness(it.id, live, ssa.LastApplied(live), waited)
	if why != "" && it.isMasked(live) {
		why = "its status says so" + kube.Withheld
	}
	if failed && kinds.IsJob(it.id) {
		why += "; to run it again, delete it or change its manifest"
	}
	if failed {
		return "", fmt.Errorf("it has failed: %s", why)
	}
	return why, nil
}

// distrustRunningJobs is for an apply that has failed. A Job that it was to wait for, and has not seen
// complete, must not count as done once it has removed itself.
func (a *applier) distrustRunningJobs() {
	for it := range a.journal.running {
		if a.profile.Wait || it.rank().Wave < a.items[len(a.items)-1].rank().Wave {
			e := a.journal.entries[it.id.Key]
			e.RanIn = ""
			a.journal.entries[it.id.Key] = e
		}
	}
}
