package kustomize

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/paths"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/yamldoc"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/expand"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// overlay shows kustomize the expanded files in place of the source, and checks what it reads.
type overlay struct {
	filesys.FileSystem
	dir, boundary string
	files         map[string]expand.File

	// Kustomize swallows some read errors and rewords the rest, so they are kept here.
	refused   error
	faults    []error
	sawSecret bool
}

func newOverlay(dir, boundary string, files []expand.File) *overlay {
	o := &overlay{FileSystem: filesys.MakeFsOnDisk(), dir: paths.Real(dir), boundary: boundary, files: map[string]expand.File{}}
	for _, file := range files {
		o.files[paths.Real(filepath.Join(o.dir, filepath.FromSlash(file.Path)))] = file
	}
	return o
}

func (o *overlay) Exists(path string) bool {
	_, expanded := o.files[paths.Real(path)]
	return expanded || o.FileSystem.Exists(path)
}

func (o *overlay) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	path = paths.Real(path)
	if _, expanded := o.files[path]; expanded {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return o.FileSystem.CleanedAbs(path)
}

func (o *overlay) ReadFile(path string) ([]byte, error) {
	file, expanded := o.files[paths.Real(path)]
	if !expanded {
		file.Source = paths.Display(path, o.boundary)
		if o.boundary != "" && !paths.Within(o.boundary, path) {
			return nil, o.refuse(fmt.Errorf("%s: a kustomization leads out of the repository", file.Source))
		}
		var err error
		if file.Data, err = o.FileSystem.ReadFile(path); err != nil {
			return nil, err
		}
	}
	text := plaintext.Decode(file.Data)
	o.sawSecret = o.sawSecret || manifest.MayHoldSecret(text)
	if manifest.HasExtension(path) || isKustomization(filepath.Base(path)) {
		if err := o.check(file, text); err != nil {
			return nil, o.refuse(err)
		}
	}
	return text, nil
}

func (o *overlay) refuse(err error) error {
	if o.refused == nil {
		o.refused = err
	}
	return err
}

// check refuses what kustomize must not be given. Other faults count only if the build fails,
// since the file may be a generator's input, which need not be valid YAML.
func (o *overlay) check(file expand.File, text []byte) error {
	source := manifest.Text{Name: file.Source, Data: text, Lines: file.Lines}
	for doc, err := range yamldoc.Documents(text) {
		if err != nil {
			fault := source.Fault(err.Line, err.Related, err.Message)
			if err.OverLimit || err.Duplicate {
				return fault
			}
			o.faults = append(o.faults, fault)
			continue
		}
		content, _ := doc.Value.(map[string]any)
		if !isKustomization(filepath.Base(file.Source)) && !isKustomization(file.Path) && content["apiVersion"] != "builtin" {
			continue
		}
		for field, value := range content {
			if isRemote(field, value) {
				return source.Fault(doc.Line(field), 0, field+" names a remote address; a build reads only local files, "+
					"so copy it in, or give it a profile with a git source")
			}
		}
	}
	return nil
}

// Kustomize would run git, or download, for an entry of these forms.
var remote = regexp.MustCompile(`(?i)^([^=\s]*=)?(git::|[a-z]+://|github\.com[/:]|[^/\s@]+@)`)

func isRemote(field string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if isRemote(key, child) {
				return true
			}
		}
	case []any:
		for _, item := range value {
			if isRemote(field, item) {
				return true
			}
		}
	case string:
		switch field {
		case "resources", "bases", "components", "crds", "generators", "transformers", "validators",
			"configurations", "patchesStrategicMerge", "path", "paths", "files", "envs", "env":
			return !strings.Contains(value, "\n") && remote.MatchString(value)
		}
	}
	return false
}
