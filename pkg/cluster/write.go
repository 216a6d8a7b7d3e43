package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/fields"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// errMoved says that the cluster has changed under a write, which must start over.
var errMoved = errors.New("the object keeps changing")

// write brings one object to its manifest. It starts over from a fresh read whenever the cluster
// has moved, or was not yet ready for the object.
func (a *applier) write(ctx context.Context, it *item, w writer, live *object) (result *object, err error) {
	err = a.cluster.repeatOn(ctx, it.id, live, func(live *object) (err error) {
		result, err = a.writeOnce(ctx, it, w, live)
		if lacksNamespace(err, it.id) {
			if err = a.createNamespace(ctx, it.id.Namespace); err == nil {
				result, err = a.writeOnce(ctx, it, w, nil)
			}
		}
		return err
	}, func(err error) time.Duration {
		switch {
		case lacksDependency(err, it.id), lacksNamespace(err, it.id), isBareNotFound(err) && !manifest.IsBuiltIn(it.id.Group):
			return settleTime
		case errors.Is(err, errMoved), isNamespaceTerminating(err), isConflict(err), isGone(err, it.id):
			return untilDeadline
		case a.cluster.run.changes(blockingGate(it, err)):
			return 5 * time.Second // The server's caches follow a write a moment later.
		}
		return 0
	})
	return result, err
}

func (a *applier) writeOnce(ctx context.Context, it *item, w writer, live *object) (*object, error) {
	a.cluster.run.remember(it.id.Key, live)
	if live == nil && isCRD(it.id) {
		a.cluster.run.newKinds.Store(definedKind(it.content).GroupKind(), true)
	}
	switch {
	case live == nil:
		return a.send(ctx, it, w, nil)
	case isTerminating(live):
		// An apply would succeed, and the object would still go.
		if err := a.cluster.awaitGone(ctx, map[manifest.ID]*object{it.id: live}); err != nil {
			return nil, err
		}
		return a.send(ctx, it, w, nil)
	case it.runsAgain() && annotationOf(live, manifest.AnnotationHash) != it.hash:
		if err := checkCreatable(ctx, w, it.desired(nil, ""), live); err != nil {
			return nil, err
		}
		return a.recreate(ctx, it, w, live, errors.New("the earlier Job is still there"))
	}

	c := a.compare(it, live)
	if !c.owners.adopting && c.owners.inherited.Empty() && !c.staysHeadless() {
		if result, err := a.send(ctx, it, w, live); !isInvalid(err) {
			return result, err
		}
	}
	predicted, err := c.onServer(ctx, w.rehearsal())
	if immutable, ok := errors.AsType[*immutableError](err); ok {
		it.content = it.withIgnored(live)
		return a.recreate(ctx, it, w, live, immutable.cause)
	}
	if err == nil {
		live, err = c.owners.takeOver(ctx, w, live, predicted.obstacles)
	}
	if err != nil {
		return nil, err
	}
	// A null in the manifest would keep an obstacle in place.
	it.content = fields.Remove(it.content, predicted.obstacles)
	return a.send(ctx, it, w, live)
}

func (a *applier) send(ctx context.Context, it *item, w writer, live *object) (*object, error) {
	content := it.desired(live, a.stampFor(it, live))
	if live != nil && len(it.ignored) > 0 {
		// The ignored values must still be current.
		content = tree.With(content, string(live.GetUID()), "metadata", "uid")
		content = tree.With(content, live.GetResourceVersion(), "metadata", "resourceVersion")
	}
	defer a.cluster.run.hold(it.id.Key)()
	result, err := w.apply(ctx, content)
	if isTerminating(result) {
		return nil, errMoved
	}
	return result, err
}
