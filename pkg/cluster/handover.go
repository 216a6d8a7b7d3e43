package cluster

import (
	"cmp"
	"slices"
	"sync"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Only the profile whose stamp an object has may delete it, but others may declare it too: for good,
// or while its manifest moves. The profiles of one run tell each other, as far as their order lets them.

// intent is what a profile means to do with an object.
type intent int

const (
	unheard intent = iota
	declares
	orphans
	deletes
)

func (i intent) letsGo() bool { return i == orphans || i == deletes }

// intents holds what the run has heard, by object and profile.
type intents struct {
	mu    sync.Mutex
	heard map[manifest.Key]map[string]intent
}

func (s *intents) set(key manifest.Key, profile string, what intent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.heard == nil {
		s.heard = map[manifest.Key]map[string]intent{}
	}
	if s.heard[key] == nil {
		s.heard[key] = map[string]intent{}
	}
	s.heard[key][profile] = what
}

func (s *intents) of(key manifest.Key, profile string) intent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heard[key][profile]
}

// others returns, sorted, the profiles besides this one that have one of some intents.
func (s *intents) others(key manifest.Key, profile string, some ...intent) (profiles []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other, what := range s.heard[key] {
		if other != profile && slices.Contains(some, what) {
			profiles = append(profiles, other)
		}
	}
	slices.Sort(profiles)
	return profiles
}

func (w *work) announce() {
	for _, it := range w.items {
		w.cluster.run.intents.set(it.id.Key, w.inventory.profile, declares)
	}
	for _, e := range w.removed {
		what := deletes
		if w.reasonToKeep(e) != "" {
			what = orphans
		}
		w.cluster.run.intents.set(e.ID.Key, w.inventory.profile, what)
	}
}

// heirOf returns another profile that wants an object which this one removes, or "". Terraform
// tells an apply nothing of a profile without changes, so the refresh has noted that.
func (w *work) heirOf(e entry) string {
	intents := &w.cluster.run.intents
	silent := filter(e.SharedWith, func(profile string) bool { return intents.of(e.ID.Key, profile) == unheard })
	return cmp.Or(append(intents.others(e.ID.Key, w.inventory.profile, declares), silent...)...)
}

func (w *work) leavesAnother(it *item) bool {
	return len(w.cluster.run.intents.others(it.id.Key, w.inventory.profile, orphans, deletes)) > 0
}

// holdersIntent is that of the profile whose stamp an object has.
func (w *work) holdersIntent(it *item, live *object) intent {
	return w.cluster.run.intents.of(it.id.Key, stampOf(live))
}

// stampFor returns the stamp that a write gives an object. One that another profile has taken in
// this very run stays with it, or the order of two applies would decide who may delete it.
func (w *work) stampFor(it *item, live *object) string {
	if it.prior != nil && stampOf(live) != "" && w.holdersIntent(it, live) == declares {
		return stampOf(live)
	}
	return w.inventory.profile
}

// checkHandOvers warns where this profile and another may be applied in an order that recreates an
// object, and lists what this one is to take over.
func (p *planner) checkHandOvers() {
	const atRisk = " may be deleted and created anew, if the profile that removes it is applied first; " +
		"make that one depend on the other with depends_on, or apply it with the orphan policy beforehand"
	warn := func(id manifest.ID, fate string) {
		if !p.cluster.run.wrote.Load() {
			p.notes.add(noteHandOver, id.Ref()+fate)
		}
	}
	for _, e := range p.removed {
		switch heir := p.heirOf(e); {
		case heir == "" || p.reasonToKeep(e) != "":
		case slices.Contains(e.SharedWith, heir):
			warn(e.ID, " is left to that profile, although this one's plan deletes it")
		default:
			warn(e.ID, atRisk)
		}
	}
	for _, it := range filter(p.items, func(it *item) bool { return it.holder.letsGo() }) {
		if it.holder == deletes {
			warn(it.id, atRisk)
		}
		p.plan.Bequeathed = append(p.plan.Bequeathed, it.name()+": the profile that has it removes it")
	}
}
