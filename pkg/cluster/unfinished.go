package cluster

import (
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/waitfor"
)

// This file says why a plan that shows no difference still has work, after an apply that failed.

const (
	noteUnfinished = "The last apply failed"
	noteNotReady   = "Objects that were applied earlier are not ready"
)

func (p *planner) noteUnfinished() {
	// An inventory from Segment's provider is unfinished only until its objects have been adopted.
	if p.inventory.unfinished && !p.inventory.Inherited() {
		p.notes.add(noteUnfinished, "This apply does what is left, and waits again for what is not ready, even if the diff is empty.")
	}
}

// noteIfNotReady is for a create that has failed, of which no state tells.
func (v *preview) noteIfNotReady() {
	it := v.it
	if it.recorded != nil || claimsOf(v.found).Holder == "" || !v.isAwaited(it) {
		return
	}
	why, _ := kinds.Readiness(it.id, v.found, ssa.LastApplied(v.found), 0)
	if conditions := it.waitRule().Conditions; len(conditions) > 0 {
		why = waitfor.Unmet(conditions, v.found.Object, v.found.Object)
	}
	if why != "" {
		v.notes.add(noteNotReady, it.id.Ref())
	}
}
