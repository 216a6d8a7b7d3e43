package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/run"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// preview is the plan of one object that has been read.
type preview struct {
	*planner
	it    *item
	facts decide.Facts
	// found is the object as the run first found it, and live is the object now. Either may be nil.
	found, live *kube.Object
	// target is for dry-runs. It is nil where the server cannot be asked.
	target *kube.Target
}

// planObject shows the step for one object, and has the server check it.
func (p *planner) planObject(ctx context.Context, it *item, live *kube.Object) error {
	v := preview{planner: p, it: it, found: p.memory.AsFound(it.id.Key, live), live: live}
	v.facts = withLive(p.factsOf(it), v.found)
	if v.found != nil {
		it.uid = string(v.found.GetUID())
	}
	if err := errors.Join(v.findTarget(ctx), v.checkHolder()); err != nil {
		return err
	}
	v.noteManualEdits()
	v.noteIfStale()
	v.noteIfNotReady()
	step, err := p.stepFor(ctx, it, v.facts, v.found)
	switch {
	case err != nil:
		return err
	case step.Needs == decide.NeedsServer:
		return v.planUpdate(ctx, p.desired(it, step.Claims))
	case step.Action == decide.Refuse:
		return errors.New(step.Reason)
	case step.Action == decide.Create, step.Action == decide.Rerun:
		// A create is shown as the manifest has it. The server's answer holds values that it allocates
		// anew each time, and may not be available at all.
		p.record(it, changeOf(it, step, ssa.Diff{After: it.content}))
		if kinds.ComesWithNamespace(it.id.Key) && !p.declaresNamespace(it.id.Namespace) {
			p.setProvisional(it, "Kubernetes makes this object as soon as its namespace exists")
		}
		return v.checkCreate(ctx, p.desired(it, step.Claims))
	case step.ComesFromMode():
		return v.planByMode(ctx, step)
	}
	return nil // Neither Skip nor Share changes anything that a plan shows.
}

func (v *preview) findTarget(ctx context.Context) error {
	if v.it.isAbsent() && v.found == nil {
		return nil // Its kind need not be served.
	}
	id := v.it.id
	r, err := v.client.Resource(ctx, id)
	switch {
	case kube.IsNotServed(err) && slices.Contains(kinds.ServedVersions(v.crds[id.GroupKind()]), id.Version):
		v.notes.add(noteUnchecked, "objects of kind "+id.GroupKind()+", whose CRD comes with this apply")
	case kube.IsNotServed(err) && !manifest.IsBuiltIn(id.Group):
		v.setProvisional(v.it, err.Error()+", unless this apply brings it")
	case err != nil:
		return err
	case !v.options.NoDryRun:
		v.target = new(v.targetOf(v.it, r, v.live))
		v.target.DryRun = true
	}
	return nil
}

func (v *preview) checkCreate(ctx context.Context, desired ssa.Desired) error {
	if v.target == nil {
		return nil
	}
	err := desired.CheckCreate(ctx, *v.target)
	if v.live != nil && kube.IsInvalid(err) {
		// The server took that for an update of the object that is to make way.
		err = desired.CheckRecreate(ctx, *v.target, v.live)
	}
	if err != nil {
		_, err = v.putOff(err)
	}
	return err
}

