package ssa

import (
	"context"
	"reflect"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/fields"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Comparison works out what an apply would make of an object that exists.
type Comparison struct {
	desired Desired
	live    *kube.Object
	owners  ownership
	body    map[string]any
}

// Prediction is the object as it would be after an apply.
type Prediction struct {
	content map[string]any
	owned   *fields.Set
	// obstacles are the fields of other managers that must go for the manifest to be valid.
	obstacles *fields.Set
	// droppedVersion says that managedFields names a version that the object's CRD no longer has.
	droppedVersion bool
}

// Compare prepares the comparison of the manifest with a live object.
func (d Desired) Compare(live *kube.Object) Comparison {
	c := Comparison{desired: d, live: live, owners: ownershipOf(live, d), body: d.body(live)}
	if d.RevertEdits {
		return c.withoutManualEdits()
	}
	return c
}

// locally predicts without the server. It errs towards showing a change: it cannot tell an unusual
// default inside an atomic value from a field that the manifest has dropped.
func (c Comparison) locally() Prediction {
	shape := c.owners.shape()
	wanted := fields.Of(c.body, shape)
	// The hash covers neither a secret value nor the digest of such values.
	unchanged := Annotation(c.live, manifest.AnnotationHash) == c.desired.Hash && !c.desired.HasUnhashedValues
	id := c.desired.ID
	merger := fields.Merger{
		Wanted: wanted, Owned: c.owners.ours.Difference(fields.Named(digestPath(id))), Unchanged: unchanged,
		Quantities: kinds.HasQuantities(id),
	}
	merged := merger.Merge(c.live.Object, c.body)
	kept := wanted.Union(c.owners.others()).Union(fields.Nulled(c.live.Object, c.body, shape))
	if unchanged {
		kept = kept.Union(c.owners.ours)
	}
	content := fields.Prune(merged, c.owners.ours.Union(c.owners.inherited), kept)
	return Prediction{content: content, owned: wanted, obstacles: &fields.Set{}}
}

// OnServer predicts with dry-runs, which t must be for. It returns an *ImmutableError if only a
// recreation could bring the object to its manifest.
func (c Comparison) OnServer(ctx context.Context, t kube.Target) (Prediction, error) {
	if c.staysHeadless() {
		return Prediction{}, c.immutableOrInvalid(ctx, t, errHeadless)
	}
	result, err := t.ApplyAndRead(ctx, c.body)
	// The inherited fields become ours alone only with a write, so a dry-run leaves them all in place,
	// and a policy may object to one that is about to go.
	if kube.IsInvalid(err) || kube.NamesDroppedVersion(err) || kube.IsDenial(err) && !c.owners.inherited.Empty() {
		p, mergeErr := c.aroundObstacles(ctx, t)
		p.droppedVersion = kube.NamesDroppedVersion(err)
		return p, mergeErr
	}
	if err != nil {
		return Prediction{}, err
	}
	p := Prediction{content: result.Object, owned: fields.OwnedBy(result.GetManagedFields(), isOurs), obstacles: &fields.Set{}}
	if c.owners.inherited.Empty() {
		return p, nil
	}
	pruned := fields.Prune(p.content, c.owners.inherited, p.owned.Union(c.owners.others()))
	if reflect.DeepEqual(pruned, p.content) {
		return p, nil
	}
	p.content, err = c.setTo(ctx, t, pruned)
	if kube.IsInvalid(err) {
		return c.aroundObstacles(ctx, t)
	}
	return p, err
}

// setTo sends a merge patch that turns the live object into content, and returns what the server
// makes of it.
func (c Comparison) setTo(ctx context.Context, t kube.Target, content map[string]any) (map[string]any, error) {
	patch := fields.MergePatch(manifest.Tidy(c.live.Object), manifest.Tidy(content))
	if !t.DryRun {
		patch = tree.With(patch, c.live.GetResourceVersion(), "metadata", "resourceVersion")
	}
	result, err := t.Merge(ctx, patch)
	if err != nil {
		return nil, err
	}
	return result.Object, nil
}
