package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// decideAndWrite asks for the step of a declared object and carries it out. It returns the step, and
// the object's metadata afterwards, which is nil if there is no object.
func (a *applier) decideAndWrite(ctx context.Context, it *item, target kube.Target, live *kube.Object) (decide.Step, *kube.Object, error) {
	// The server accepts a write to an object that is being deleted, and the object still goes. So such
	// an object counts as missing, and is created once it has gone.
	var terminating *kube.Object
	if kube.IsTerminating(live) {
		terminating, live = live, nil
	}
	facts := withLive(a.factsOf(it), live)
	facts.Wanted.PlannedInPlace = a.memory.PlannedInPlace(it.id.Key)
	step, err := a.stepFor(ctx, it, facts, live)
	if err != nil || step.Action == decide.Skip {
		return step, live, err
	}
	if step.ComesFromMode() {
		after, err := a.writeByMode(ctx, it, step, target, live)
		return step, after, err
	}
	if terminating != nil {
		if err := a.client.AwaitGone(ctx, map[manifest.ID]*kube.Object{it.id: terminating}); err != nil {
			return step, nil, err
		}
	}

	// The decision wants to know whether the server can update the object. A dry-run would double the
	// requests, so this assumes that it can. If it turns out that it cannot, that is a new fact.
	if step.Needs == decide.NeedsServer {
		facts.Comparison = decide.Updatable
		step = decide.Object(facts)
	}
	after, err := a.write(ctx, it, step, target, live)
	if immutable, ok := errors.AsType[*ssa.ImmutableError](err); ok {
		facts.Comparison = decide.Immutable
		step = decide.Object(facts)
		after, err = a.write(ctx, it, step, target, live)
		if reason, refused := errors.AsType[notRecreatedError](err); refused {
			err = kube.WithRemedy(immutable.Cause, "%s", reason)
		}
	}
	if err == nil && it.wasPatched {
		after, err = a.endPatch(ctx, it, target)
	}
	return step, after, err
}

// notRecreatedError says why an object that cannot be updated was not recreated either.
type notRecreatedError string

func (e notRecreatedError) Error() string { return string(e) }

// write carries out a step, and returns the object's metadata.
func (a *applier) write(ctx context.Context, it *item, step decide.Step, target kube.Target, live *kube.Object) (after *kube.Object, err error) {
	a.beforeWrite(it, step, live)
	defer a.memory.ProtectContainers(it.id.Key)()
	desired := a.desired(it, step.Claims)
	switch step.Action {
	case decide.Create:
		after, err = a.create(ctx, desired, target)
	case decide.Update, decide.Adopt:
		after, err = desired.Update(ctx, target, live)
	case decide.Recreate:
		after, err = a.recreate(ctx, it, desired, target, live)
	case decide.Rerun:
		after, err = a.rerun(ctx, it, desired, target, live)
	case decide.Share:
		return ssa.SetMetadata(ctx, target, live, claimsPatch(step.Claims))
	case decide.Refuse:
		err = notRecreatedError(step.Reason)
	default:
		err = fmt.Errorf("the step %q is not one that writes an object", step.Action)
	}
	if err != nil {
		return nil, err
	}
	// If this has changed a CRD or a quota, the server may judge other objects by the old one for a moment.
	if live == nil || after.GetGeneration() == 0 || after.GetGeneration() != live.GetGeneration() {
		a.memory.RecordChanged(kinds.RulesChanged(it.id, it.content, nil, nil)...)
	}
	return a.completeClaims(ctx, target, live, after, step.Claims)
}

// beforeWrite notes how the object was, for the run's later plans and for an apply that fails.
func (a *applier) beforeWrite(it *item, step decide.Step, live *kube.Object) {
	a.memory.BeforeWrite(it.id.Key, live)
	if live == nil && kinds.IsCRD(it.id) {
		a.memory.BeforeNewKind(kinds.DefinedBy(it.content))
	}
	if earlier := claimsOf(live); it.recorded == nil && earlier.Holder != "" && earlier.Holder != step.Claims.Holder {
		a.journal.recordTaken(it.id, earlier)
	}
}

// create does not look for the namespace first. That saves requests, and a user whose namespaces
// exist needs no right to read them.
func (a *applier) create(ctx context.Context, desired ssa.Desired, target kube.Target) (*kube.Object, error) {
	created, err := desired.Create(ctx, target)
	if !kube.LacksNamespace(err, desired.ID) {
		return created, err
	}
	if err := a.createNamespace(ctx, desired.ID.Namespace); err != nil {
		return nil, err
	}
	return desired.Create(ctx, target)
}

// rerun starts a Job that removes itself, whose earlier run may still be there.
func (a *applier) rerun(ctx context.Context, it *item, desired ssa.Desired, target kube.Target, live *kube.Object) (*kube.Object, error) {
	switch {
	case live == nil:
		return a.create(ctx, desired, target)
	case ssa.Annotation(live, manifest.AnnotationHash) == it.hash: // An earlier attempt has started it.
		return desired.Update(ctx, target, live)
	}
	if err := desired.CheckRecreate(ctx, target, live); err != nil {
		return nil, err
	}
	return a.recreate(ctx, it, desired, target, live)
}

func (a *applier) recreate(ctx context.Context, it *item, desired ssa.Desired, target kube.Target, live *kube.Object) (*kube.Object, error) {
	lingers, reasonKept, err := a.delete(ctx, it.id, live, it.object.Directives.Policy, kinds.RecreationPolicy(live))
	if reasonKept != "" {
		return nil, notRecreatedError("it was not recreated, since " + reasonKept)
	}
	if err == nil && lingers {
		err = a.client.AwaitGone(ctx, map[manifest.ID]*kube.Object{it.id: live})
	}
	if err != nil {
		return nil, err
	}
	created, err := desired.Replace(ctx, target, live, a.patienceFor(it))
	if err != nil {
		// Only the text is passed on: if the error were retried, the object would be deleted again.
		return nil, errors.New(kube.Explain(err, it.isMasked(live)))
	}
	return created, nil
}
