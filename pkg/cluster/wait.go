package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
)

// waitingError lists what a poll is still waiting for.
type waitingError []string

func (e waitingError) Error() string {
	return "still waiting:\n" + plaintext.Indent(plaintext.Some(slices.Sorted(slices.Values(e)), 30, "\n"))
}

// poll repeats check until it has nothing to wait for, fails, or the context ends.
func poll(ctx context.Context, check func() (waiting []string, err error)) error {
	return repeat(ctx, func() error {
		waiting, err := check()
		if err == nil && len(waiting) > 0 {
			return waitingError(waiting)
		}
		return err
	}, func(err error) time.Duration {
		if _, waiting := errors.AsType[waitingError](err); waiting {
			return untilDeadline
		}
		return 0
	})
}

// awaitReady waits until objects are ready, and fails as soon as one never will be.
func (a *applier) awaitReady(ctx context.Context, items []*item) error {
	total, start := len(items), time.Now()
	return poll(ctx, func() (waiting []string, err error) {
		lives, err := a.readItems(ctx, items)
		if err != nil {
			return nil, err
		}
		var pending []*item
		var failures []error
		for _, it := range items {
			why, err := a.notReady(ctx, it, lives[it.id.Key], time.Since(start))
			if why == "" && err == nil {
				delete(a.running, it)
				continue
			}
			pending, failures = append(pending, it), append(failures, it.fault(nil, err))
			waiting = append(waiting, it.id.Ref()+" is not ready: "+why)
		}
		if items = pending; a.cluster.options.Progress != nil && total > 0 {
			a.cluster.options.Progress("Waiting", total-len(items), total)
		}
		return waiting, errors.Join(failures...)
	})
}

// notReady returns what an object is waiting for, or "", or an error if it has failed.
func (a *applier) notReady(ctx context.Context, it *item, live *object, waited time.Duration) (why string, err error) {
	switch {
	case live != nil && it.removesItself():
		a.running[it] = live
	case it.removesItself() && a.running[it] == nil:
		return "", nil // It ran in an earlier apply.
	case it.removesItself():
		if live, err = a.cluster.lastState(ctx, it.id, a.running[it]); err != nil {
			return "", err
		}
	case live == nil:
		return "", errors.New("it has been deleted")
	}

	why, failed := readiness(it.id, live, waited)
	if why != "" && it.isSecret(live) {
		why = "its status says so" + withheld
	}
	if failed && isJob(it.id) {
		why += "; to run it again, delete it or change its manifest"
	}
	if failed {
		return "", fmt.Errorf("it has failed: %s", why)
	}
	return why, nil
}
