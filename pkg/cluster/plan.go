package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
)

// Plan is what Apply would do.
type Plan struct {
	// Changes are in apply order, with the removals last.
	Changes []Change
	// Pending says that Apply has work, even if none of it changes anything that a diff shows.
	Pending bool
	// Hashes is what the inventory's will be. It is nil while a kind cannot be resolved.
	Hashes map[string]string
	// Provisional, if not empty, gives the reasons why Changes may come out otherwise once the
	// things that the profile depends on have been applied.
	Provisional []string
	// Bequeathed has a line for each object that another profile has, and removes. Apply takes those
	// over, even if nothing is Pending. A second plan may have heard of other ones.
	Bequeathed []string
	// StaleOutputs names the outputs whose object Apply will write.
	StaleOutputs []string
	Warnings     []Warning
}

// Plan compares a profile with the cluster, and writes nothing. It looks only at objects that are
// new, changed, secret-bearing or marked by Refresh, and reports all that are faulty.
//
// A second call gives the same Changes, whatever controllers and this Cluster's other profiles have
// written in between, unless the first said Provisional.
func (c *Cluster) Plan(ctx context.Context, profile Profile, inventory Inventory) (*Plan, error) {
	w, err := c.selectWork(ctx, profile, inventory)
	if err != nil {
		return nil, err
	}
	p := &planner{work: w, changes: map[*item]Change{}, ownGates: map[string]bool{}}
	p.plan = Plan{Hashes: w.hashes(), Pending: inventory.unfinished || len(w.removed) > 0}
	p.plan.Pending = p.plan.Pending || p.plan.Hashes == nil || !maps.Equal(p.plan.Hashes, inventory.Hashes())
	if profile.NoDiff {
		err = p.withoutDiff(ctx)
	} else {
		err = p.withDiff(ctx)
	}
	if err != nil {
		return nil, err
	}
	p.listChanges()
	p.checkHandOvers()
	for _, output := range profile.Outputs {
		it, _ := w.outputItem(output)
		if _, changes := p.changes[it]; changes || it.isChanged() || profile.NoDiff {
			p.plan.StaleOutputs = append(p.plan.StaleOutputs, output.Name)
		}
	}
	slices.Sort(p.plan.Provisional)
	p.plan.Warnings = w.notes.warnings()
	return &p.plan, nil
}

type planner struct {
	*work
	mu       sync.Mutex
	plan     Plan
	changes  map[*item]Change
	ownGates map[string]bool
}

func (p *planner) listChanges() {
	for _, it := range p.items {
		if change, ok := p.changes[it]; ok {
			p.plan.Changes = append(p.plan.Changes, change)
		}
	}
	for _, e := range p.removed {
		change := Change{ID: e.ID, Action: Delete, reason: p.reasonToKeep(e)}
		if change.reason != "" {
			change.Action = Orphan
		}
		p.plan.Changes = append(p.plan.Changes, change)
	}
	p.plan.Pending = p.plan.Pending || len(p.plan.Changes) > 0
}

func (p *planner) withDiff(ctx context.Context) error {
	items := filter(p.items, p.needsLook)
	lives, err := p.readItems(ctx, items)
	if err != nil {
		return err
	}
	// A gate decides how a refusal of what it guards is judged, and a digest needs to know the fate
	// of the configuration that it covers.
	phase := func(it *item) int {
		if gateOf(it) != "" {
			return 0
		}
		return 1 + min(len(it.uses), 1)
	}
	var errs []error
	for current := range 3 {
		errs = append(errs, each(p.cluster, "Comparing", filter(items, func(it *item) bool { return phase(it) == current }), func(it *item) error {
			return it.fault(lives[it.id.Key], p.preview(ctx, it, lives[it.id.Key]))
		}))
	}
	return errors.Join(errs...)
}

// withoutDiff goes by the hashes. It reads only the secret-bearing objects, since no hash shows
// that their values changed.
func (p *planner) withoutDiff(ctx context.Context) error {
	for _, it := range filter(p.items, (*item).isChanged) {
		change := Change{ID: it.id, Action: Update}
		if it.prior == nil {
			change.Action = Create
		} else if it.runsAgain() {
			change.Action = Recreate
		}
		p.record(it, p.unchecked(it, change))
	}
	p.plan.Pending = p.plan.Pending || slices.ContainsFunc(p.inventory.entries, func(e entry) bool { return e.Moved })
	if p.plan.Pending {
		return nil
	}
	items := filter(p.items, func(it *item) bool { return it.isSecret(nil) && !it.removesItself() })
	lives, err := p.readItems(ctx, items)
	for _, it := range items {
		live := p.cluster.run.asFound(it.id.Key, lives[it.id.Key])
		if live == nil {
			p.plan.Pending = true
			break
		}
		it.uid = string(live.GetUID())
		c := p.compare(it, live)
		p.plan.Pending = p.plan.Pending || c.change(c.locally()).Action != ""
	}
	return err
}

func (p *planner) record(it *item, change Change) {
	if change.Action == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changes[it] = change
	for _, gate := range gatesChanged(it, change) {
		p.ownGates[gate] = true
		p.cluster.run.changing.Store(gate, true)
	}
}

// hasGate reports whether this very profile changes a gate, and so only after both of its plans.
func (p *planner) hasGate(gate string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ownGates[gate]
}

func (p *planner) setPending() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plan.Pending = true
}

// setProvisional does nothing once this run has written, since its plans are then the last.
func (p *planner) setProvisional(it *item, reason string) {
	if p.cluster.run.wrote.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plan.Pending, p.plan.Provisional = true, append(p.plan.Provisional, it.name()+": "+reason)
}
