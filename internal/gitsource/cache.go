package gitsource

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/paths"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
)

const fetchTimeout = 10 * time.Minute

// Cache fetches each repository and ref once. The zero value is ready; Close removes the clones.
type Cache struct {
	mu     sync.Mutex
	clones map[[2]string]func() (string, error)
	dirs   []string
}

// Checkout returns the folder of the clone, and the place in it that the address names.
func (c *Cache) Checkout(ctx context.Context, source string) (root, path string, err error) {
	a, err := parseAddress(source)
	if err == nil {
		root, err = c.clone(ctx, a)()
	}
	path = filepath.Join(root, a.path)
	if err == nil && !paths.Within(root, path) {
		err = fmt.Errorf("the path %q leads out of the repository", filepath.ToSlash(a.path))
	}
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", Redact(source), err)
	}
	return root, path, nil
}

// Close removes the clones. The next Checkout fetches anew.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, dir := range c.dirs {
		_ = os.RemoveAll(dir) // What stays is only a temporary folder.
	}
	c.clones, c.dirs = nil, nil
}

func (c *Cache) clone(ctx context.Context, a address) func() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := [2]string{a.repository, a.ref}
	if c.clones[key] == nil {
		dir, err := os.MkdirTemp("", "kubeapply-git-")
		if err != nil {
			return func() (string, error) { return "", err }
		}
		if c.clones == nil {
			c.clones = map[[2]string]func() (string, error){}
		}
		c.dirs = append(c.dirs, dir)
		c.clones[key] = sync.OnceValues(func() (string, error) { return fetch(ctx, a, paths.Real(dir)) })
	}
	return c.clones[key]
}

var commitForm = regexp.MustCompile(`^[0-9a-fA-F]{4,64}$`)

// fetch keeps git's own files beside the work tree, where no path or link of the source reaches.
func fetch(ctx context.Context, a address, dir string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	work := filepath.Join(dir, "work")
	if err := os.Mkdir(work, 0o700); err != nil {
		return "", err
	}
	git := func(args ...string) error {
		command := exec.CommandContext(ctx, "git", args...)
		command.Dir, command.WaitDelay = work, time.Second
		command.Env = append(environment(), "GIT_DIR="+filepath.Join(dir, "git"), "GIT_WORK_TREE="+work)
		out, err := command.CombinedOutput()
		if errors.Is(err, exec.ErrNotFound) {
			return errors.New("a git source needs git on PATH")
		}
		if err != nil {
			return fmt.Errorf("git %s of %q failed: %w\n%s", args[0], a.ref, err, plaintext.Indent(a.scrub(string(out))))
		}
		return nil
	}

	if err := git("init", "--quiet"); err != nil {
		return "", err
	}
	commit := "FETCH_HEAD"
	err := git("fetch", "--quiet", "--depth=1", "--no-tags", "--", a.repository, a.ref)
	if err != nil && commitForm.MatchString(a.ref) {
		// Servers hand out a commit only by its whole ID, and some not even then.
		commit = a.ref
		err = git("fetch", "--quiet", "--tags", "--", a.repository, "+refs/heads/*:refs/remotes/origin/*")
	}
	if err != nil {
		return "", err
	}
	return work, git("checkout", "--quiet", "--detach", commit, "--")
}

// environment drops what points git at another repository, as it does inside a git hook.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
	})
	return append(env, "GIT_TERMINAL_PROMPT=0")
}
