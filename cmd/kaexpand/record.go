package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/paths"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/expand"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// record is the list of what the last run wrote into an output folder. It is kept in the user's
// cache, since the folder itself must mirror the source and nothing else.
type record struct {
	dir, file string
}

// stamp tells a file from one that someone has put in its place. It holds no hash of the content,
// which may be a secret.
type stamp struct {
	Size, Modified int64
}

func openRecord(dir string) record {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = filepath.Join(os.TempDir(), fmt.Sprint("cache-", os.Getuid()))
	}
	return record{dir: dir, file: filepath.Join(cache, "kaexpand", manifest.Digest(paths.Real(dir))+".json")}
}

func (r record) stampOf(name string) (stamp, error) {
	info, err := os.Lstat(filepath.Join(r.dir, filepath.FromSlash(name)))
	if err != nil {
		return stamp{}, err
	}
	return stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}

// removeStale deletes what the last run wrote, nobody has touched since, and this run does not write.
func (r record) removeStale(files []expand.File) error {
	var stale map[string]stamp
	if text, err := os.ReadFile(r.file); err != nil || json.Unmarshal(text, &stale) != nil {
		return nil //nolint:nilerr // Without a record, nothing is known to be ours.
	}
	for _, file := range files {
		delete(stale, file.Path)
	}
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for name, written := range stale {
		if now, err := r.stampOf(name); err != nil || now != written {
			continue
		}
		if err := root.Remove(name); err != nil {
			return fmt.Errorf("%s: %w", r.dir, err)
		}
		// Remove fails on a folder that is not empty.
		for dir := path.Dir(name); dir != "." && root.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	}
	return nil
}

func (r record) save(files []expand.File) (err error) {
	stamps := make(map[string]stamp, len(files))
	for _, file := range files {
		if stamps[file.Path], err = r.stampOf(file.Path); err != nil {
			return err
		}
	}
	text, _ := json.Marshal(stamps)
	if err := os.MkdirAll(filepath.Dir(r.file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(r.file, text, 0o600)
}
