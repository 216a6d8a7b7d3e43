package cluster

import (
	"context"
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/await"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/waitfor"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

func (w *work) newWaiter() *await.Waiter {
	items := w.items
	if w.release != nil {
		items = slices.Concat(items, w.release.hooks)
	}
	manifests := make([]map[string]any, len(items))
	for i, it := range items {
		manifests[i] = it.content
	}
	return await.New(w.client, manifests, w.options.Progress)
}

func (it *item) waitRule() waitfor.Rule {
	text := it.object.Directives.WaitFor
	if text == "" && it.hook != nil {
		text = hookWaitFor(it.id)
	}
	rule, _ := waitfor.ParseRule(text) // manifest.Parse has checked it, unless there is none.
	rule.Never = rule.Never || it.object.Directives.Mode == manifest.ModeAbsent
	return rule
}

// isAwaited reports whether an apply ends only when the object is ready.
func (w *work) isAwaited(it *item) bool {
	rule := it.waitRule()
	return !rule.Never && (len(rule.Conditions) > 0 || w.profile.Wait || it.rank().Wave < w.items[len(w.items)-1].rank().Wave)
}

func (a *applier) toAwait(items []*item) []*await.Object {
	objects := make([]*await.Object, len(items))
	for i, it := range items {
		objects[i] = &await.Object{ID: it.id, Name: it.name(), Manifest: it.content, Conditions: it.waitRule().Conditions, Live: a.journal.running[it]}
	}
	return objects
}

// prepareWait comes before the items are written, so that no Job among them can end unseen.
func (a *applier) prepareWait(ctx context.Context, items []*item) {
	a.waiter.FollowJobs(ctx, a.toAwait(items))
}

// awaitReady waits until objects are ready, and fails as soon as one of them never will be.
func (a *applier) awaitReady(ctx context.Context, items []*item) error {
	items = batch.Filter(items, func(it *item) bool { return !it.waitRule().Never })
	objects := a.toAwait(items)
	err := a.waiter.Wait(ctx, objects)
	for i, it := range items {
		if objects[i].Ready {
			delete(a.journal.running, it)
		} else if it.removesItself() && objects[i].Live != nil {
			a.journal.running[it] = objects[i].Live
		}
	}
	return err
}

// markRunningJobsUnfinished is for an apply that has failed. A Job that it was to wait for, and has not seen
// complete, must not count as done once it has removed itself.
func (a *applier) markRunningJobsUnfinished() {
	for it := range a.journal.running {
		if a.isAwaited(it) {
			e := a.journal.entries[it.id.Key]
			e.RanIn = ""
			a.journal.entries[it.id.Key] = e
		}
	}
}
