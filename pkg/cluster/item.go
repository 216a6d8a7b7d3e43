package cluster

import (
	"fmt"
	"slices"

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
	ignored []tree.Path
	// prior is nil for an object that is new to the profile.
	prior *entry
	// uses holds the configuration whose changes restart this workload.
	uses []*item
	// uid is the one that the live object has or will have, or "" while that is unknown.
	uid string
	// holder is the intent of the profile whose stamp a plan has found on the object.
	holder intent
}

func newItem(o *manifest.Object) *item {
	ignored, _ := tree.ParsePaths(o.Directives.IgnoreFields) // manifest.Parse has checked them.
	for _, path := range ignored {
		if o.ID.GroupKind() == "Secret" && path[0].Key == "stringData" {
			path[0].Key = "data" // That is where Tidy puts it.
		}
	}
	return &item{object: o, id: o.ID, content: manifest.Tidy(o.Content), hash: o.Hash(), ignored: ignored}
}

func (it *item) scope(namespaced bool, fallback string) {
	it.id, it.scoped = scoped(it.id, namespaced, fallback), true
	if it.content = tree.Without(it.content, "metadata", "namespace"); namespaced {
		it.content = tree.With(it.content, it.id.Namespace, "metadata", "namespace")
	}
}

func (it *item) rank() manifest.Rank { return it.object.Rank() }

func (it *item) isChanged() bool {
	return it.prior == nil || it.prior.Hash != it.hash
}

func (it *item) isSecret(live *object) bool {
	return manifest.IsSecret(it.content) || live != nil && manifest.IsSecret(live.Object)
}

// dependsOnSecret is true where the hash cannot tell that nothing has changed.
func (it *item) dependsOnSecret() bool {
	return it.isSecret(nil) || slices.ContainsFunc(it.uses, (*item).dependsOnSecret)
}

func (it *item) name() string {
	return fmt.Sprintf("%s: %s", it.object.Origin, it.id.Ref())
}

func (it *item) fault(live *object, err error) error {
	return about(it.name(), it.isSecret(live), err)
}

// desired returns what to send for an object that is now live, or nil.
func (it *item) desired(live *object, profile string) map[string]any {
	content := withServiceAccount(it.withIgnored(live))
	if len(it.uses) > 0 {
		content = tree.With(content, it.configDigest(), digestPath(it.id)...)
	}
	if profile == "" {
		// Only the profile that has the object knows which of its values are write-only.
		if profile = stampOf(live); profile != "" && annotationOf(live, manifest.AnnotationSensitive) == "true" {
			content = tree.With(content, "true", sensitivePath...)
		}
	}
	if profile != "" {
		content = tree.With(content, profile, "metadata", "annotations", manifest.AnnotationProfile)
	}
	return tree.With(content, it.hash, "metadata", "annotations", manifest.AnnotationHash)
}

// withIgnored returns the manifest with the live values of its ignored fields. Left out, a field
// that we own would fall back to its default.
func (it *item) withIgnored(live *object) map[string]any {
	content := it.content
	if live != nil && len(it.ignored) > 0 {
		current := manifest.Tidy(live.Object)
		for _, path := range it.ignored {
			content = path.Copy(content, current)
		}
	}
	return content
}

// podSpecField returns the path to a field of an object's pod spec, or nil if it has none.
func podSpecField(id manifest.ID, field string) []string {
	template := manifest.PodTemplate(id)
	if template == nil && id.GroupKind() != "Pod" {
		return nil
	}
	return append(template, "spec", field)
}

// withServiceAccount sets both names of the field. The server fills in each from the other, so
// if we owned only one, removing it would change nothing.
func withServiceAccount(content map[string]any) map[string]any {
	id := manifest.IDOf(content)
	name, alias := podSpecField(id, "serviceAccountName"), podSpecField(id, "serviceAccount")
	if name == nil {
		return content
	}
	if account := tree.Get(content, name...); account != nil {
		return tree.With(content, account, alias...)
	}
	if account := tree.Get(content, alias...); account != nil {
		return tree.With(content, account, name...)
	}
	return content
}
