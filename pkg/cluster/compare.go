package cluster

import (
	"context"
	"reflect"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/fields"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// comparison works out what an apply would make of an object that exists.
type comparison struct {
	item    *item
	live    *object
	owners  ownership
	desired map[string]any
}

// prediction is the object after an apply.
type prediction struct {
	content map[string]any
	owned   *fields.Set
	// obstacles are the fields of others that must go for the manifest to be valid.
	obstacles *fields.Set
}

func (w *work) compare(it *item, live *object) comparison {
	arrives := it.prior == nil && w.inventory.profile != ""
	return comparison{item: it, live: live, owners: ownershipOf(live, arrives), desired: it.desired(live, w.inventory.profile)}
}

// locally predicts without the server. It errs towards showing a change: it cannot tell an unusual
// default inside an atomic value from a field that the manifest has dropped.
func (c comparison) locally() prediction {
	shape := c.owners.shape()
	wanted := fields.Of(c.desired, shape)
	// The hash vouches for nothing that a secret value decides, nor for the digest of such values.
	unchanged := annotationOf(c.live, manifest.AnnotationHash) == c.item.hash && !c.item.isSecret(nil)
	id := c.item.id
	merger := fields.Merger{
		Wanted: wanted, Owned: c.owners.ours.Difference(fields.Named(digestPath(id))), Unchanged: unchanged,
		Quantities: manifest.IsBuiltIn(id.Group) && id.Kind != "ConfigMap" && id.Kind != "Secret",
	}
	merged := merger.Merge(c.live.Object, c.desired)
	kept := wanted.Union(c.owners.others()).Union(fields.Nulled(c.live.Object, c.desired, shape))
	if unchanged {
		kept = kept.Union(c.owners.ours)
	}
	content := fields.Prune(merged, c.owners.ours.Union(c.owners.inherited), kept)
	return prediction{content: content, owned: wanted, obstacles: &fields.Set{}}
}

// onServer predicts with dry-runs. It returns an *immutableError if only recreation can help.
func (c comparison) onServer(ctx context.Context, w writer) (prediction, error) {
	if c.staysHeadless() {
		return prediction{}, c.classify(ctx, w, errHeadless)
	}
	result, err := w.cluster.sendObject(ctx, w.applyRequest(c.desired))
	if isInvalid(err) {
		return c.aroundObstacles(ctx, w)
	}
	if err != nil {
		return prediction{}, err
	}
	p := prediction{content: result.Object, owned: fields.OwnedBy(result.GetManagedFields(), isOurs), obstacles: &fields.Set{}}
	if c.owners.inherited.Empty() {
		return p, nil
	}
	// The inherited fields are not ours alone until a write, so the dry-run has left them all in place.
	pruned := fields.Prune(p.content, c.owners.inherited, p.owned.Union(c.owners.others()))
	if !reflect.DeepEqual(pruned, p.content) {
		if p.content, err = c.rehearse(ctx, w, pruned); isInvalid(err) {
			return c.aroundObstacles(ctx, w)
		}
	}
	return p, err
}

// rehearse asks the server what it would store if the object were set to content.
func (c comparison) rehearse(ctx context.Context, w writer, content map[string]any) (map[string]any, error) {
	result, err := w.merge(ctx, fields.MergePatch(manifest.Tidy(c.live.Object), manifest.Tidy(content)))
	if err != nil {
		return nil, err
	}
	return result.Object, nil
}

// change returns the update that a prediction means. Its Action is "" if nothing would change.
func (c comparison) change(p prediction) Change {
	change := Change{ID: c.item.id, drift: !c.item.isChanged() && !c.item.dependsOnSecret()}
	if change.before, change.after = c.views(p); !reflect.DeepEqual(change.before, change.after) {
		change.Action = Update
	}
	return change
}

var sensitivePath = []string{"metadata", "annotations", manifest.AnnotationSensitive}

// views returns the two sides of the diff. They hold only the fields that the manifest sets or the
// apply changes, so that nothing a controller writes can alter a plan, not even a context line.
func (c comparison) views(p prediction) (before, after map[string]any) {
	before, after = c.item.visible(c.live.Object), c.item.visible(p.content)
	touched := p.owned.Union(c.owners.ours).Union(c.owners.inherited).Union(p.obstacles)
	shown := fields.Filled(c.item.visible(c.desired), p.owned).Union(fields.Changed(before, after, touched))
	before, after = hideDigest(c.item.id, fields.Project(before, shown), fields.Project(after, shown))
	// The mark is no change in itself, but both sides need it in order to be masked.
	if tree.Get(c.live.Object, sensitivePath...) == "true" || tree.Get(c.desired, sensitivePath...) == "true" {
		return tree.With(before, "true", sensitivePath...), tree.With(after, "true", sensitivePath...)
	}
	return before, after
}

// visible returns an object without what diffs never show.
func (it *item) visible(content map[string]any) map[string]any {
	content = manifest.Tidy(content)
	for _, path := range it.ignored {
		content = path.Remove(content)
	}
	if alias := podSpecField(it.id, "serviceAccount"); alias != nil {
		content = tree.Without(content, alias...)
	}
	return content
}
