package provider

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/profile"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/cluster"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

const noDiffs = "NO DIFFS FOUND"

// diffs returns the diff attribute.
func (c *config) diffs(changes []cluster.Change) map[string]string {
	if len(changes) == 0 {
		return map[string]string{"": noDiffs}
	}
	diffs := make(map[string]string, len(changes))
	for _, change := range changes {
		diffs[change.Name()] = c.diffOf(change)
	}
	return diffs
}

func (c *config) diffOf(change cluster.Change) string {
	result := change.Diff(c.display)
	if change.Action == cluster.Create && !c.verboseDiffs {
		return fmt.Sprintf("TO BE CREATED (%s)", plaintext.Count(result.Added, "line"))
	}
	return result.Text
}

// summaries returns the changes attribute.
func summaries(changes []cluster.Change) map[string]string {
	lines := make(map[string]string, len(changes))
	for _, change := range changes {
		lines[change.ID.String()] = change.Summary()
	}
	return lines
}

// preview returns a plan's diffs for a warning, as one entry, so that no object is left out.
func (c *config) preview(plan *cluster.Plan) []string {
	if len(plan.Changes) == 0 {
		return []string{noDiffs}
	}
	var out strings.Builder
	for _, change := range plan.Changes {
		fmt.Fprintf(&out, "%s:\n%s\n", change.Name(), plaintext.Indent(c.diffOf(change)))
	}
	return []string{out.String()}
}

// expandedFiles returns the expanded_files attribute.
func expandedFiles(loaded *profile.Profile) map[string]string {
	files := make(map[string]string, len(loaded.Files))
	for _, file := range loaded.Files {
		switch text := plaintext.Decode(file.Data); {
		case loaded.Sensitive(file):
			files[file.Path] = manifest.Masked
		case !utf8.Valid(text):
			files[file.Path] = fmt.Sprintf("(binary, %s)", plaintext.Count(len(text), "byte"))
		default:
			files[file.Path] = plaintext.Printable(string(text))
		}
	}
	return files
}
