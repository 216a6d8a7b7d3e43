package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// releaseProgress is how far an apply has come with a chart's hooks.
type releaseProgress struct {
	preDone, postDone bool
}

// startRelease notes, before anything is written, what the next apply must know if this one is cut short.
func (a *applier) startRelease(ctx context.Context) error {
	switch r := a.release; {
	case r == nil:
	case r.operation == decide.Install && r.recorded:
		a.journal.release = nil
	case r.operation == decide.Upgrade && !r.recorded:
		return a.mark(ctx, decide.MarkUpgrading)
	}
	return nil
}

// hooksBefore runs the hooks that are due before some objects of one wave are written, and returns
// the objects that are still to be written. Hooks go around the waves that the chart's objects are in.
func (a *applier) hooksBefore(ctx context.Context, items []*item) ([]*item, error) {
	if a.release == nil {
		return items, nil
	}
	first, last := 0, 0
	if own := batch.Filter(a.release.items, func(it *item) bool { return !a.servesHooks(it) }); len(own) > 0 {
		first, last = own[0].rank().Wave, own[len(own)-1].rank().Wave
	}
	switch wave := items[0].rank().Wave; {
	case wave > last:
		return items, a.finishRelease(ctx)
	case wave < first || a.progress.preDone || len(a.release.pre) == 0:
		return items, nil
	}
	for _, group := range batch.GroupBy(batch.Filter(items, a.servesHooks), (*item).rank) {
		if err := a.applyRank(ctx, group); err != nil {
			return nil, err
		}
	}
	return batch.Filter(items, func(it *item) bool { return !a.servesHooks(it) }), a.runPreHooks(ctx)
}

// servesHooks reports whether an object is applied before the hooks of its wave, which may need it.
// These are the things that exist before Helm runs a hook: namespaces, the CRDs of crds/, and the
// configuration that users provide themselves.
func (a *applier) servesHooks(it *item) bool {
	if a.release.objects[it.object] {
		return kinds.IsNamespace(it.id) || kinds.IsCRD(it.id) && it.object.Directives.Policy == manifest.PolicyOrphan
	}
	return kinds.HoldsOthers(it.id) || it.id.GroupKind() == "Secret" || it.id.GroupKind() == "ConfigMap"
}

func (a *applier) runPreHooks(ctx context.Context) error {
	if a.progress.preDone {
		return nil
	}
	a.progress.preDone = true
	return a.runHooks(ctx, a.release.pre)
}

// finishRelease runs the hooks that have not run yet, and records that they have succeeded.
func (a *applier) finishRelease(ctx context.Context) error {
	r := a.release
	if r == nil {
		a.journal.release = nil
		return nil
	}
	if a.progress.postDone {
		return nil
	}
	a.progress.postDone = true
	if err := a.runPreHooks(ctx); err != nil {
		return err
	}
	if err := a.runHooks(ctx, r.post); err != nil {
		return err
	}
	if !r.recorded || r.operation != decide.NoOperation {
		if err := errors.Join(a.mark(ctx, decide.MarkInstalled), a.adoptWhatHooksLeft(ctx)); err != nil {
			return err
		}
	}
	a.journal.release = &r.entry
	return nil
}

// mark writes to the objects that stand for the release in the cluster.
func (a *applier) mark(ctx context.Context, mark decide.Mark) error {
	return batch.Each(a.release.marked, func(it *item) error {
		recordAgain := false
		err := a.editMetadata(ctx, it.id, func(live *kube.Object) map[string]any {
			if ssa.Annotation(live, manifest.AnnotationRelease) == string(mark) {
				return nil
			}
			// This write can change the object's fingerprint. If something else has done so already, such as
			// a hook, the old one stays in the inventory, so that the next plan finds the drift.
			recordAgain = mark == decide.MarkInstalled && ssa.Fingerprint(live) == a.journal.fingerprint(it.id)
			return map[string]any{"annotations": map[string]any{manifest.AnnotationRelease: string(mark)}}
		})
		if err != nil || !recordAgain {
			return err
		}
		live, err := a.client.Get(ctx, it.id)
		if live == nil {
			return it.describe(nil, err)
		}
		return a.record(ctx, it, live)
	})
}

// runHooks runs the hooks of one event one after another, and stops at the first that fails. As in
// Helm, those that have succeeded are deleted only at the end, since a later one may need them.
func (a *applier) runHooks(ctx context.Context, hooks []*item) error {
	var failure error
	var toDelete []*item
	for i, it := range hooks {
		if a.options.Progress != nil {
			a.options.Progress("Running hooks", i, len(hooks))
		}
		written, err := a.writeHook(ctx, it)
		failure = it.describe(nil, err)
		if written && failure == nil {
			failure = a.awaitHook(ctx, it)
		}
		if written && (failure == nil && it.hook.DeleteOnSuccess || failure != nil && it.hook.DeleteOnFailure) {
			toDelete = append(toDelete, it)
		}
		if failure != nil {
			break
		}
	}
	// After a timeout or an interrupt, the hook may still be at work.
	if ctx.Err() != nil || a.options.NoDeletes {
		return failure
	}
	for _, it := range slices.Backward(toDelete) {
		if err := a.deleteHook(ctx, it); err != nil {
			return errors.Join(failure, it.describe(nil, err))
		}
	}
	return failure
}

// writeHook writes a hook as any other object is written.
func (a *applier) writeHook(ctx context.Context, it *item) (written bool, err error) {
	if err := a.scopeLate(ctx, []*item{it}); err != nil {
		return false, err
	}
	r, err := a.client.AwaitResource(ctx, it.id)
	if err != nil {
		return false, err
	}
	before, err := a.client.Get(ctx, it.id)
	if err != nil {
		return false, err
	}
	a.prepareWait(ctx, []*item{it})
	var step decide.Step
	var after *kube.Object
	err = a.retryExclusively(ctx, it.id, before, func(live *kube.Object) (err error) {
		step, after, err = a.decideAndWrite(ctx, it, a.targetOf(it, r, live), live)
		return err
	}, a.patienceFor(it))
	switch {
	case step.Action == decide.Skip:
		return false, err
	case step.Action == decide.Refuse:
		return false, errors.New(step.Reason)
	case err != nil:
		a.journal.recordUnconfirmed(it)
		return false, err
	}
	a.journal.report(it.id, verb(before, after)+" as a "+string(it.hook.event)+" hook")
	return true, errors.Join(a.record(ctx, it, after), a.awaitServed(ctx, it))
}

func (a *applier) awaitHook(ctx context.Context, it *item) error {
	// Unlike an ordinary Job, a hook does not need the inventory to know that it must run again.
	defer delete(a.journal.running, it)
	err := a.awaitReady(ctx, []*item{it})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s: %w", it.name(), err)
	}
	return err
}

// deleteHook carries out a delete policy, unless the object is no longer the one that has run.
func (a *applier) deleteHook(ctx context.Context, it *item) error {
	if a.byKey[it.id.Key] != nil {
		return nil
	}
	lingering := map[manifest.ID]*kube.Object{}
	// The run has written the object, so retryExclusively reads it.
	err := a.retryExclusively(ctx, it.id, nil, func(live *kube.Object) error {
		if live == nil || string(live.GetUID()) != it.uid {
			return nil
		}
		lingers, _, err := a.delete(ctx, it.id, live, "", metav1.DeletePropagationBackground)
		if lingers {
			lingering[it.id] = live
		}
		return err
	}, kube.OnConflict)
	if err := errors.Join(err, a.client.AwaitGone(ctx, lingering)); err != nil {
		return err
	}
	a.journal.drop(it.id)
	return nil
}
