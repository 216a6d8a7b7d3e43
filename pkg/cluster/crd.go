package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

func isCRD(id manifest.ID) bool { return id.GroupKind() == manifest.KindCRD }

// definedKind returns the group and kind that a CRD defines, in the first version that it serves.
func definedKind(crd map[string]any) manifest.ID {
	return manifest.ID{
		Key:     manifest.Key{Group: tree.String(crd, "spec", "group"), Kind: tree.String(crd, "spec", "names", "kind")},
		Version: append(servedVersions(crd), "v1")[0],
	}
}

func servedVersions(crd map[string]any) []string {
	var names []string
	for _, version := range tree.Maps(crd, "spec", "versions") {
		if version["served"] == true {
			names = append(names, tree.String(version, "name"))
		}
	}
	return names
}

// defines reports whether one of the profile's own CRDs provides an object's kind and version.
func (w *work) defines(id manifest.ID) bool {
	return slices.Contains(servedVersions(w.crds[id.GroupKind()]), id.Version)
}

// awaitKind resolves a kind whose CRD may only just have been written, here or by anyone else.
func (c *Cluster) awaitKind(ctx context.Context, id manifest.ID) (found resource, err error) {
	err = repeat(ctx, func() error {
		found, err = c.resource(ctx, id)
		return err
	}, func(err error) time.Duration {
		if manifest.IsBuiltIn(id.Group) || !isNotServed(err) && !isBareNotFound(err) {
			return 0
		}
		return settleTime
	})
	return found, err
}

// awaitServed waits until the kind of a CRD that was just written can be used, so that what
// depends on this profile finds it.
func (c *Cluster) awaitServed(ctx context.Context, crd map[string]any) error {
	id := definedKind(crd)
	for _, id.Version = range servedVersions(crd) {
		if _, err := c.awaitKind(ctx, id); isNotServed(err) {
			return fmt.Errorf("the cluster has not begun to serve %s; see the conditions in this CRD's status", id.GroupKind())
		} else if err != nil {
			return err
		}
	}
	return nil
}
