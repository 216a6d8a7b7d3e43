package profile

import (
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/expand"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Sensitive reports whether a file holds a secret-bearing object, or may be part of one.
func (p *Profile) Sensitive(file expand.File) bool {
	read := file.Manifest && !p.Kustomized
	return p.sensitiveFiles[file.Path] || !read && manifest.MayHoldSecret(file.Data)
}

func (p *Profile) markSensitiveFiles() {
	holdsSecret := map[string]bool{}
	for _, object := range p.Objects {
		if manifest.IsSecret(object.Content) {
			holdsSecret[object.Origin.File] = true
		}
	}
	// Any file of a kustomization can be a generator's input.
	all := p.Kustomized && len(holdsSecret) > 0
	for _, file := range p.Files {
		if all || holdsSecret[file.Source] {
			for _, path := range slices.Concat(file.Includes, []string{file.Path}) {
				p.sensitiveFiles[path] = true
			}
		}
	}
}
