package ssa

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/fields"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Owned is a short digest of the fields that we own and keep at the manifest's values. Unlike
// Fingerprint, it changes only when someone changes or removes one of them. States hold the result.
func Owned(id manifest.ID, live metav1.Object) string {
	ignored := kinds.IgnoredPaths(id, live.GetAnnotations()[manifest.AnnotationIgnoreFields])
	var owned []string
	fields.Decode(ourEntry(live)).Iterate(func(path fieldpath.Path) {
		text := path.String()
		// Profiles write the stamp without an apply.
		if text != ".metadata.annotations."+manifest.AnnotationProfile &&
			!slices.ContainsFunc(ignored, func(other tree.Path) bool { return overlaps(path, other) }) {
			owned = append(owned, text)
		}
	})
	slices.Sort(owned)
	return manifest.Digest(owned)[:10]
}

// overlaps reports whether one path leads through the other. Only a selector on the key of a list
// can be matched without the object, so any other stands for every item.
func overlaps(path fieldpath.Path, other tree.Path) bool {
	for i, element := range path[:min(len(path), len(other))] {
		if element.FieldName != nil && *element.FieldName != other[i].Key {
			return false
		}
		if element.Key == nil {
			continue
		}
		for _, key := range *element.Key {
			if key.Name == other[i].Key && key.Value.IsString() && key.Value.AsString() != other[i].Equals {
				return false
			}
		}
	}
	return true
}

// LaterWriters names the field managers that have written to an object since our last apply did,
// apart from its status. One that has only removed fields leaves no trace.
func LaterWriters(live metav1.Object) string {
	var names []string
	since := LastApplied(live)
	for _, e := range live.GetManagedFields() {
		if !isOurs(e) && e.Subresource != "status" && (e.Time == nil || !e.Time.Time.Before(since)) {
			names = append(names, e.Manager)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " or ")
}
