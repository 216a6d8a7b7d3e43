package kustomize

import (
	"bytes"
	"fmt"
	"path/filepath"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/paths"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/expand"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// overlay shows kustomize the expanded files in place of the source, and checks what it reads.
type overlay struct {
	filesys.FileSystem
	dir, boundary string
	files         map[string]expand.File
	// inputs holds the files that generators take whole.
	inputs map[string]bool

	// Kustomize swallows some read errors and rewords the rest, so they are kept here.
	refused   error
	suspects  []manifest.Text
	sawSecret bool
	warnings  []string
}

func newOverlay(dir, boundary string, files []expand.File) *overlay {
	o := &overlay{FileSystem: filesys.MakeFsOnDisk(), dir: paths.Real(dir), boundary: boundary, files: map[string]expand.File{}, inputs: map[string]bool{}}
	for _, file := range files {
		o.files[o.place(file)] = file
	}
	return o
}

// find returns an expanded file. A template answers to its name on disk too.
func (o *overlay) find(path string) (expand.File, bool) {
	file, expanded := o.files[paths.Real(filepath.FromSlash(expand.OutputPath(filepath.ToSlash(path))))]
	return file, expanded
}

func (o *overlay) Exists(path string) bool {
	_, expanded := o.find(path)
	return expanded || o.FileSystem.Exists(path)
}

func (o *overlay) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	file, expanded := o.find(path)
	if !expanded {
		return o.FileSystem.CleanedAbs(paths.Real(path))
	}
	path = o.place(file)
	return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
}

func (o *overlay) place(file expand.File) string {
	return paths.Real(filepath.Join(o.dir, filepath.FromSlash(file.Path)))
}

func (o *overlay) ReadFile(path string) ([]byte, error) {
	file, expanded := o.find(path)
	if !expanded {
		file.Source = paths.Display(path, o.boundary)
		if o.boundary != "" && !paths.Within(o.boundary, path) {
			return nil, o.refuse(fmt.Errorf("%s: a kustomization leads out of the repository", file.Source))
		}
		var err error
		if file.Data, err = o.FileSystem.ReadFile(path); err != nil {
			return nil, err
		}
		if expand.OutputPath(file.Source) != file.Source {
			o.warnings = append(o.warnings, file.Source+": read as it is, since it is excluded or lies outside the source")
		}
	}
	o.sawSecret = o.sawSecret || manifest.MayHoldSecret(file.Data)
	if err := o.check(path, file); err != nil {
		return nil, o.refuse(err)
	}
	// Kustomize copes with CRLF, but not with every byte-order mark.
	if o.parses(path) && (!utf8.Valid(file.Data) || bytes.HasPrefix(file.Data, []byte("\ufeff"))) {
		return plaintext.Decode(file.Data), nil
	}
	return file.Data, nil
}

func (o *overlay) refuse(err error) error {
	if o.refused == nil {
		o.refused = err
	}
	return err
}
