package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/partial"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/run"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/summary"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

const (
	noteReleased  = "Giving up objects, which this profile then no longer deletes"
	noteNotServed = "Objects count as absent because the cluster does not serve their kind"
)

// planByMode shows the steps that only a mode, or adopt = false, leads to.
func (v *preview) planByMode(ctx context.Context, step decide.Step) error {
	if step.Releases {
		v.notes.add(noteReleased, v.it.id.Ref())
	}
	switch step.Action {
	case decide.Reject:
		return errors.New(step.Reason)
	case decide.Delete:
		v.record(v.it, changeOf(v.it, step, ssa.Diff{}))
	case decide.Await:
		v.record(v.it, changeOf(v.it, step, ssa.Diff{After: v.it.content}))
		v.setProvisional(v.it, "it does not exist yet, and a patch never creates its object, so check the name and the namespace; the apply waits for it until the timeout")
	case decide.Patch:
		return v.planPatch(ctx, step)
	}
	return nil
}

func (v *preview) planPatch(ctx context.Context, step decide.Step) error {
	patch := v.patchOf(v.it, step)
	edit, err := v.predictPatch(ctx, patch, v.target, v.found, v.live)
	if err != nil {
		if _, err := v.putOff(err); err != nil {
			return err
		}
		v.setProvisional(v.it, "the server cannot show its diff yet")
	}
	v.notePatch(v.it.id, edit)
	if edit.Writes() {
		v.setPending()
	}
	if sides := sidesOf(edit, ssa.Diff{}); !sides.IsEmpty() {
		change := changeOf(v.it, decide.Step{Action: decide.Patch}, sides)
		change.drift = !v.facts.Changed() && !v.it.hashIsPartial()
		v.record(v.it, change)
	}
	return nil
}

// predictPatch works locally if target is nil, or if another profile has deleted the object since the
// first plan. With an error of the server, it returns the local edit.
func (p *planner) predictPatch(ctx context.Context, patch partial.Patch, target *kube.Target, found, live *kube.Object) (edit partial.Edit, err error) {
	if target == nil || live == nil || live.GetUID() != found.GetUID() {
		return patch.Edit(found.Object, nil)
	}
	err = kube.Repeat(ctx, func() error {
		edit, err = patch.Predict(ctx, *target, found, live)
		return err
	}, func(err error) time.Duration {
		if kube.IsWebhookDown(err) && p.memory.Phase() == run.Applying {
			return p.profile.StartTimeout
		}
		return 0
	})
	return edit, err
}

func sidesOf(edit partial.Edit, sides ssa.Diff) ssa.Diff {
	sides.Before, sides.After = edit.Sides(sides.Before, sides.After)
	return sides
}

// withEndOfPatch adds what endPatch will undo to the diff of an object that the profile adopts.
func (v *preview) withEndOfPatch(sides ssa.Diff) (ssa.Diff, error) {
	if !v.it.wasPatched {
		return sides, nil
	}
	edit, err := v.patchOf(v.it, decide.Step{}).Edit(v.found.Object, nil)
	if err != nil {
		return sides, err
	}
	v.notePatch(v.it.id, edit)
	return sidesOf(edit, sides), nil
}

// planUndoing returns the change for a patch that has left the profile, or the zero Change if there is
// nothing to undo.
func (p *planner) planUndoing(ctx context.Context, facts decide.Facts) (Change, error) {
	id := facts.ID
	change := Change{ID: id, Action: Update, reason: decide.Object(facts).Reason}
	if p.profile.NoDiff || facts.Recorded.Forbidden {
		return change, nil
	}
	live, err := p.client.Get(ctx, id)
	found := p.memory.AsFound(id.Key, live)
	step := decide.Object(withLive(facts, found))
	if err != nil || step.Action != decide.Patch {
		return Change{}, kube.About(id.Ref(), false, err)
	}
	var target *kube.Target
	if t, err := p.client.TargetOf(ctx, id); err == nil && !p.options.NoDryRun {
		target = &t
	}
	edit, err := p.predictPatch(ctx, p.undoing(step), target, found, live)
	if err != nil {
		return Change{}, kube.About(id.Ref(), isMasked(found), cannotUndo(err))
	}
	p.notePatch(id, edit)
	sides := sidesOf(edit, ssa.Diff{})
	if sides.IsEmpty() {
		return Change{}, nil
	}
	change.before, change.after = sides.Before, sides.After
	change.reason += "; " + summary.Update{Before: sides.Before, After: sides.After}.String()
	return change, nil
}

// contentsOf says why a Namespace or a CRD that should be absent must stay, or returns "".
func (w *work) contentsOf(ctx context.Context, it *item, live *kube.Object) string {
	surveyor := &applier{work: w, journal: newJournal(Inventory{})}
	return surveyor.reasonInUse(ctx, it.id, live, it.object.Directives.Policy)
}

// scopeAsWritten is for a kind that the cluster does not serve. Nothing of that kind exists, so an
// apply need not wait for it only to find an object absent.
func (w *work) scopeAsWritten(items []*item) {
	hashes := sync.OnceValue(w.inventory.Hashes)
	for _, it := range batch.Filter(items, (*item).isAbsent) {
		it.scope(it.id.Namespace != "", "")
		if _, known := hashes()[it.id.String()]; !known {
			w.notes.add(noteNotServed, it.name())
		}
	}
}

// assumedByMode is assumedStep's guess at an object with a mode. It takes one that should be absent
// to exist, since an apply deletes only what a plan has announced.
func assumedByMode(facts decide.Facts) decide.Facts {
	if mode := facts.Wanted.Mode; mode == manifest.ModeAbsent || mode == manifest.ModePatch || facts.WasPatched {
		facts.Live, facts.InUse = &decide.Live{Claims: decide.Claims{Holder: facts.Profile.ID}}, new("")
	}
	return facts
}
