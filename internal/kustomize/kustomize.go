// Package kustomize builds an expanded source that is a kustomization, in process and offline.
package kustomize

import (
	"errors"
	"fmt"
	"slices"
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
		if isKustomization(file.Path) && (file.Manifest || !manifest.HasExtension(file.Path)) {
			return file, true
		}
	}
	return expand.File{}, false
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// Build returns the objects of the kustomization in dir. files stand in for what is in dir; bases
// outside it are read from disk, but never from outside boundary, if that is set.
func Build(dir, boundary string, files []expand.File) ([]*manifest.Object, error) {
	top, _ := Find(files)
	fs := newOverlay(dir, boundary, files)
	built, err := run(fs)
	switch {
	case fs.refused != nil:
		return nil, fs.refused
	case err != nil && fs.sawSecret:
		err = errors.New("its message is withheld, since it may quote a secret; run kustomize build on kaexpand's output to read it")
		fallthrough
	case err != nil:
		return nil, errors.Join(append(fs.faults, fmt.Errorf("%s: kustomize failed: %w", top.Source, err))...)
	}
	objects, err := manifest.Parse(manifest.Text{Name: top.Source + " (built)", Data: built})
	for _, object := range objects {
		object.Origin = manifest.Origin{File: top.Source}
	}
	return objects, err
}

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
