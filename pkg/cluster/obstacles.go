package cluster

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/fields"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// aroundObstacles handles an apply that the server finds invalid. An apply keeps the fields of
// others, and those can be in the way: the defaults of rollingUpdate when the strategy becomes
// Recreate, a port that someone renumbered, a probe's earlier handler. This finds the fewest
// fields, near those that the server names, without which the object is valid.
func (c comparison) aroundObstacles(ctx context.Context, w writer) (prediction, error) {
	p := c.locally()
	merged := p.content
	without := func(paths []fieldpath.Path) error {
		set := fieldpath.NewSet(paths...)
		content, err := c.rehearse(ctx, w, fields.Remove(merged, set))
		if err == nil {
			p.content, p.obstacles = content, set
		}
		return err
	}
	refusal := without(nil)
	if !isInvalid(refusal) {
		return p, refusal
	}

	suspects := filter(fields.Extras(manifest.Tidy(merged), p.owned), func(path fieldpath.Path) bool { return isNear(path, refusal) })
	if err := without(suspects); isInvalid(err) {
		return p, c.classify(ctx, w, refusal)
	} else if err != nil {
		return p, err
	}
	for i := len(suspects) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(suspects), i, i+1)
		if err := without(fewer); err == nil {
			suspects = fewer
		} else if !isRefusal(err) {
			return p, err
		}
	}
	return p, nil
}

var listIndex = regexp.MustCompile(`\[[^\]]*\]`)

// isNear reports whether a path lies above a field that a refusal names, or under its parent.
func isNear(path fieldpath.Path, refusal error) bool {
	var names string
	for _, element := range path {
		if element.FieldName != nil {
			names += *element.FieldName + "."
		}
	}
	details := statusOf(refusal).Details
	if details == nil || strings.HasPrefix(names, "metadata.") {
		return false
	}
	for _, cause := range details.Causes {
		field := listIndex.ReplaceAllString(cause.Field, "")
		if strings.HasPrefix(field, names) || strings.HasPrefix(names, field[:strings.LastIndex(field, ".")+1]) {
			return true
		}
	}
	return false
}
