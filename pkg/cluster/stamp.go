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

func (a *applier) noteTaken(it *item, before *object) {
	if stamp := stampOf(before); stamp != "" && stamp != a.inventory.profile {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.taken[it] = before
	}
}

// returnStamps undoes the adoptions of a new profile that has failed. It will not be saved, and
// the profile that it was to replace could otherwise never delete those objects.
func (a *applier) returnStamps(ctx context.Context) {
	if !a.inventory.fresh {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	// Where this fails the object merely stays, and a later destroy says so.
	_ = each(a.cluster, "", slices.Collect(maps.Keys(a.taken)), func(it *item) error {
		r, err := a.cluster.resource(ctx, it.id)
		if err == nil {
			patch := tree.With(nil, stampOf(a.taken[it]), "metadata", "annotations", manifest.AnnotationProfile)
			_, err = writer{cluster: a.cluster, resource: r, id: it.id}.merge(ctx, patch)
		}
		return err
	})
}
