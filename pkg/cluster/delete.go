package cluster

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// deleteGuarded deletes an object just as it was read, unless it is a container that is in use.
func (a *applier) deleteGuarded(ctx context.Context, id manifest.ID, live *object, policy manifest.Policy,
	dependents metav1.DeletionPropagation,
) (lingers bool, reasonKept string, err error) {
	if isNamespace(id) || isCRD(id) {
		defer a.cluster.run.seal(live)()
		if reasonKept = a.reasonInUse(ctx, id, live, policy); reasonKept != "" || ctx.Err() != nil {
			return false, reasonKept, ctx.Err()
		}
	}
	r, err := a.cluster.anyVersion(ctx, id)
	if err != nil {
		return false, "", err
	}
	a.cluster.run.remember(id.Key, live)
	options := metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())},
		PropagationPolicy: &dependents,
	}
	answer, err := a.cluster.sendObject(ctx, request{method: http.MethodDelete, path: r.path(id.Namespace, id.Name), body: options})
	if err != nil && !isGone(err, id) {
		return false, "", err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.deleted[string(live.GetUID())] = true
	return isTerminating(answer), "", nil
}

// awaitGone waits for deleted objects, and takes each out of the map when it has gone. It never
// removes a finalizer.
func (c *Cluster) awaitGone(ctx context.Context, lingering map[manifest.ID]*object) error {
	return poll(ctx, func() (waiting []string, err error) {
		lives, err := readAll(ctx, c, c.wholeObjects(), slices.Collect(maps.Keys(lingering)))
		if err != nil {
			return nil, err
		}
		for id, deleted := range lingering {
			if live := lives[id.Key]; live != nil && live.GetUID() == deleted.GetUID() {
				waiting = append(waiting, id.Ref()+" is still being deleted"+holdUp(live))
			} else {
				delete(lingering, id)
			}
		}
		return waiting, nil
	})
}

func holdUp(live *object) string {
	finalizers := live.GetFinalizers()
	for _, name := range tree.List(live.Object, "spec", "finalizers") {
		finalizers = append(finalizers, fmt.Sprint(name))
	}
	if len(finalizers) == 0 {
		return ""
	}
	text := "; it is held by the finalizer " + strings.Join(finalizers, ", ") + ", whose controller must be running"
	if condition := trueCondition(live, "NamespaceFinalizersRemaining"); condition != nil {
		text += " (" + tree.String(condition, "message") + ")"
	}
	return text
}
