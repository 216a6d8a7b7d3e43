package cluster

import (
	"context"
	"maps"
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/run"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Refresh marks the objects that someone may have changed, from their metadata alone. It never drops
// what was applied, or takes on a new UID: what to do about an object is for Plan to say.
func (c *Cluster) Refresh(ctx context.Context, inventory Inventory) (Inventory, error) {
	if _, err := c.client.Server(); err != nil {
		return inventory, err
	}
	// An inherited entry has no fingerprint, so there is nothing to learn about it. What a hook has
	// left matters only if it is not known to exist.
	own := batch.Filter(inventory.entries, func(e decide.Entry) bool { return !e.Inherited && (!e.Hook || e.UID == decide.Unconfirmed) })
	read := c.client.ReadMetadataShared
	if c.memory.Phase() == run.Applying { // A shared list may be older than this Cluster's own writes.
		read = c.client.ReadMetadata
	}
	reading, err := read(ctx, entryIDs(own))
	if err := c.unlessForbidden(err, reading.Forbidden); err != nil {
		return inventory, err
	}
	inventory.entries = batch.Filter(inventory.entries, func(e decide.Entry) bool {
		return e.UID != decide.Unconfirmed || reading.Found[e.ID.Key] != nil || reading.Unreadable[e.ID.Key] != nil || reading.Forbidden[e.ID.Key]
	})
	for i := range inventory.entries {
		e := &inventory.entries[i]
		e.Forbidden = reading.Forbidden[e.ID.Key]
		if e.Forbidden {
			continue
		}
		e.Moved, e.Edited, e.Standing = true, false, decide.Alone
		if live := reading.Found[e.ID.Key]; e.Mode != "" {
			*e = refreshed(*e, inventory.profile, live)
		} else if live != nil {
			e.Moved = !c.client.HasDiscovered(e.ID) || e.Fingerprint == "" || ssa.Fingerprint(live) != e.Fingerprint
			e.Edited = ssa.IsEdited(e.ID, live)
			e.Standing = parseClaims(live.Annotations[manifest.AnnotationProfile], live.Annotations[manifest.AnnotationSharedWith]).StandingOf(inventory.profile)
		}
		if reading.Unreadable[e.ID.Key] == nil {
			noteDriftIn(e, reading.Found[e.ID.Key])
		}
	}
	return c.RefreshSharing(inventory), nil
}

// RefreshSharing is the part of Refresh that needs no request. It notes which objects the profiles
// that this Cluster has refreshed or planned so far want too, so that Apply leaves those to them.
func (c *Cluster) RefreshSharing(inventory Inventory) Inventory {
	c.memory.Reach(run.FirstPlan)
	inventory.entries = slices.Clone(inventory.entries)
	for i, e := range inventory.entries {
		if !e.IsOurs() {
			continue
		}
		c.memory.Announce(e.ID.Key, inventory.profile, decide.Has)
		heard := c.memory.Heard(e.ID.Key, inventory.profile)
		inventory.entries[i].SharedWith = batch.Filter(slices.Sorted(maps.Keys(heard)), func(other string) bool { return heard[other].Wants() })
	}
	return inventory
}
