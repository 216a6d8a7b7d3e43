// Package kustomize builds an expanded source that is a kustomization, in process and offline.
package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/expand"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Kustomize keeps its schema in package variables.
var building sync.Mutex

// Find returns the kustomization at the top of an expanded source.
func Find(files []expand.File) (expand.File, bool) {
	for _, file := range files {
		if IsKustomization(file.Path) && (file.Manifest || !manifest.HasExtension(file.Path)) {
			return file, true
		}
	}
	return expand.File{}, false
}

// IsKustomization reports whether a file's name is one that kustomize builds.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// Build returns the objects of the kustomization in dir. files stand in for what is in dir; bases
// outside it are read from disk, but never from outside boundary, if that is set.
func Build(dir, boundary string, files []expand.File) (objects []*manifest.Object, warnings []string, err error) {
	top, _ := Find(files)
	fs := newOverlay(dir, boundary, files)
	built, err := run(fs)
	if fs.refused != nil {
		return nil, nil, fs.refused
	}
	if err == nil {
		objects, err = manifest.Parse(manifest.Text{Name: "its output", Data: built})
	} else if fs.sawSecret {
		err = errors.New(cmp.Or(harmless.FindString(err.Error()), "its message is withheld, since it may quote a secret; "+
			"to read it, take the Secrets and secretGenerator out for a moment"))
	}
	if err != nil {
		// Kustomize knows no lines, so the files' own faults lead.
		return nil, nil, errors.Join(faultsIn(fs.suspects, err), fmt.Errorf("%s: kustomize failed: %w", top.Source, err))
	}
	for _, object := range objects {
		object.Origin = manifest.Origin{File: top.Source}
	}
	return objects, fs.warnings, nil
}

func faultsIn(texts []manifest.Text, failure error) error {
	var all []*manifest.Object
	var errs []error
	for _, text := range texts {
		objects, err := manifest.Parse(text)
		all, errs = append(all, objects...), append(errs, err)
	}
	// A patch repeats its target's identity, so that alone is no fault.
	if strings.Contains(failure.Error(), "already registered id") {
		errs = append(errs, manifest.Duplicates(all, func(o *manifest.Object) manifest.Key { return o.ID.Key })...)
	}
	return errors.Join(errs...)
}

// harmless matches the parts of kustomize's usual errors that name only objects and files.
var harmless = regexp.MustCompile(`may not add resource with an already registered id: [^\s']+|no (resource matches|matches for Id) [^;']+|` +
	`failed to find unique target for patch [^\s']+|lstat [^\s']+: no such file or directory|security; file '[^']*' is not in or below`)

func run(fs *overlay) (built []byte, err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		// Kustomize panics on some malformed patches.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	// The default options allow no plugins, functions or Helm.
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(fs, fs.dir)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}