// planUpdate compares an object that exists, and then asks for its step again.
func (v *preview) planUpdate(ctx context.Context, desired ssa.Desired) error {
	c := desired.Compare(v.found)
	local := sync.OnceValue(func() ssa.Diff { return c.Diff(c.Locally()) })
	var sides ssa.Diff
	var immutable error
	v.facts.Comparison = decide.Updatable
	switch {
	case v.live == nil || v.live.GetUID() != v.found.GetUID():
		// Another profile has deleted the object since the first plan, which this one must repeat.
		if err := v.checkCreate(ctx, desired); err != nil {
			return err
		}
		sides = local()
		if v.options.NoDryRun {
			v.facts.Comparison = decide.Unchecked
		}
	case v.target == nil:
		sides, v.facts.Comparison = local(), decide.Unchecked
	default:
		predicted, err := v.askServer(ctx, c)
		if err == nil {
			sides = c.Diff(predicted)
			break
		}
		sides, v.facts.Comparison = local(), decide.Unchecked
		sameInSecondPlan, err := v.putOff(err)
		if refusal, ok := errors.AsType[*ssa.ImmutableError](err); ok {
			immutable, v.facts.Comparison = refusal.Cause, decide.Immutable
		} else if err != nil {
			return err
		} else if !sameInSecondPlan && (!sides.IsEmpty() || v.facts.Changed()) {
			v.setProvisional(v.it, "the server cannot show its diff yet")
		}
	}

	step := decide.Object(v.facts)
	if step.Action == decide.Refuse {
		return kube.WithRemedy(immutable, "%s", step.Reason)
	}
	sides, err := v.withEndOfPatch(sides)
	if err != nil {
		return err
	}
	if !sides.IsEmpty() || immutable != nil {
		change := changeOf(v.it, step, sides)
		change.drift = !v.facts.Changed() && !v.it.hashIsPartial()
		change.withoutDrift = c.WithoutDrift(sides)
		v.record(v.it, change)
	}
	v.noteClaims(!sides.IsEmpty())
	switch {
	case v.changedByOthers(kinds.DefaultsRule(v.it.id)):
		v.setProvisional(v.it, "another profile changes the defaults in its CRD")
	case v.target != nil && v.changedByOthers(kinds.MutationRule(v.target.Resource.Resource), kinds.MutationRule("*")):
		v.setProvisional(v.it, "another profile changes a webhook that may rewrite it")
	case v.it.recorded == nil && v.facts.Live.Claims.Holder != "" && !v.options.NoDryRun && (step.Action == decide.Recreate || !sides.Equal(local())):
		// The second plan would then have only the local comparison.
		v.setProvisional(v.it, "another profile has it, and may delete it first")
	}
	return nil
}

// askServer waits for a webhook once the run has written, since the run may have restarted that very
// webhook. This plan is then the second one, and must come out as the first did.
func (v *preview) askServer(ctx context.Context, c ssa.Comparison) (predicted ssa.Prediction, err error) {
	err = kube.Repeat(ctx, func() error {
		predicted, err = c.OnServer(ctx, *v.target)
		return err
	}, func(err error) time.Duration {
		if kube.IsWebhookDown(err) && v.memory.Phase() == run.Applying {
			return v.profile.StartTimeout
		}
		if kube.IsConflict(err) {
			return time.Second // An older server does not retry a Service that is written at the same moment.
		}
		return 0
	})
	return predicted, err
}

// putOff turns the failure of a dry-run into a warning if something that is yet to be applied could
// cure it. Otherwise it returns the error. sameInSecondPlan says that this very profile brings the
// cure, so that the second plan will fail in the same way.
func (v *preview) putOff(err error) (sameInSecondPlan bool, _ error) {
	id := v.it.id
	switch {
	case kube.LacksNamespace(err, id), kube.IsNamespaceTerminating(err):
		line := fmt.Sprintf("objects in namespace %s, which does not exist yet", id.Namespace)
		if !v.mayCreateNamespace(id.Namespace) {
			line += "; auto_create_namespaces is false, so the apply fails unless something else creates it"
		}
		v.notes.add(noteUnchecked, line)
		return false, nil
	case kube.LacksDependency(err, id), kube.IsWebhookDown(err):
		v.notes.add(noteUnchecked, v.it.describe(v.live, err).Error())
		return false, nil
	case kube.IsAllocated(err) && len(v.removed) > 0:
		return false, kube.WithRemedy(err, "if an object that leaves the profile holds it, remove that in an apply of its own, since pruning comes last")
	case kube.LacksRight(err):
		return false, kube.WithRemedy(err, "a dry-run needs the right to write; to plan with the right to get alone, set server_dry_run = false")
	}
	rule := ruleBehind(v.it, err)
	if !v.memory.IsChanging(rule) {
		return false, err
	}
	v.notes.add(noteUnchecked, fmt.Sprintf("%s; this apply changes %s", v.it.describe(v.live, err), rule))
	return v.changesItself(rule), nil
}

// changedByOthers reports whether another profile changes one of some rules between this profile's two
// plans. Only the first plan asks, since the second may have heard of more.
func (p *planner) changedByOthers(rules ...kinds.Rule) bool {
	return p.memory.Phase() == run.FirstPlan && slices.ContainsFunc(rules, func(rule kinds.Rule) bool {
		return p.memory.IsChanging(rule) && !p.changesItself(rule)
	})
}
