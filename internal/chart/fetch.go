package chart

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/download"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/paths"
)

// Reference says where a chart is. Its fields are the arguments of the chart block.
type Reference struct {
	// Name is the chart's name in Repository. Without a repository it is a folder, an archive, an
	// oci:// reference, a git address or a URL.
	Name       string
	Repository string
	// Version is exact, with or without a leading v. An OCI digest may stand in its place.
	Version string
}

// Fetched is a chart with its dependencies.
type Fetched struct {
	// Chart is not shared with any other call, so the caller may change it.
	Chart *helmchart.Chart
	// Origin is what messages put before the name of one of the chart's files.
	Origin   string
	Warnings []string
}

// Fetch loads a chart, and downloads it first if it is not local.
func Fetch(_ context.Context, _ *download.Client, ref Reference) (*Fetched, error) {
	if ref.Repository != "" {
		return nil, errors.New("a chart must be a folder or an archive")
	}
	info, err := os.Stat(ref.Name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.Name, paths.Cause(err))
	}
	fetched := &Fetched{Origin: filepath.ToSlash(filepath.Clean(ref.Name))}
	if info.IsDir() {
		fetched.Chart, err = loadFolder(ref.Name, "")
	} else {
		fetched.Chart, err = loadArchiveFile(ref.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fetched.Origin, err)
	}
	return fetched, nil
}
