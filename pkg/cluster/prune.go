package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Destroy prunes all of an inventory. policy is for the objects that name none.
func (c *Cluster) Destroy(ctx context.Context, inventory Inventory, policy manifest.Policy) (Outcome, error) {
	return c.Apply(ctx, Profile{Policy: policy, AllowEmpty: true}, inventory)
}

// reasonToKeep says why an object that leaves the profile stays in the cluster, or returns "". It
// asks nothing of the cluster, so that both plans and the apply agree.
func (w *work) reasonToKeep(e entry) string {
	switch {
	case w.cluster.options.NoDeletes:
		return "allow_deletes is false"
	case w.isOrphaned(e):
		return "its deletion policy is orphan"
	case isNamespace(e.ID) && isSystemNamespace(e.ID.Name):
		return "it is a system namespace"
	case isNamespace(e.ID) && w.keepsAny(func(id manifest.ID) bool { return id.Namespace == e.ID.Name }):
		return "objects of the profile stay in it"
	}
	return ""
}

func (w *work) isOrphaned(e entry) bool {
	return cmp.Or(e.Policy, w.profile.Policy) == manifest.PolicyOrphan
}

// keepsAny reports whether an object that matches is still declared, or is being orphaned.
func (w *work) keepsAny(matches func(manifest.ID) bool) bool {
	return slices.ContainsFunc(w.items, func(it *item) bool { return matches(it.id) }) ||
		slices.ContainsFunc(w.removed, func(e entry) bool { return matches(e.ID) && w.isOrphaned(e) })
}

// prune deletes what has left the profile, in the reverse of the apply order, and waits for each
// rank to be gone: a custom resource needs its controller until then.
func (a *applier) prune(ctx context.Context) error {
	// What a profile orphans goes to one that declares it, unless both may be on their way out.
	stays := func(e entry) bool { return a.reasonToKeep(e) != "" && (len(a.items) == 0 || a.heirOf(e) == "") }
	var kept, doomed []entry
	for _, e := range a.removed {
		if stays(e) {
			kept = append(kept, e)
		} else {
			doomed = append(doomed, e)
		}
	}
	slices.SortStableFunc(doomed, func(x, y entry) int { return y.rank().Compare(x.rank()) })
	wanted := map[string]bool{}
	for _, it := range a.items {
		wanted[a.entries[it.id.Key].UID] = true
	}

	for _, group := range splitBy(doomed, entry.rank) {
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
	// Only now, since an orphan must go on protecting its Namespace or CRD if the prune is resumed.
	for _, e := range kept {
		a.release(e, a.reasonToKeep(e))
	}
	return nil
}

// pruneEntry returns the object if it has been deleted but is not yet gone.
func (a *applier) pruneEntry(ctx context.Context, e entry, live *object, wanted map[string]bool) (lingering *object, err error) {
	err = a.cluster.repeatOn(ctx, e.ID, live, func(live *object) (err error) {
		// One object can go by two keys, as when its kind has moved to another group.
		if live == nil || wanted[string(live.GetUID())] {
			a.drop(e.ID, "")
			return nil
		}
		heir := a.heirOf(e)
		reason, lingers := cmp.Or(a.reasonToKeep(e), a.reasonToSpare(e, live, heir)), false
		if reason == "" {
			policy := cmp.Or(e.Policy, manifest.Policy(annotationOf(live, manifest.AnnotationDeletionPolicy)))
			// Foreground propagation would wait for every pod, and without a policy a Job orphans them.
			lingers, reason, err = a.deleteGuarded(ctx, e.ID, live, policy, metav1.DeletePropagationBackground)
		} else if heir != "" && stampOf(live) == a.inventory.profile {
			err = a.cluster.restamp(ctx, e.ID, live.GetResourceVersion(), heir)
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
func (a *applier) reasonToSpare(e entry, live *object, heir string) string {
	stamp := stampOf(live)
	switch {
	case stamp != "" && stamp != a.inventory.profile:
		return "it now belongs to profile " + stamp
	case stamp == "" && e.UID != "" && e.UID != string(live.GetUID()):
		return "it is not the object that this profile applied"
	case heir != "":
		return "another profile declares it"
	case annotationOf(live, manifest.AnnotationDeletionPolicy) == string(manifest.PolicyOrphan):
		return "its deletion policy is orphan"
	}
	return ""
}
