package fields

import (
	"reflect"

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
