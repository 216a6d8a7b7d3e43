package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// This file keeps an applier's account of what it has done.

func verb(before, after *object) string {
	switch {
	case before == nil:
		return "created"
	case before.GetUID() != after.GetUID():
		return "recreated"
	case before.GetResourceVersion() == after.GetResourceVersion():
		return "unchanged"
	case stampOf(before) != stampOf(after):
		return "adopted"
	}
	return "updated"
}

func (a *applier) record(ctx context.Context, it *item, live *object) (err error) {
	it.uid = string(live.GetUID())
	e := it.entry()
	e.UID, e.Hash, e.Fingerprint = it.uid, it.hash, fingerprint(live)
	if it.removesItself() {
		e.RanIn, err = a.cluster.namespaceUID(ctx, it.id.Namespace)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.entries[it.id.Key] = e
	if it.removesItself() && trueCondition(live, "Complete") == nil {
		a.running[it] = live
	}
	return err
}

// recordDoubt tracks a new object whose write has failed, so that it can be pruned: an attempt
// that got no answer may have created it. Refresh settles the doubt.
func (a *applier) recordDoubt(it *item) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if it.prior == nil {
		e := it.entry()
		e.UID = unconfirmed
		a.entries[it.id.Key] = e
	}
}

func (it *item) entry() entry {
	return entry{ID: it.id, Policy: it.object.Directives.Policy, Wave: it.object.Directives.Wave}
}

func (a *applier) report(verb string, id manifest.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events = append(a.events, id.Ref()+" "+verb)
}

func (a *applier) outcome(err error) Outcome {
	entries := slices.SortedFunc(maps.Values(a.entries), func(x, y entry) int { return strings.Compare(x.ID.String(), y.ID.String()) })
	for i := range entries {
		entries[i].SharedWith = nil // It was true of this run.
	}
	slices.Sort(a.events)
	return Outcome{
		Inventory: Inventory{profile: a.inventory.profile, unfinished: err != nil, entries: entries},
		Events:    a.events,
		Warnings:  a.notes.warnings(),
	}
}

// release takes an object out of the inventory and leaves it in the cluster.
func (a *applier) release(e entry, reason string) {
	a.notes.add(noteKept, e.ID.Ref()+": "+reason)
	a.drop(e.ID, "left in the cluster")
}

func (a *applier) drop(id manifest.ID, verb string) {
	if verb != "" {
		a.report(verb, id)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.entries, id.Key)
}
