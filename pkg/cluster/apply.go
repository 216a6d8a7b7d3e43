package cluster

import (
	"context"
	"errors"
	"sync"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Outcome is what an Apply or a Destroy did, whether or not it finished.
type Outcome struct {
	// Inventory is true of the cluster even after a failure: it then holds the old objects and the
	// new ones together.
	Inventory Inventory
	// Events says what happened to each object that was written or deleted, a line each.
	Events   []string
	Outputs  map[string]string
	Warnings []Warning
}

// Apply makes the cluster match a profile, rank by rank, and prunes only when all else has
// succeeded.
func (c *Cluster) Apply(ctx context.Context, profile Profile, inventory Inventory) (Outcome, error) {
	w, err := c.selectWork(ctx, profile, inventory)
	if err != nil {
		return Outcome{Inventory: inventory.Unfinished()}, err
	}
	a := newApplier(w)
	outputs, err := a.applyAll(ctx)
	if err != nil {
		a.doubtUnfinishedJobs()
		a.returnStamps(ctx)
	}
	outcome := a.outcome(err)
	outcome.Outputs = outputs
	return outcome, err
}

// applier is the state of one Apply or Destroy.
type applier struct {
	*work
	mu      sync.Mutex
	entries map[manifest.Key]entry
	events  []string
	// running holds the Jobs that remove themselves, as last seen, until they are seen to complete.
	running map[*item]*object
	// taken holds the earlier stamp of the objects that were another profile's.
	taken      map[*item]string
	namespaces map[string]func() error
	deleted    map[string]bool // by UID
}

func newApplier(w *work) *applier {
	a := &applier{
		work: w, entries: map[manifest.Key]entry{}, running: map[*item]*object{}, taken: map[*item]string{},
		namespaces: map[string]func() error{}, deleted: map[string]bool{},
	}
	for _, e := range w.inventory.entries {
		a.entries[e.ID.Key] = e
	}
	return a
}

func (a *applier) applyAll(ctx context.Context) (map[string]string, error) {
	if err := a.applyWaves(ctx); err != nil {
		return nil, err
	}
	outputs, err := a.awaitOutputs(ctx)
	if err != nil {
		return nil, err
	}
	return outputs, a.prune(ctx)
}

// applyWaves waits for the lower waves before it writes to a higher one, and for each wave that it
// has written to, except the highest. With Wait it waits for all.
func (a *applier) applyWaves(ctx context.Context) error {
	var unseen []*item // not yet seen to be ready
	waves := splitBy(a.items, func(it *item) int { return it.rank().Wave })
	for i, wave := range waves {
		selected := filter(wave, func(it *item) bool { return a.profile.NoDiff || a.needsLook(it) })
		if len(selected) == 0 {
			unseen = append(unseen, wave...)
			continue
		}
		if err := a.awaitReady(ctx, unseen); err != nil {
			return err
		}
		for _, group := range splitBy(selected, (*item).rank) {
			if err := a.applyRank(ctx, group); err != nil {
				return err
			}
		}
		if unseen = wave; i < len(waves)-1 {
			if err := a.awaitReady(ctx, wave); err != nil {
				return err
			}
			unseen = nil
		}
	}
	if a.profile.Wait {
		return a.awaitReady(ctx, unseen)
	}
	return nil
}

func (a *applier) applyRank(ctx context.Context, items []*item) error {
	c := a.cluster
	if unscoped := filter(items, func(it *item) bool { return !it.scoped }); len(unscoped) > 0 {
		err := each(c, "", unscoped, func(it *item) error {
			r, err := c.awaitKind(ctx, it.id)
			if err == nil {
				it.scope(r.namespaced, a.profile.Namespace)
			}
			return it.fault(nil, err)
		})
		if err := errors.Join(err, a.checkDuplicates()); err != nil {
			return err
		}
	}
	lives, err := a.readItems(ctx, items)
	if err != nil {
		return err
	}
	return each(c, "Applying", items, func(it *item) error {
		live := lives[it.id.Key]
		return it.fault(live, a.applyItem(ctx, it, live))
	})
}

func (a *applier) applyItem(ctx context.Context, it *item, live *object) error {
	r, err := a.cluster.awaitKind(ctx, it.id)
	if err != nil {
		return err
	}
	w := a.writerFor(it, r, live)
	if settled, err := a.isSettled(ctx, it, w, live); settled || err != nil {
		if settled && live != nil {
			return a.record(ctx, it, live)
		}
		return err
	}

	result, err := a.write(ctx, it, w, live)
	if err != nil {
		a.recordDoubt(it)
		return err
	}
	a.report(verb(live, result), it.id)
	a.noteTaken(it, live, result)
	// Of a CRD, only a change to the spec counts, and only that raises its generation.
	if gate := gateOf(it); gate != "" && (live == nil || !isCRD(it.id) || live.GetGeneration() != result.GetGeneration()) {
		a.cluster.run.changing.Store(gate, true)
	}
	if err := a.record(ctx, it, result); err != nil || !isCRD(it.id) {
		return err
	}
	return a.cluster.awaitServed(ctx, it.content)
}

// isSettled reports whether an object whose manifest is unchanged can be left alone. A needless
// write would rerun a Job that has removed itself, or take the stamp from a profile that declares
// the same object, and with it the right to delete.
func (a *applier) isSettled(ctx context.Context, it *item, w writer, live *object) (bool, error) {
	if live == nil || isTerminating(live) {
		return a.hasRun(ctx, it)
	}
	if it.isUnderway() {
		return true, nil
	}
	switch stamp := stampOf(live); {
	case it.isChanged() || stamp == "" || a.holdersIntent(it, live).letsGo():
		return false, nil
	case a.isIntact(it, live):
		return true, nil
	case stamp == a.inventory.profile:
		return false, nil
	}
	c := a.compare(it, live)
	predicted, err := c.onServer(ctx, w.rehearsal())
	return err == nil && !c.owners.adopting && c.change(predicted).Action == "", nil
}
