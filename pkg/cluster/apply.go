package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/await"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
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

// Apply makes the cluster match a profile. It writes wave by wave, and prunes only when all else has
// succeeded.
func (c *Cluster) Apply(ctx context.Context, profile Profile, inventory Inventory) (Outcome, error) {
	w, err := c.newWork(ctx, profile, inventory)
	if err != nil {
		return Outcome{Inventory: inventory.Unfinished()}, err
	}
	w.announceIntents(decide.Declares)
	a := &applier{work: w, journal: newJournal(w.inventory), waiter: w.newWaiter()}
	defer a.waiter.Close()
	outputs, err := a.applyAll(ctx)
	if err != nil {
		a.markRunningJobsUnfinished()
		a.returnAdopted(ctx)
		a.markUnsaved(ctx)
	}
	return Outcome{Inventory: a.journal.inventory(err != nil), Events: a.journal.sortedEvents(), Outputs: outputs, Warnings: a.notes.warnings()}, err
}

// applier is the state of one Apply or Destroy.
type applier struct {
	*work
	journal     *journal
	waiter      *await.Waiter
	sideEffects sideEffects
	progress    releaseProgress
	// namespaces holds, by name, the function that creates a missing namespace once.
	namespaces sync.Map
}

func (a *applier) applyAll(ctx context.Context) (map[string]string, error) {
	for _, phase := range []func(context.Context) error{a.startRelease, a.applyWaves, a.finishRelease} {
		if err := phase(ctx); err != nil {
			return nil, err
		}
	}
	outputs, err := a.awaitOutputs(ctx)
	if err != nil {
		return nil, err
	}
	return outputs, a.prune(ctx)
}

// applyWaves applies the waves in order, and each wave by rank, which is the order of kinds. Nothing is
// written to a wave until all lower waves are ready. The last wave is awaited only if the user asks.
func (a *applier) applyWaves(ctx context.Context) error {
	var notYetReady []*item
	waves := batch.GroupBy(a.items, func(it *item) int { return it.rank().Wave })
	for i, wave := range waves {
		toApply := batch.Filter(wave, a.needsRead)
		if len(toApply) == 0 {
			notYetReady = append(notYetReady, wave...)
			continue
		}
		if err := a.awaitReady(ctx, notYetReady); err != nil {
			return err
		}
		toApply, err := a.hooksBefore(ctx, toApply)
		if err != nil {
			return err
		}
		a.prepareWait(ctx, batch.Filter(toApply, a.isAwaited))
		for _, group := range batch.GroupBy(toApply, (*item).rank) {
			if err := a.applyRank(ctx, group); err != nil {
				return err
			}
		}
		notYetReady = wave
		if i < len(waves)-1 {
			if err := a.awaitReady(ctx, wave); err != nil {
				return err
			}
			notYetReady = nil
		}
	}
	return a.awaitReady(ctx, batch.Filter(notYetReady, func(it *item) bool { return a.profile.Wait || len(it.waitRule().Conditions) > 0 }))
}

// applyRank reads objects that do not depend on each other, and applies them in parallel.
func (a *applier) applyRank(ctx context.Context, items []*item) error {
	if err := a.scopeLate(ctx, items); err != nil {
		return err
	}
	reading, err := a.read(ctx, items)
	if err != nil {
		return err
	}
	err = batch.EachWithProgress(a.options.Progress, "Applying", items, func(it *item) error {
		if cause := reading.Unreadable[it.id.Key]; cause != nil {
			return a.applyUnreadable(ctx, it, cause)
		}
		live := reading.Found[it.id.Key]
		return it.describe(live, a.applyObject(ctx, it, live))
	})
	return errors.Join(err, a.restoreSideEffects(ctx))
}

// applyUnreadable skips an object whose conversion webhook is down, or waits for the webhook.
func (a *applier) applyUnreadable(ctx context.Context, it *item, cause error) error {
	facts := withLive(a.factsOf(it), nil)
	facts.Unreadable = true
	if decide.Object(facts).Action == decide.Skip {
		a.notes.add(noteUnreadable, it.describe(nil, cause).Error())
		return nil
	}
	lives, err := a.client.ReadAll(ctx, []manifest.ID{it.id})
	if err != nil {
		return err
	}
	return it.describe(lives[it.id.Key], a.applyObject(ctx, it, lives[it.id.Key]))
}

// applyObject brings one object to its manifest, and records the result. before is the object as it
// was read, or nil.
func (a *applier) applyObject(ctx context.Context, it *item, before *kube.Object) error {
	if it.isAbsent() && before == nil { // Its kind need not be served.
		a.journal.recordAbsent(it)
		return nil
	}
	r, err := a.client.AwaitResource(ctx, it.id)
	if err != nil {
		return err
	}
	target := a.targetOf(it, r, before)
	var step decide.Step
	var after *kube.Object
	err = a.retryExclusively(ctx, it.id, before, func(live *kube.Object) (err error) {
		if it.assumedAbsent && live != nil {
			before = live
		}
		step, after, err = a.decideAndWrite(ctx, it, target, live)
		return err
	}, a.patienceFor(it))
	switch {
	case err != nil:
		a.journal.recordUnconfirmed(it)
		return err
	case after == nil && it.isAbsent():
		a.journal.recordAbsent(it)
		return nil
	case after == nil: // It is a Job that has run and removed itself.
		return nil
	}
	if err := a.record(ctx, it, after); err != nil || step.Action == decide.Skip {
		return err
	}
	a.journal.report(it.id, verb(before, after))
	return a.awaitServed(ctx, it)
}

// retryExclusively calls try with the live object while no other profile of the run works on it. It starts
// over from a new read for as long as patience allows.
func (a *applier) retryExclusively(ctx context.Context, id manifest.ID, live *kube.Object, try func(live *kube.Object) error, patience kube.Patience) error {
	return a.client.RepeatOn(ctx, id, live, func(live *kube.Object) error {
		done, err := a.memory.TakeTurn(ctx, id.Key)
		if err != nil {
			return err
		}
		defer done()
		if a.memory.Written(id.Key) { // That may have happened since the read.
			if live, err = a.client.Get(ctx, id); err != nil {
				return err
			}
		}
		return try(live)
	}, patience)
}

// patienceFor retries a write when the object has changed under it, or the cluster was not ready for it.
func (a *applier) patienceFor(it *item) kube.Patience {
	return func(err error) time.Duration {
		switch {
		case kube.LacksDependency(err, it.id), kube.LacksNamespace(err, it.id), kube.IsPathNotFound(err) && !manifest.IsBuiltIn(it.id.Group):
			return kube.SettleTime
		case errors.Is(err, errAwaited), errors.Is(err, ssa.ErrDeleted), kube.IsNamespaceTerminating(err), kube.IsConflict(err), kube.IsGone(err, it.id), kube.IsConversionDown(err):
			return kube.UntilDeadline
		case a.memory.IsChanging(ruleBehind(it, err)):
			return 5 * time.Second // The server's caches follow a write a moment later.
		}
		return 0
	}
}

// awaitServed waits until the kind of a CRD that was just written can be used, so that whatever
// depends on this profile finds it.
func (a *applier) awaitServed(ctx context.Context, it *item) error {
	if !kinds.IsCRD(it.id) || !it.mayCreate() {
		return nil
	}
	id := kinds.DefinedBy(it.content)
	for _, id.Version = range kinds.ServedVersions(it.content) {
		_, err := a.client.AwaitResource(ctx, id)
		if kube.IsNotServed(err) {
			return fmt.Errorf("the cluster has not begun to serve %s; see the conditions in this CRD's status", id.GroupKind())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
