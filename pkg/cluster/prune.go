package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Destroy prunes all of an inventory. policy is for the objects that name none.
func (c *Cluster) Destroy(ctx context.Context, inventory Inventory, policy manifest.Policy) (Outcome, error) {
	return c.Apply(ctx, Profile{Policy: policy, AllowEmpty: true}, inventory, nil)
}

// reasonToKeep says why an object that leaves the profile stays in the cluster, or returns "". It
// asks nothing of the cluster, so that both plans and the apply agree.
func (w *work) reasonToKeep(e entry) string {
	switch {
	case w.cluster.options.NoDeletes:
		return "allow_deletes is false"
	case cmp.Or(e.Policy, w.profile.Policy) == manifest.PolicyOrphan:
		return "its deletion policy is orphan"
	case isNamespace(e.ID) && isSystemNamespace(e.ID.Name):
		return "it is a system namespace"
	case isNamespace(e.ID) && slices.ContainsFunc(w.items, func(it *item) bool { return it.id.Namespace == e.ID.Name }):
		return "the profile still has objects in it"
	}
	return ""
}

// prune deletes what has left the profile, in the reverse of the apply order, and waits for each
// rank to be gone: a custom resource needs its controller until then.
func (a *applier) prune(ctx context.Context) error {
	var doomed []entry
	for _, e := range a.removed {
		if reason := a.reasonToKeep(e); reason != "" {
			a.release(e, reason)
		} else {
			doomed = append(doomed, e)
		}
	}
	slices.SortStableFunc(doomed, func(x, y entry) int { return y.rank().Compare(x.rank()) })
	wanted := map[string]bool{}
	for _, it := range a.items {
		wanted[a.entries[it.id.Key].UID] = true
	}

	for _, group := range byRank(doomed, entry.rank) {
		lives, err := readAll(ctx, a.cluster, a.cluster.wholeObjects(), idsOf(group))
		if err != nil {
			return err
		}
		lingering := map[manifest.ID]*object{}
		err = each(a.cluster, "Deleting", group, func(e entry) error {
			live, err := a.pruneEntry(ctx, e, lives[e.ID.Key], wanted)
			if live != nil {
				a.mu.Lock()
				defer a.mu.Unlock()
				lingering[e.ID] = live
			}
			return about(e.ID.Ref(), false, err)
		})
		awaited := slices.Collect(maps.Keys(lingering))
		err = errors.Join(err, a.cluster.awaitGone(ctx, lingering))
		for _, id := range awaited {
			if lingering[id] == nil {
				a.drop(id, "deleted")
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneEntry returns the object if it has been deleted but is not yet gone.
func (a *applier) pruneEntry(ctx context.Context, e entry, live *object, wanted map[string]bool) (lingering *object, err error) {
	fresh := true
	err = repeat(ctx, func() error {
		if !fresh {
			if live, err = a.cluster.get(ctx, e.ID); err != nil {
				return err
			}
		}
		fresh = false
		// One object can go by two keys, as when its kind has moved to another group.
		if live == nil || wanted[string(live.GetUID())] {
			a.drop(e.ID, "")
			return nil
		}
		reason, lingers := a.reasonToSpare(e, live), false
		if reason == "" {
			policy := cmp.Or(e.Policy, manifest.Policy(annotationOf(live, manifest.AnnotationDeletionPolicy)))
			lingers, reason, err = a.deleteGuarded(ctx, e.ID, live, policy)
		}
		switch {
		case err != nil:
			return err
		case reason != "":
			a.release(e, reason)
		case lingers:
			lingering = live
		default:
			a.drop(e.ID, "deleted")
		}
		return nil
	}, func(err error) time.Duration {
		if isConflict(err) {
			return untilDeadline
		}
		return 0
	})
	return lingering, err
}

// reasonToSpare says why a live object is not this profile's to delete, or returns "".
func (a *applier) reasonToSpare(e entry, live *object) string {
	stamp := stampOf(live)
	switch {
	case stamp != "" && stamp != a.inventory.profile:
		return "it now belongs to profile " + stamp
	case stamp == "" && e.UID != "" && e.UID != string(live.GetUID()):
		return "it is not the object that this profile applied"
	case annotationOf(live, manifest.AnnotationDeletionPolicy) == string(manifest.PolicyOrphan):
		return "its deletion policy is orphan"
	}
	return ""
}

// deleteGuarded deletes an object just as it was read, unless it is a container that is in use.
func (a *applier) deleteGuarded(ctx context.Context, id manifest.ID, live *object, policy manifest.Policy) (lingers bool, reasonKept string, err error) {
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
	// Foreground propagation would wait for every pod, and without a policy a Job orphans them.
	options := metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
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

// release takes an object out of the inventory and leaves it in the cluster.
func (a *applier) release(e entry, reason string) {
	a.notes.add(noteKept, e.ID.Ref()+": "+reason)
	a.drop(e.ID, "left in the cluster")
}

func (a *applier) drop(id manifest.ID, verb string) {
	if verb != "" {
		a.report(verb, id)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.entries, id.Key)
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
