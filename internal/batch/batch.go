// Package batch works on many items at once.
package batch

import (
	"errors"
	"sync"
	"sync/atomic"
)

// Progress is told how far a step has come, from many goroutines. It may be nil.
type Progress func(step string, done, total int)

// Each calls do for all items in parallel, and joins their distinct errors. It does not limit the
// goroutines: the limit is on requests, so that objects that wait for a webhook cannot hold up the
// object that provides it.
func Each[T any](items []T, do func(T) error) error {
	return EachWithProgress(nil, "", items, do)
}

// EachWithProgress is Each for a step that the user is told about.
func EachWithProgress[T any](progress Progress, step string, items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var group sync.WaitGroup
	var done atomic.Int64
	for i, item := range items {
		group.Go(func() {
			errs[i] = do(item)
			if progress != nil {
				progress(step, int(done.Add(1)), len(items))
			}
		})
	}
	group.Wait()
	seen := map[string]bool{}
	return errors.Join(Filter(errs, func(err error) bool {
		if err == nil || seen[err.Error()] {
			return false
		}
		seen[err.Error()] = true
		return true
	})...)
}

// Filter returns a new slice with the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// GroupBy groups the items that have the same key. Groups are in the order of their first items.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	positions := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := positions[k]; !seen {
			positions[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[k]] = append(groups[positions[k]], item)
	}
	return groups
}
