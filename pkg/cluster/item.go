package cluster

import (
	"fmt"
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// item is one object of a profile, on its way to the cluster.
type item struct {
	object *manifest.Object
	// id and content have the real namespace once scoped is set.
	id      manifest.ID
	content map[string]any
	scoped  bool
	hash    string
	// recorded is nil for an object that is new to the profile.
	recorded *decide.Entry
	// changesMode says that the inventory has the object in another mode, and wasPatched that it was patch.
	changesMode, wasPatched bool
	// uses holds the ConfigMaps and Secrets whose changes restart this workload.
	uses []*item
	// assumedAbsent says that the object has not been read, since a shared list lacked it.
	assumedAbsent bool
	// uid is the UID that the live object has or will have, or "" while that is unknown.
	uid string
	// hook is nil for an ordinary object.
	hook *hookRun
}

func newItem(o *manifest.Object) *item {
	return &item{object: o, id: o.ID, content: manifest.Tidy(o.Content), hash: o.Hash()}
}

// scope settles whether the object has a namespace, and gives it fallback if it names none.
func (it *item) scope(namespaced bool, fallback string) {
	it.id, it.scoped = scoped(it.id, namespaced, fallback), true
	it.content = tree.Without(it.content, "metadata", "namespace")
	if namespaced {
		it.content = tree.With(it.content, it.id.Namespace, "metadata", "namespace")
	}
}

func (it *item) rank() manifest.Rank { return it.object.Rank() }

func (it *item) removesItself() bool { return it.mayCreate() && kinds.RemovesItself(it.content) }

// isMasked reports whether the manifest or the live object, which may be nil, has values that no
// message may quote.
func (it *item) isMasked(live *kube.Object) bool {
	return manifest.HasMasked(it.content) || isMasked(live)
}

func isMasked(live *kube.Object) bool { return live != nil && manifest.HasMasked(live.Object) }

// hasUnhashedValues reports whether the manifest has values that its hash leaves out: secret ones, or
// those that a chart generates or looks up. A value that was looked up at the last apply counts
// too, since the lookup may now find nothing.
func (it *item) hasUnhashedValues() bool {
	return it.isKeptCurrent() && (manifest.IsSecret(it.content) || it.object.IsResolved() || it.recorded != nil && it.recorded.Resolved)
}

// hashIsPartial reports whether what is applied can change while the hash stays the same. Such an
// object is read and compared in every plan.
func (it *item) hashIsPartial() bool {
	return it.hasUnhashedValues() || slices.ContainsFunc(it.uses, (*item).hasUnhashedValues)
}

func (it *item) name() string {
	if it.hook != nil {
		return fmt.Sprintf("%s: the %s hook %s", it.object.Origin, it.hook.event, it.id.Ref())
	}
	return fmt.Sprintf("%s: %s", it.object.Origin, it.id.Ref())
}

// describe words an error about the object, with its file and line.
func (it *item) describe(live *kube.Object, err error) error {
	return kube.About(it.name(), it.isMasked(live), err)
}

// idsOf returns the IDs of the items whose kind is known, and so can be read.
func idsOf(items []*item) []manifest.ID {
	var ids []manifest.ID
	for _, it := range items {
		if it.scoped {
			ids = append(ids, it.id)
		}
	}
	return ids
}
