package cluster

import "github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"

// When a manifest moves from one profile to another, the order in which Terraform applies the two
// decides whether the object survives. The profiles of one run can at least see each other.

// announce tells the run what a profile declares and removes, and warns where that meets another's.
func (p *planner) announce() {
	run := &p.cluster.run
	warn := func(key manifest.Key) {
		p.notes.add(noteHandOver, key.Ref()+" is deleted and created anew, unless the profile that declares it is applied first; "+
			"make sure of that with depends_on, or with the orphan policy")
	}
	for _, it := range p.items {
		run.declared.Store(it.id.Key, p.inventory.profile)
		if _, removed := run.removed.Load(it.id.Key); removed && !run.wrote.Load() {
			warn(it.id.Key)
		}
	}
	for _, e := range filter(p.removed, func(e entry) bool { return p.reasonToKeep(e) == "" }) {
		run.removed.Store(e.ID.Key, true)
		if p.declaredElsewhere(e.ID.Key) && !run.wrote.Load() {
			warn(e.ID.Key)
		}
	}
}

func (w *work) declaredElsewhere(key manifest.Key) bool {
	profile, declared := w.cluster.run.declared.Load(key)
	return declared && profile != w.inventory.profile
}
