package fields

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
)

// Project returns the part of content that a set names.
func Project(content map[string]any, set *Set) map[string]any {
	return asMap(project(content, set))
}

func project(content any, set *Set) any {
	parts, granular := elements(content, set)
	if !granular {
		return content
	}
	var kept []element
	for _, part := range parts {
		children, present := part.in(set)
		if children != nil {
			part.value = project(part.value, children)
			present = !tree.IsEmpty(part.value)
		}
		if present {
			kept = append(kept, part)
		}
	}
	return assemble(content, kept)
}

// Prune returns what the server leaves of content when a manager gives up the fields that it
// owned, and those in kept are still owned by it or by others. A struct that nobody has a field
// in any more goes whole, with its defaults.
func Prune(content map[string]any, owned, kept *Set) map[string]any {
	return asMap(prune(content, owned, kept))
}

func prune(content any, owned, kept *Set) any {
	parts, granular := elements(content, owned)
	if !granular {
		return content
	}
	var left []element
	for _, part := range parts {
		ownedChildren, wasOwned := part.in(owned)
		keptChildren, isKept := part.in(kept)
		if part.name.FieldName == nil {
			// To own a field of a list's item does not keep the item.
			isKept = kept != nil && kept.Members.Has(part.name)
		}
		if wasOwned && !isKept {
			continue
		}
		if ownedChildren != nil {
			part.value = prune(part.value, ownedChildren, keptChildren)
		}
		left = append(left, part)
	}
	return assemble(content, left)
}

// Remove returns content without the leaves of a set.
func Remove(content map[string]any, set *Set) map[string]any {
	return asMap(remove(content, set))
}

func remove(content any, set *Set) any {
	parts, granular := elements(content, set)
	if !granular {
		return content
	}
	var left []element
	for _, part := range parts {
		children, present := part.in(set)
		if children != nil {
			part.value = remove(part.value, children)
		}
		if children != nil || !present {
			left = append(left, part)
		}
	}
	return assemble(content, left)
}

// Merger applies a manifest to a live object as the server would, as far as that can be told
// without its defaults and webhooks.
type Merger struct {
	// Wanted is the manifest's fields, and Owned those that its manager has in the live object.
	Wanted, Owned *Set
	// Unchanged says that this manifest was the last one applied. A write by anyone else takes a
	// field from its owner, so each field in Owned is then as the server made it from the manifest.
	Unchanged bool
}

// Merge returns live with the manifest's values.
func (m Merger) Merge(live, manifest map[string]any) map[string]any {
	return asMap(m.merge(live, manifest, ""))
}

func (m Merger) merge(live, manifest any, field string) any {
	wanted, _ := elements(manifest, m.Wanted)
	inLive := index(live, m.Wanted)
	var merged []element
	for _, part := range wanted {
		children, isWanted := part.in(m.Wanted)
		ownedChildren, isOwned := part.in(m.Owned)
		current, exists := inLive(part.name)
		name := ""
		if part.name.FieldName != nil {
			name = *part.name.FieldName
		}
		switch {
		case !isWanted:
			continue
		case isOwned && !exists && (m.Unchanged || isZero(part.value)):
			continue // The server leaves zero values out.
		case children != nil:
			part.value = Merger{Wanted: children, Owned: ownedChildren, Unchanged: m.Unchanged}.merge(current, part.value, name)
		case exists && (isOwned && m.Unchanged || equivalent(current, part.value, holdsQuantities(field) || holdsQuantities(name))):
			part.value = current
		}
		merged = append(merged, part)
	}
	if reflect.TypeOf(live) == reflect.TypeOf(manifest) {
		others, _ := elements(live, m.Wanted)
		merged = append(merged, slices.DeleteFunc(others, func(part element) bool {
			_, isWanted := part.in(m.Wanted)
			return isWanted
		})...)
	}
	return assemble(manifest, merged)
}

func isZero(value any) bool {
	return tree.IsEmpty(value) || reflect.ValueOf(value).IsZero()
}

// equivalent reports whether the server would store want as have.
func equivalent(have, want any, quantity bool) bool {
	switch want := want.(type) {
	case map[string]any:
		entries := asMap(have)
		for name, child := range want {
			if !equivalent(entries[name], child, quantity || holdsQuantities(name)) {
				return false
			}
		}
		for name, child := range entries {
			if _, wanted := want[name]; !wanted && child != nil {
				return false
			}
		}
		return entries != nil || have == nil
	case []any:
		items, _ := have.([]any)
		return slices.EqualFunc(items, want, func(a, b any) bool { return equivalent(a, b, quantity) })
	}
	if have == want || !quantity {
		return have == want
	}
	a, errA := resource.ParseQuantity(fmt.Sprint(have))
	b, errB := resource.ParseQuantity(fmt.Sprint(want))
	return errA == nil && errB == nil && a.Equal(b)
}

func holdsQuantities(field string) bool {
	return slices.Contains([]string{"limits", "requests", "hard", "capacity", "overhead", "sizeLimit"}, field)
}

// MergePatch returns the JSON merge patch that turns one object into another.
func MergePatch(from, to map[string]any) map[string]any {
	patch := map[string]any{}
	for name := range from {
		if _, stays := to[name]; !stays {
			patch[name] = nil
		}
	}
	for name, child := range to {
		switch {
		case reflect.DeepEqual(from[name], child):
		case asMap(from[name]) != nil && asMap(child) != nil:
			patch[name] = MergePatch(asMap(from[name]), asMap(child))
		default:
			patch[name] = child
		}
	}
	return patch
}
