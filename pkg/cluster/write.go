package cluster

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// carryOut carries out the step of a declared object. It returns the object's metadata afterwards, or
// nil if there is no object.
func (a *applier) carryOut(ctx context.Context, s *subject, step decide.Step) (*kube.Object, error) {
	if step.Action == decide.Skip {
		return s.live, nil
	}
	resource, err := a.client.AwaitResource(ctx, s.it.id)
	if err != nil {
		return nil, err
	}
	w := writer{applier: a, subject: s, step: step, target: a.targetOf(s.it, resource, s.live)}
	switch step.Action {
	case decide.Create, decide.Update, decide.Adopt, decide.Recreate, decide.Rerun:
		return w.writeManifest(ctx)
	case decide.Share:
		return a.writeClaims(ctx, s.it.id, s.live, step.Claims)
	case decide.Patch:
		return a.patch(ctx, a.patchOf(s.it, step), w.target, s.live)
	case decide.Await:
		return nil, errAwaited
	case decide.Delete:
		return w.deleteAbsent(ctx)
	case decide.Refuse:
		return nil, s.refusal(step.Reason)
	}
	return nil, fmt.Errorf("%q is not a step for a declared object", step.Action)
}

// writer carries out one step.
type writer struct {
	*applier
	*subject
	step   decide.Step
	target kube.Target
}

// writeManifest carries out the steps that send the whole manifest.
func (w writer) writeManifest(ctx context.Context) (after *kube.Object, err error) {
	if w.terminating != nil {
		if err := w.client.AwaitGone(ctx, map[manifest.ID]*kube.Object{w.it.id: w.terminating}); err != nil {
			return nil, err
		}
	}
	w.beforeWrite()
	defer w.memory.ProtectContainers(w.it.id.Key)()
	switch w.step.Action {
	case decide.Update, decide.Adopt:
		after, err = w.comparison().Update(ctx, w.target)
	case decide.Create:
		after, err = w.create(ctx)
	case decide.Recreate:
		after, err = w.recreate(ctx)
	case decide.Rerun:
		after, err = w.rerun(ctx)
	}
	if err != nil {
		return nil, err
	}
	return w.afterWrite(ctx, after)
}

// beforeWrite notes how the object was. Other profiles' plans need that, and so does an apply that fails.
func (w writer) beforeWrite() {
	w.memory.BeforeWrite(w.it.id.Key, w.live)
	if w.live == nil && kinds.IsCRD(w.it.id) {
		w.memory.BeforeNewKind(kinds.DefinedBy(w.it.content))
	}
	if earlier := claimsOf(w.live); w.it.recorded == nil && earlier.Holder != "" && earlier.Holder != w.step.Claims.Holder {
		w.journal.recordTaken(w.it.id, earlier)
	}
}

// afterWrite does what a few objects need besides their manifest.
func (w writer) afterWrite(ctx context.Context, after *kube.Object) (*kube.Object, error) {
	// If this has changed a CRD or a quota, the server may judge other objects by the old one for a moment.
	if w.live == nil || after.GetGeneration() == 0 || after.GetGeneration() != w.live.GetGeneration() {
		w.memory.RecordChanged(kinds.RulesChanged(w.it.id, w.it.content, nil, nil)...)
	}
	after, err := w.writeSharedWith(ctx, after)
	if err == nil && w.it.wasPatched {
		return w.endPatch(ctx)
	}
	return after, err
}

// create does not look for the namespace first. That saves requests, and a user whose namespaces
// exist needs no right to read them.
func (w writer) create(ctx context.Context) (*kube.Object, error) {
	created, err := w.desired.Create(ctx, w.target)
	if !kube.LacksNamespace(err, w.it.id) {
		return created, err
	}
	if err := w.createNamespace(ctx, w.it.id.Namespace); err != nil {
		return nil, err
	}
	return w.desired.Create(ctx, w.target)
}

func (w writer) recreate(ctx context.Context) (*kube.Object, error) {
	reasonKept, err := w.deleteAndWait(ctx, w.it, w.live, kinds.RecreationPolicy(w.live))
	if err != nil {
		return nil, err
	}
	if reasonKept != "" {
		return nil, w.refusal("it was not recreated, since " + reasonKept)
	}
	created, err := w.desired.Replace(ctx, w.target, w.live, w.patienceFor(w.it))
	if err != nil {
		// Only the text is passed on: if the error were retried, the object would be deleted again.
		return nil, errors.New(kube.Explain(err, w.it.isMasked(w.live)))
	}
	return created, nil
}

// rerun starts a Job that removes itself, whose earlier run may still be there.
func (w writer) rerun(ctx context.Context) (*kube.Object, error) {
	switch {
	case w.live == nil:
		return w.create(ctx)
	case w.facts.Live.Hash == w.it.hash: // An earlier attempt has started it.
		return w.comparison().Update(ctx, w.target)
	}
	if err := w.desired.CheckRecreate(ctx, w.target, w.live); err != nil {
		return nil, err
	}
	return w.recreate(ctx)
}

// deleteAbsent deletes an object whose mode is absent. It returns the object if that has to stay.
func (w writer) deleteAbsent(ctx context.Context) (*kube.Object, error) {
	reasonKept, err := w.deleteAndWait(ctx, w.it, w.live, metav1.DeletePropagationBackground)
	if reasonKept != "" {
		w.notes.add(noteSpared, w.it.id.Ref()+": "+reasonKept)
		return w.live, err
	}
	return nil, err
}

// targetOf returns where to send an object. The server's warnings become the profile's.
func (w *work) targetOf(it *item, r kube.Resource, live *kube.Object) kube.Target {
	return kube.Target{Client: w.client, Resource: r, ID: it.id, Warn: func(text string) {
		if it.isMasked(live) {
			text = "a warning" + kube.Withheld
		}
		w.notes.add(noteServer, it.name()+": "+text)
	}}
}
