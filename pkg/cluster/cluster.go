// Package cluster is the engine: it refreshes, plans, applies and destroys profiles on one
// cluster, with server-side apply. It knows no Terraform. docs/architecture.md has its rules.
package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// DefaultConcurrency is the number of requests in flight. docs/performance.md has the reason.
const DefaultConcurrency = 64

// Options hold for all profiles of a Cluster. The zero value is the default behaviour.
type Options struct {
	// Concurrency bounds the requests in flight; 0 means DefaultConcurrency.
	Concurrency int
	// NoNamespaces leaves a missing namespace missing, so that the apply fails.
	NoNamespaces bool
	// NoDeletes means that nothing is ever deleted or recreated.
	NoDeletes bool
	// NoDryRun compares locally, so that the right to get objects is enough to plan.
	NoDryRun bool
	// Log, if set, is told of each request. It is never given an object's content.
	Log func(ctx context.Context, message string)
	// Progress, if set, is told how far a step has come, from many goroutines.
	Progress func(step string, done, total int)
}

// Profile is the objects that are wanted, and how they are to be applied.
type Profile struct {
	Objects []*manifest.Object
	// Namespace is for the namespaced objects that name none. "" means the connection's.
	Namespace string
	// Policy is for the objects that name none. "" means manifest.PolicyDelete.
	Policy manifest.Policy
	// AllowEmpty lets a profile without objects prune those that it had.
	AllowEmpty bool
	// NoDiff plans from hashes alone, and applies every object.
	NoDiff bool
	// Wait makes an apply end only when the objects are ready.
	Wait    bool
	Outputs []Output
	// FirstPlan says that a Plan is known not to be the second. Only then does it turn Provisional
	// over what other profiles have announced, of which a second plan may hear more than the first.
	FirstPlan bool
	// StartTimeout is how long to wait for a control plane that does not answer yet.
	StartTimeout time.Duration
}

// Cluster is safe for concurrent use, and connects when it first needs to. It serves one run,
// since it remembers how it found each object that it has written: see Plan.
//
// Calls retry what is transient until their context's deadline or, without one, for some seconds.
type Cluster struct {
	options Options
	client  func() (*client, error)
	slots   chan struct{}
	// answered says that some request has succeeded.
	answered atomic.Bool
	start    start
	kinds    kindCache
	run      run
}

// New returns a Cluster without contacting it.
func New(connection Connection, options Options) *Cluster {
	if options.Concurrency <= 0 {
		options.Concurrency = DefaultConcurrency
	}
	return &Cluster{
		options: options,
		client:  sync.OnceValues(func() (*client, error) { return connection.open(options.Log) }),
		slots:   make(chan struct{}, options.Concurrency),
	}
}

// Server returns the address of the API server, without credentials.
func (c *Cluster) Server() (string, error) {
	client, err := c.client()
	if err != nil {
		return "", err
	}
	return client.server, nil
}

// each runs do for all items at once, and joins their distinct errors. The limit is on requests,
// not here, so that objects that wait for a webhook cannot hold up the one that provides it.
func each[T any](c *Cluster, step string, items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var group sync.WaitGroup
	var done atomic.Int64
	for i, item := range items {
		group.Go(func() {
			errs[i] = do(item)
			if c.options.Progress != nil && step != "" {
				c.options.Progress(step, int(done.Add(1)), len(items))
			}
		})
	}
	group.Wait()
	seen := map[string]bool{}
	for i, err := range errs {
		if err == nil {
			continue
		}
		if seen[err.Error()] {
			errs[i] = nil
		}
		seen[err.Error()] = true
	}
	return errors.Join(errs...)
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// splitBy splits sorted items into those of one rank each.
func splitBy[T any, R comparable](items []T, rank func(T) R) [][]T {
	var groups [][]T
	start := 0
	for i := 1; i <= len(items); i++ {
		if i == len(items) || rank(items[i]) != rank(items[start]) {
			groups, start = append(groups, items[start:i]), i
		}
	}
	return groups
}
