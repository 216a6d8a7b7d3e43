package kustomize

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/yamldoc"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/expand"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

func isYAML(path string) bool {
	return manifest.HasExtension(path) || IsKustomization(filepath.Base(path))
}

// check refuses what kustomize must not be given. Other faults count only if the build fails,
// since the file may be a patch or a generator's input, which need not be an object.
func (o *overlay) check(path string, file expand.File) error {
	text := manifest.Text{Name: file.Source, Data: file.Data, Lines: file.Lines, Secret: o.sawSecret}
	suspect := false
	for doc, err := range yamldoc.Documents(file.Data) {
		if err != nil {
			if err.OverLimit || err.Duplicate && isYAML(path) {
				return text.Fault(err.Line, err.Related, err.Message)
			}
			suspect = true
			continue
		}
		content, _ := doc.Value.(map[string]any)
		if !IsKustomization(filepath.Base(path)) && content["apiVersion"] != "builtin" {
			suspect = suspect || content["apiVersion"] != nil
			continue
		}
		for field, value := range content {
			if problem := o.checkField(filepath.Dir(path), field, value); problem != "" {
				return text.Fault(doc.Line(field), 0, field+" names "+problem)
			}
		}
	}
	if suspect && isYAML(path) {
		o.suspects = append(o.suspects, text)
	}
	return nil
}

func (o *overlay) checkField(dir, field string, value any) (problem string) {
	if isRemote(field, value) {
		return "a remote address; a build reads only local files, so copy it in, or give it a profile with a git source"
	}
	if items, _ := value.([]any); field == "resources" || field == "components" {
		for _, item := range items {
			if name, _ := item.(string); !filepath.IsAbs(name) && !o.Exists(filepath.Join(dir, name)) {
				return name + ", which does not exist; templates outside the source are not expanded"
			}
		}
	}
	return ""
}

var (
	// Kustomize would run git, or download, for an entry of these forms.
	remote     = regexp.MustCompile(`(?i)^([^=\s]*=)?(git::|[a-z]+://|github\.com[/:]|[^/\s@]+@[^/\s:]+[:/])`)
	pathFields = []string{
		"resources", "bases", "components", "crds", "generators", "transformers", "validators",
		"configurations", "patchesStrategicMerge", "path", "paths", "files", "envs", "env",
	}
)

func isRemote(field string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if isRemote(key, child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return isRemote(field, item) })
	case string:
		// Kustomize takes its keys in any letter case.
		isPath := slices.ContainsFunc(pathFields, func(name string) bool { return strings.EqualFold(name, field) })
		return isPath && !strings.Contains(value, "\n") && remote.MatchString(value)
	}
	return false
}
