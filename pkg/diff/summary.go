package diff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// mostPaths is how many fields a summary names before it names their parents instead.
const mostPaths = 6

// Summary says in one line what matters about an update, such as "image app:1 -> app:2, restarts
// pods" or "labels only". With drift set, the manifest is unchanged and the live object is not.
// The wording is for people, and may change.
func Summary(before, after map[string]any, drift bool) string {
	secret := manifest.IsSecret(before) || manifest.IsSecret(after)
	before, after = manifest.Mask(before, after)
	edits := collectEdits(nil, before, after)

	var parts []string
	if drift {
		parts = []string{"reverts drift in " + strings.Join(shortPaths(edits), ", ")}
	} else {
		parts = describe(edits, secret)
	}
	if restartsPods(before, after) {
		parts = append(parts, "restarts pods")
	} else if len(parts) == 1 && (parts[0] == "labels" || parts[0] == "annotations") {
		parts[0] += " only"
	}
	return plaintext.Line(strings.Join(parts, ", "))
}

type edit struct {
	path          tree.Path
	before, after any
}

func collectEdits(path tree.Path, before, after any) []edit {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	var edits []edit
	wholeItem := (before == nil || after == nil) && len(path) > 0 && path[len(path)-1].Equals != ""
	if old, updated := children(before), children(after); old != nil && updated != nil && !wholeItem {
		steps := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(updated))
		slices.SortFunc(steps, func(a, b tree.Step) int { return strings.Compare(a.Key+a.Equals, b.Key+b.Equals) })
		for _, step := range slices.Compact(steps) {
			edits = append(edits, collectEdits(append(slices.Clip(path), step), old[step], updated[step])...)
		}
	}
	if len(edits) == 0 {
		return []edit{{path: path, before: before, after: after}}
	}
	return edits
}

// children returns the entries of a map, or the items of a list that all have their own name.
func children(value any) map[tree.Step]any {
	out := map[tree.Step]any{}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, child := range value {
			out[tree.Step{Key: key}] = child
		}
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			step := tree.Step{Key: "name", Equals: tree.String(fields, "name")}
			if step.Equals == "" || strings.HasPrefix(step.Equals, "(sensitive") || out[step] != nil {
				return nil
			}
			out[step] = item
		}
	default:
		return nil
	}
	return out
}

func describe(edits []edit, secret bool) []string {
	var values, metadata []string
	var rest []edit
	for _, e := range edits {
		path, field := "."+e.path.String(), e.path[len(e.path)-1].Key
		switch {
		case !secret && e.before != nil && e.after != nil && isScalar(e.after) && (field == "image" || path == ".spec.replicas"):
			values = append(values, fmt.Sprintf("%s %v -> %v", field, e.before, e.after))
		case field == manifest.AnnotationConfigDigest:
			values = append(values, "configuration changed")
		case isUnder(e.path, "labels"):
			metadata = append(metadata, "labels")
		case isUnder(e.path, "annotations"):
			metadata = append(metadata, "annotations")
		default:
			rest = append(rest, e)
		}
	}
	return distinct(slices.Concat(values, shortPaths(rest), metadata))
}

// isUnder reports whether a path leads into that field of an object's or a template's metadata.
func isUnder(path tree.Path, field string) bool {
	i := slices.Index(path, tree.Step{Key: "metadata"})
	return i >= 0 && i+1 < len(path) && path[i+1].Key == field
}

func isScalar(value any) bool {
	_, isList := value.([]any)
	return !isList && children(value) == nil
}

// shortPaths names the edited fields, or as deep a level of their parents as keeps the list short.
func shortPaths(edits []edit) []string {
	depth := 0
	for _, e := range edits {
		depth = max(depth, len(e.path))
	}
	for ; ; depth-- {
		var names []string
		for _, e := range edits {
			names = append(names, e.path[:min(depth, len(e.path))].String())
		}
		if names = slices.Compact(names); len(names) <= mostPaths || depth <= 1 {
			return names
		}
	}
}

func distinct(items []string) []string {
	var out []string
	for _, item := range items {
		if !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}

func restartsPods(before, after map[string]any) bool {
	switch manifest.IDOf(after).GroupKind() {
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps":
		return tree.String(after, "spec", "updateStrategy", "type") != "OnDelete" &&
			!reflect.DeepEqual(tree.Get(before, "spec", "template"), tree.Get(after, "spec", "template"))
	}
	return false
}
