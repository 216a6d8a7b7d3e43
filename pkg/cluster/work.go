package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// work pairs a profile's objects with its inventory. Plan and Apply both start from it.
type work struct {
	*Cluster
	profile   Profile
	inventory Inventory
	// items are in apply order.
	items []*item
	byKey map[manifest.Key]*item
	// removed holds the entries of the objects that the profile no longer declares.
	removed []decide.Entry
	// keptNamespaces and keptKinds are those of the objects that are still declared, or are being orphaned.
	keptNamespaces, keptKinds map[string]bool
	// crds holds the profile's own CRDs by the kind that they define.
	crds  map[string]map[string]any
	notes notes
	// release is nil if the profile has no chart.
	release *releaseWork
}

func (c *Cluster) newWork(ctx context.Context, profile Profile, inventory Inventory) (*work, error) {
	prunable := batch.Filter(inventory.entries, func(e decide.Entry) bool { return !e.Hook || profile.Release == nil })
	if len(profile.Objects) == 0 && len(prunable) > 0 && !profile.AllowEmpty {
		return nil, fmt.Errorf("the profile expands to no objects, which would prune the %s that it has; if that is meant, set allow_empty = true",
			plaintext.Count(len(prunable), "object"))
	}
	namespace, err := c.client.DefaultNamespace()
	if err != nil {
		return nil, err
	}
	// If no object is known to be in place, the cluster may be one that this run has just made.
	if !slices.ContainsFunc(inventory.entries, func(e decide.Entry) bool { return !e.Moved }) {
		if err := c.client.AwaitStart(ctx, profile.StartTimeout); err != nil {
			return nil, err
		}
	}
	if inventory, err = c.scopeInherited(ctx, inventory, namespace); err != nil {
		return nil, err
	}
	profile.Namespace = cmp.Or(profile.Namespace, namespace)
	if !manifest.IsNamespaceName(profile.Namespace) {
		return nil, fmt.Errorf("namespace %q may hold only lower-case letters, digits and inner dashes", profile.Namespace)
	}
	w := &work{Cluster: c, profile: profile, inventory: inventory, byKey: map[manifest.Key]*item{}, crds: map[string]map[string]any{}}

	objects := slices.Clone(profile.Objects)
	manifest.Sort(objects)
	for _, o := range objects {
		w.items = append(w.items, newItem(o))
		if kinds.IsCRD(o.ID) && w.items[len(w.items)-1].mayCreate() {
			w.crds[kinds.DefinedBy(o.Content).GroupKind()] = o.Content
		}
	}
	if err := w.scopeItems(ctx, w.items); err != nil {
		return nil, err
	}
	for _, it := range w.items {
		w.byKey[it.id.Key] = it
	}
	if err := errors.Join(w.checkDuplicates(), w.checkPatches(), w.linkConfiguration(), w.checkOutputs()); err != nil {
		return nil, err
	}
	for _, e := range inventory.entries {
		if it := w.byKey[e.ID.Key]; it == nil {
			w.removed = append(w.removed, e)
		} else if !e.Hook {
			it.pair(e)
		}
	}
	if err := w.prepareRelease(ctx); err != nil {
		return nil, err
	}
	w.indexKept()
	return w, nil
}

// indexKept sets keptNamespaces and keptKinds.
func (w *work) indexKept() {
	w.keptNamespaces, w.keptKinds = map[string]bool{}, map[string]bool{}
	keep := func(id manifest.ID) { w.keptNamespaces[id.Namespace], w.keptKinds[id.GroupKind()] = true, true }
	for _, it := range w.items {
		if !it.isAbsent() {
			keep(it.id)
		}
	}
	for _, e := range w.removed {
		if e.Mode != manifest.ModeAbsent && cmp.Or(e.Policy, w.profile.Policy) == manifest.PolicyOrphan {
			keep(e.ID)
		}
	}
}

// scopeItems settles which objects are namespaced. It asks the server only about the kinds that
// neither the inventory nor the profile's own CRDs know.
func (w *work) scopeItems(ctx context.Context, items []*item) error {
	namespaced := map[string]bool{}
	for _, e := range w.inventory.entries {
		if e.Mode != manifest.ModeAbsent { // Its kind may never have been served.
			namespaced[e.ID.GroupKind()] = e.ID.Namespace != ""
		}
	}
	for kind, crd := range w.crds {
		namespaced[kind] = tree.String(crd, "spec", "scope") != "Cluster"
	}
	return batch.Each(batch.GroupBy(items, func(it *item) string { return it.id.GroupKind() }), func(ofKind []*item) error {
		first := ofKind[0]
		hasNamespace, known := namespaced[first.id.GroupKind()]
		if !known {
			r, err := w.client.ResourceInAnyVersion(ctx, first.id)
			if kube.IsNotServed(err) {
				w.scopeAsWritten(ofKind)
				return nil // Its CRD may yet come, so the apply asks again.
			}
			if err != nil {
				return first.describe(nil, err)
			}
			hasNamespace = r.Namespaced
		}
		for _, it := range ofKind {
			it.scope(hasNamespace, w.profile.Namespace)
		}
		return nil
	})
}

// scopeLate waits for the kinds that were not served when the apply began.
func (w *work) scopeLate(ctx context.Context, items []*item) error {
	unscoped := batch.Filter(items, func(it *item) bool { return !it.scoped })
	if len(unscoped) == 0 {
		return nil
	}
	err := batch.Each(unscoped, func(it *item) error {
		r, err := w.client.AwaitResource(ctx, it.id)
		if err == nil {
			it.scope(r.Namespaced, w.profile.Namespace)
		}
		return it.describe(nil, err)
	})
	w.indexKept()
	return errors.Join(err, w.checkDuplicates())
}

// scopeInherited gives the entries from Segment's provider the namespace that kubectl really used.
func (c *Cluster) scopeInherited(ctx context.Context, inventory Inventory, fallback string) (Inventory, error) {
	if !inventory.Inherited() {
		return inventory, nil
	}
	var entries []decide.Entry
	seen := map[manifest.Key]bool{}
	for _, e := range inventory.entries {
		if e.Inherited {
			r, err := c.client.ResourceInAnyVersion(ctx, e.ID)
			if kube.IsNotServed(err) {
				continue
			}
			if err != nil {
				return inventory, kube.About(e.ID.Ref(), false, err)
			}
			e.ID = scoped(e.ID, r.Namespaced, fallback)
		}
		if !seen[e.ID.Key] {
			entries, seen[e.ID.Key] = append(entries, e), true
		}
	}
	inventory.entries = entries
	return inventory, nil
}

func scoped(id manifest.ID, namespaced bool, fallback string) manifest.ID {
	if namespaced {
		id.Namespace = cmp.Or(id.Namespace, fallback)
	} else {
		id.Namespace = ""
	}
	return id
}

// checkDuplicates finds the objects that turn out to be the same once their scope is known.
func (w *work) checkDuplicates() error {
	objects := make([]*manifest.Object, len(w.items))
	keys := make(map[*manifest.Object]manifest.Key, len(w.items))
	for i, it := range w.items {
		objects[i], keys[it.object] = it.object, it.id.Key
	}
	return errors.Join(manifest.Duplicates(objects, func(o *manifest.Object) manifest.Key { return keys[o] })...)
}

// hashes returns what the inventory's Hashes will be, or nil while the scope of a kind is unknown.
func (w *work) hashes() map[string]string {
	hashes := make(map[string]string, len(w.items))
	for _, it := range w.items {
		if !it.scoped {
			return nil
		}
		hashes[it.id.String()] = it.hash
	}
	return hashes
}
