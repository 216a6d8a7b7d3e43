package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/cli"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/paths"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/profile"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

func (a *app) write(arguments profile.Arguments, loaded *profile.Profile) error {
	if loaded.Declared != nil && loaded.Declared.Generates {
		a.status.Note(standInWarning)
	}
	switch a.output {
	case "-":
		return writeStream(loaded.Objects)
	case "":
		dir, err := os.MkdirTemp("", "kaexpand-")
		if err != nil {
			return err
		}
		fmt.Println(dir)
		return writeFiles(dir, loaded)
	}

	for _, file := range loaded.Files {
		target := filepath.Join(a.output, filepath.FromSlash(file.Path))
		inChart := arguments.Chart != nil && arguments.Chart.Repository == "" && paths.Within(arguments.Chart.Name, target)
		if inChart || arguments.Source != "" && paths.Within(arguments.Source, target) {
			return fmt.Errorf("%s: the output would be written into the source; choose another folder", a.output)
		}
	}
	if err := os.MkdirAll(a.output, 0o755); err != nil {
		return err
	}
	written := openRecord(a.output)
	if err := errors.Join(written.removeStale(loaded.Files), writeFiles(a.output, loaded)); err != nil {
		return err
	}
	if err := written.save(loaded.Files); err != nil {
		a.status.Note("Warning: a later run cannot clean up after this one: %v", err)
	}
	if strays := strayManifests(a.output, loaded); len(strays) > 0 {
		a.status.Note("Warning: %s also holds manifests that are no part of this expansion: %s", a.output, plaintext.Some(strays, 10, ", "))
	}
	return nil
}

func yamlStream(objects []*manifest.Object) (string, error) {
	var stream strings.Builder
	for _, object := range objects {
		text, err := yaml.Dump(object.Content, yaml.WithV2Defaults(), yaml.WithLineWidth(-1))
		if err != nil {
			return "", fmt.Errorf("%s: %w", object.Origin, err)
		}
		stream.WriteString("---\n" + string(text))
	}
	return stream.String(), nil
}

func writeStream(objects []*manifest.Object) error {
	text, err := yamlStream(objects)
	if err != nil {
		return err
	}
	if cli.IsTerminal(os.Stdout) {
		text = plaintext.Printable(text)
	}
	_, err = os.Stdout.WriteString(text)
	return err
}

func writeFiles(dir string, loaded *profile.Profile) error {
	// Through a Root, no link in the folder can lead a write out of it.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, file := range loaded.Files {
		mode := file.Mode | 0o600
		if loaded.Sensitive(file) {
			mode &^= 0o077
		}
		// Removing first applies the mode, and replaces a link instead of writing through it.
		if err := root.Remove(file.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", dir, err)
		}
		if err := errors.Join(root.MkdirAll(path.Dir(file.Path), 0o755), root.WriteFile(file.Path, file.Data, mode)); err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
	}
	return nil
}

func strayManifests(dir string, loaded *profile.Profile) []string {
	ours := map[string]bool{}
	for _, file := range loaded.Files {
		ours[file.Path] = true
	}
	var strays []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if manifest.HasExtension(name) && !ours[name] {
			strays = append(strays, name)
		}
		return nil
	})
	return strays
}
