package profile

import (
	"fmt"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/gitsource"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// likelyMistakes lists what is allowed, but would lose an object without a word if it is not meant.
func (l loader) likelyMistakes(p *Profile) (warnings []string) {
	if l.options.Boundary != "" {
		for _, submodule := range gitsource.Submodules(l.options.Boundary, l.source) {
			warnings = append(warnings, submodule+": not applied, since submodules are not fetched; give it a profile of its own")
		}
	}
	const silence = "; if that is meant, list it under exclude"
	included := map[string]bool{}
	for _, file := range p.Files {
		for _, path := range file.Includes {
			included[path] = true
		}
	}
	for _, file := range p.Files {
		switch name, misnamed := strings.CutSuffix(file.Path, ".gotpl"); {
		case file.Excluded:
		case misnamed && manifest.HasExtension(name) && !included[file.Path]:
			warnings = append(warnings, file.Source+": not applied, since a template is named like a.gotpl.yaml"+silence)
		case file.Included && !p.Kustomized:
			if objects, _ := manifest.Parse(manifest.Text{Data: file.Data}); len(objects) > 0 {
				warnings = append(warnings, file.Source+": not applied, since a template includes it"+silence)
			}
		}
	}
	for _, object := range p.Objects {
		for _, name := range object.Directives.Unknown {
			warnings = append(warnings, fmt.Sprintf("%s: annotation %s has no effect; is it misspelt?", object.Origin, name))
		}
	}
	return warnings
}
