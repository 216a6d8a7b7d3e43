package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// work is what there is to do, selected from the inventory and the objects alone. Plan and Apply
// both start from it.
type work struct {
	cluster   *Cluster
	profile   Profile
	inventory Inventory
	// items are in apply order.
	items   []*item
	removed []entry
	// crds holds the profile's own CRDs by the kind that they define.
	crds  map[string]map[string]any
	notes notes
}

func (c *Cluster) selectWork(ctx context.Context, profile Profile, inventory Inventory) (*work, error) {
	if len(profile.Objects) == 0 && len(inventory.entries) > 0 && !profile.AllowEmpty {
		return nil, fmt.Errorf("the profile expands to no objects, which would prune the %s that it has; if that is meant, set allow_empty = true",
			plaintext.Count(len(inventory.entries), "object"))
	}
	client, err := c.client()
	if err != nil {
		return nil, err
	}
	// With no object known to be in place, the cluster may be one that this run has just made.
	if !slices.ContainsFunc(inventory.entries, func(e entry) bool { return !e.Moved }) {
		if err := c.awaitStart(ctx, profile.StartTimeout); err != nil {
			return nil, err
		}
	}
	if inventory, err = c.scopeInherited(ctx, inventory); err != nil {
		return nil, err
	}
	profile.Namespace = cmp.Or(profile.Namespace, client.namespace)
	if !manifest.IsNamespaceName(profile.Namespace) {
		return nil, fmt.Errorf("namespace %q may hold only lower-case letters, digits and inner dashes", profile.Namespace)
	}
	w := &work{cluster: c, profile: profile, inventory: inventory, crds: map[string]map[string]any{}}

	objects := slices.Clone(profile.Objects)
	manifest.Sort(objects)
	for _, o := range objects {
		w.items = append(w.items, newItem(o))
		if isCRD(o.ID) {
			w.crds[definedKind(o.Content).GroupKind()] = o.Content
		}
	}
	if err := w.scopeItems(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(w.checkDuplicates(), linkConfiguration(w.items), w.checkOutputs()); err != nil {
		return nil, err
	}

	wanted := make(map[manifest.Key]*item, len(w.items))
	for _, it := range w.items {
		wanted[it.id.Key] = it
	}
	for _, e := range inventory.entries {
		if it := wanted[e.ID.Key]; it != nil {
			it.prior = &e
		} else {
			w.removed = append(w.removed, e)
		}
	}
	w.announce()
	return w, nil
}

// needsLook is false only where an apply of the object is known to do nothing.
func (w *work) needsLook(it *item) bool {
	return it.isChanged() || it.prior.Moved || it.dependsOnSecret() || w.inventory.unfinished || w.leavesAnother(it)
}

// isIntact is needsLook's verdict for an object that has been read, and so also knows about secret
// values. Such an object is not sent, since a webhook might refuse or hold up a write that does nothing.
func (w *work) isIntact(it *item, live *object) bool {
	if w.profile.NoDiff || it.isChanged() || it.prior.Moved || it.prior.Fingerprint == "" || it.prior.Fingerprint != fingerprint(live) {
		return false
	}
	c := w.compare(it, live)
	return c.change(c.locally()).Action == ""
}

// scopeItems settles which objects are namespaced. It asks the server only about kinds that
// neither the inventory nor the profile's own CRDs know.
func (w *work) scopeItems(ctx context.Context) error {
	namespaced := map[string]bool{}
	for _, e := range w.inventory.entries {
		namespaced[e.ID.GroupKind()] = e.ID.Namespace != ""
	}
	for kind, crd := range w.crds {
		namespaced[kind] = tree.String(crd, "spec", "scope") != "Cluster"
	}
	strangers := map[string][]*item{}
	var kinds []string
	for _, it := range w.items {
		kind := it.id.GroupKind()
		if known, ok := namespaced[kind]; ok {
			it.scope(known, w.profile.Namespace)
		} else if strangers[kind] = append(strangers[kind], it); len(strangers[kind]) == 1 {
			kinds = append(kinds, kind)
		}
	}
	return each(w.cluster, "", kinds, func(kind string) error {
		first := strangers[kind][0]
		r, err := w.cluster.anyVersion(ctx, first.id)
		if isNotServed(err) {
			return nil
		}
		for _, it := range strangers[kind] {
			it.scope(r.namespaced, w.profile.Namespace)
		}
		return first.fault(nil, err)
	})
}

// scopeInherited gives the entries from Segment's provider the namespace that kubectl really used.
func (c *Cluster) scopeInherited(ctx context.Context, inventory Inventory) (Inventory, error) {
	client, err := c.client()
	if err != nil || !inventory.Inherited() {
		return inventory, err
	}
	var entries []entry
	seen := map[manifest.Key]bool{}
	for _, e := range inventory.entries {
		if e.Inherited {
			r, err := c.anyVersion(ctx, e.ID)
			if isNotServed(err) {
				continue
			} else if err != nil {
				return inventory, about(e.ID.Ref(), false, err)
			}
			e.ID = scoped(e.ID, r.namespaced, client.namespace)
		}
		if !seen[e.ID.Key] {
			entries, seen[e.ID.Key] = append(entries, e), true
		}
	}
	inventory.entries = entries
	return inventory, nil
}

func scoped(id manifest.ID, namespaced bool, fallback string) manifest.ID {
	if id.Namespace = cmp.Or(id.Namespace, fallback); !namespaced {
		id.Namespace = ""
	}
	return id
}

// checkDuplicates finds the objects that turn out to be one once their scope is known.
func (w *work) checkDuplicates() error {
	objects := make([]*manifest.Object, len(w.items))
	keys := make(map[*manifest.Object]manifest.Key, len(w.items))
	for i, it := range w.items {
		objects[i], keys[it.object] = it.object, it.id.Key
	}
	return errors.Join(manifest.Duplicates(objects, func(o *manifest.Object) manifest.Key { return keys[o] })...)
}

// hashes returns what the inventory's Hashes will be, or nil while a kind's scope is unknown.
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

// readItems reads the live objects of those items whose kind is known.
func (w *work) readItems(ctx context.Context, items []*item) (map[manifest.Key]*object, error) {
	var ids []manifest.ID
	for _, it := range items {
		if it.scoped {
			ids = append(ids, it.id)
		}
	}
	return readAll(ctx, w.cluster, w.cluster.wholeObjects(), ids)
}

func (w *work) writerFor(it *item, r resource, live *object) writer {
	return writer{cluster: w.cluster, resource: r, id: it.id, warn: func(text string) {
		if it.isSecret(live) {
			text = "a warning" + withheld
		}
		w.notes.add(noteServer, it.name()+": "+text)
	}}
}
