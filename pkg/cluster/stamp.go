package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// stampOf returns the profile that has an object, or "".
func stampOf(live *object) string {
	return annotationOf(live, manifest.AnnotationProfile)
}

func annotationOf(live *object, name string) string {
	if live == nil {
		return ""
	}
	return manifest.Annotation(live.Object, name)
}

// restamp gives an object to another profile. A version, unless it is "", must still be the object's.
func (c *Cluster) restamp(ctx context.Context, id manifest.ID, version, profile string) error {
	r, err := c.anyVersion(ctx, id)
	if err != nil {
		return err
	}
	patch := tree.With(nil, profile, "metadata", "annotations", manifest.AnnotationProfile)
	if version != "" {
		patch = tree.With(patch, version, "metadata", "resourceVersion")
	}
	_, err = writer{cluster: c, resource: r, id: id}.merge(ctx, patch)
	return err
}

func (a *applier) noteTaken(it *item, before, after *object) {
	if stamp := stampOf(before); it.prior == nil && stamp != "" && stamp != stampOf(after) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.taken[it] = stamp
	}
}

// returnStamps undoes what an apply that has failed took from profiles that have not let go
// yet. They must be as they were if the change is reverted.
func (a *applier) returnStamps(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	held := filter(slices.Collect(maps.Keys(a.taken)), func(it *item) bool { return !a.cluster.run.intents.of(it.id.Key, a.taken[it]).letsGo() })
	// Where this fails, the object stays this profile's.
	_ = each(a.cluster, "", held, func(it *item) error {
		err := a.cluster.restamp(ctx, it.id, "", a.taken[it])
		if err == nil {
			a.drop(it.id, "")
		}
		return err
	})
}
