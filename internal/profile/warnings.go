package profile

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/gitsource"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

var (
	// misnamed matches the names that other tools give their templates.
	misnamed = regexp.MustCompile(`(?i)\.(ya?ml|json)\.(gotpl|gotmpl|tpl|tmpl|tftpl)$`)
	action   = regexp.MustCompile(`\{\{[^{}\n]*\.Parameters\b`)
)

// likelyMistakes lists what is allowed, but would go wrong without a word if it is not meant.
func (l loader) likelyMistakes(p *Profile) (warnings []string) {
	if l.options.Boundary != "" {
		for _, submodule := range gitsource.Submodules(l.options.Boundary, l.source) {
			warnings = append(warnings, submodule+": not applied, since submodules are not fetched; give it a profile of its own")
		}
	}
	if len(p.Objects) == 0 {
		warnings = append(warnings, "the profile has no objects; manifests are the .yaml, .yml and .json files of the source")
	}
	const silence = "; if that is meant, list it under exclude"
	included := map[string]bool{}
	for _, file := range p.Files {
		for _, path := range file.Includes {
			included[path] = true
		}
	}
	for _, file := range p.Files {
		switch {
		case file.Excluded:
		case misnamed.MatchString(file.Path) && !included[file.Path] && !bytes.Contains(file.Data, []byte("define")):
			warnings = append(warnings, file.Source+": not applied, since a template is named like a.gotpl.yaml"+silence)
		case file.Manifest && !file.Template && action.Match(file.Data):
			line := 1 + bytes.Count(file.Data[:action.FindIndex(file.Data)[0]], []byte("\n"))
			warnings = append(warnings, fmt.Sprintf("%s:%d: the file is not a template, so the braces stay; name it like a.gotpl.yaml", file.Source, line))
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
