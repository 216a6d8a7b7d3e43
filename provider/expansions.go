package provider

import (
	"sync"
	"sync/atomic"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/profile"
)

// expansions passes a profile's objects from its second plan to its update, which Terraform asks for
// next and with the same arguments. That saves expanding the profile a third time.
type expansions struct {
	// refreshed marks the process of a first plan. No update follows there, so its objects would only
	// take up memory.
	refreshed atomic.Bool
	byID      sync.Map
}

// keep is called with each plan that has changes.
func (e *expansions) keep(state block, loaded *profile.Profile) {
	// A new profile has no ID yet, and no refresh that would tell its two plans apart.
	if !loaded.Final || state.IsNull() || e.refreshed.Load() {
		return
	}
	// Under -refresh=false, the first plan cannot be told from the second.
	if command := terraformCommand(); command.apply && !command.skipsRefresh {
		e.byID.Store(state.text("id"), &profile.Profile{Objects: loaded.Objects, Release: loaded.Release})
	}
}

// take returns what keep has kept, or nil, and forgets it.
func (e *expansions) take(state block) *profile.Profile {
	kept, _ := e.byID.LoadAndDelete(state.text("id"))
	loaded, _ := kept.(*profile.Profile)
	return loaded
}
