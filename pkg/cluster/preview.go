package cluster

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// preview plans one object, which is now live, or nil.
func (p *planner) preview(ctx context.Context, it *item, live *object) error {
	found := p.cluster.run.asFound(it.id.Key, live)
	it.holder = p.holdersIntent(it, found)
	w, err := p.dryRunner(ctx, it, live)
	if err != nil {
		return err
	}
	if it.runsAgain() {
		if found != nil && p.cluster.options.NoDeletes {
			return p.mayRecreate(it, errors.New("the manifest has changed, and the earlier Job is still there"))
		}
		p.record(it, Change{ID: it.id, Action: Recreate, after: it.content, reason: "runs again"})
		return p.checkCreate(ctx, it, w, live)
	}
	if found != nil && it.isUnderway() {
		return nil
	} else if found != nil {
		return p.previewUpdate(ctx, it, w, found, live)
	}

	if done, err := p.hasRun(ctx, it); done || err != nil {
		return err
	}
	// A create is shown as the manifest has it. The server's answer holds values that it allocates
	// anew each time, and may not be available at all.
	change := Change{ID: it.id, Action: Create, after: it.content}
	if !it.isChanged() {
		change.reason = "it is missing from the cluster"
	}
	p.record(it, change)
	if isNamespaceFixture(it.id.Key) && !p.declaresNamespace(it.id.Namespace) {
		p.setProvisional(it, "Kubernetes makes this object as soon as its namespace exists")
	}
	return p.checkCreate(ctx, it, w, live)
}

// dryRunner returns nil where the server cannot be asked.
func (p *planner) dryRunner(ctx context.Context, it *item, live *object) (*writer, error) {
	r, err := p.cluster.resource(ctx, it.id)
	switch {
	case isNotServed(err) && p.defines(it.id):
		p.notes.add(noteUnchecked, "objects of kind "+it.id.GroupKind()+", whose CRD comes with this apply")
		return nil, nil
	case isNotServed(err) && !manifest.IsBuiltIn(it.id.Group):
		p.setProvisional(it, err.Error()+", unless this apply brings it")
		return nil, nil
	case err != nil || p.cluster.options.NoDryRun:
		return nil, err
	}
	w := p.writerFor(it, r, live)
	w.dryRun = true
	return &w, nil
}

func (p *planner) checkCreate(ctx context.Context, it *item, w *writer, live *object) error {
	if w == nil {
		return nil
	}
	_, err := w.apply(ctx, it.desired(nil, p.inventory.profile))
	if live != nil && isInvalid(err) {
		// That was an update of the object that is to make way.
		err = checkCreatable(ctx, *w, it.desired(nil, ""), live)
	}
	_, err = p.excuse(it, live, err)
	return err
}

func (p *planner) previewUpdate(ctx context.Context, it *item, w *writer, found, live *object) error {
	it.uid = string(found.GetUID())
	if p.isIntact(it, found) {
		return nil
	}
	c := p.compare(it, found)
	p.noteAdoption(it, found)
	// local is all that can be said once the object has gone, as the second plan may find it.
	local := func() Change {
		change := c.change(c.locally())
		if p.cluster.options.NoDryRun {
			return p.unchecked(it, change)
		}
		return change
	}
	if live == nil || live.GetUID() != found.GetUID() {
		p.record(it, local())
		return p.checkCreate(ctx, it, w, live)
	}

	change, err := p.predictChange(ctx, c, w, live)
	if err != nil {
		return err
	}
	p.record(it, change)
	switch {
	case p.changedByOthers(defaultsGate(it.id)):
		p.setProvisional(it, "another profile changes the defaults in its CRD")
	case w != nil && p.changedByOthers(mutationGate(w.resource.Resource), mutationGate("*")):
		p.setProvisional(it, "another profile changes a webhook that may rewrite it")
	case it.prior == nil && stampOf(found) != "" && !reflect.DeepEqual(change, local()):
		p.setProvisional(it, "another profile has it, and may delete it first")
	}
	return nil
}

// predictChange asks the server, if there is a writer for that and it can answer yet.
func (p *planner) predictChange(ctx context.Context, c comparison, w *writer, live *object) (Change, error) {
	it := c.item
	if w == nil {
		return p.unchecked(it, c.change(c.locally())), nil
	}
	predicted, err := p.askServer(ctx, c, *w)
	if err == nil {
		return c.change(predicted), nil
	}
	settled, refusal := p.excuse(it, live, err)
	change := c.change(c.locally())
	if immutable, ok := errors.AsType[*immutableError](refusal); ok {
		change.Action, it.uid = Recreate, ""
		return change, p.mayRecreate(it, immutable.cause)
	}
	if refusal == nil && !settled && (change.Action != "" || it.isChanged()) {
		p.setProvisional(it, "the server cannot show its diff yet")
	}
	return p.unchecked(it, change), refusal
}

// askServer waits for a webhook once this run has written, perhaps to restart that very webhook:
// the plan is then the second, and must come out as the first did.
func (p *planner) askServer(ctx context.Context, c comparison, w writer) (predicted prediction, err error) {
	err = repeat(ctx, func() error {
		predicted, err = c.onServer(ctx, w)
		return err
	}, func(err error) time.Duration {
		if isWebhookDown(err) && p.cluster.run.wrote.Load() {
			return p.profile.StartTimeout
		}
		return 0
	})
	return predicted, err
}

// unchecked announces the worst that may come of an update that the server has not seen.
func (p *planner) unchecked(it *item, change Change) Change {
	if change.Action == Update && it.object.Directives.Recreate && !p.cluster.options.NoDeletes {
		change.Action, change.perhaps = Recreate, true
	}
	return change
}

func (p *planner) noteAdoption(it *item, found *object) {
	stamp := stampOf(found)
	switch {
	case p.inventory.profile == "" && annotationOf(found, manifest.AnnotationHash) != "":
		// Without a profile nothing changes hands.
	case it.prior == nil && stamp != "" && stamp != p.inventory.profile:
		p.notes.add(noteTaken, it.id.Ref()+", from the profile whose id is "+stamp)
	case it.prior == nil && stamp == "":
		p.notes.add(noteAdopted, it.id.Ref())
	case it.prior != nil && stamp == "" && !it.prior.Inherited && it.prior.UID != it.uid:
		p.notes.add(noteAdopted, it.id.Ref()+", which someone else has created anew")
		p.setPending()
	}
}
