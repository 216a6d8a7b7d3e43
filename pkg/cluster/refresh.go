package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Refresh marks the objects that someone may have changed, from their metadata alone. It never
// drops what was applied, or takes on a new UID: what to do about an object is for Plan to say.
func (c *Cluster) Refresh(ctx context.Context, inventory Inventory) (Inventory, error) {
	if _, err := c.client(); err != nil {
		return inventory, err
	}
	for _, e := range inventory.entries {
		c.run.intents.set(e.ID.Key, inventory.profile, declares)
	}
	// An inherited entry has no fingerprint, so there is nothing to learn about it.
	own := filter(inventory.entries, func(e entry) bool { return !e.Inherited })
	found, err := readAll(ctx, c, c.metadataOnly(), idsOf(own))
	if err != nil {
		return inventory, err
	}
	inventory.entries = filter(inventory.entries, func(e entry) bool { return e.UID != unconfirmed || found[e.ID.Key] != nil })
	for i, e := range inventory.entries {
		live := found[e.ID.Key]
		_, served := c.kinds.lookup(e.ID)
		inventory.entries[i].SharedWith = c.run.intents.others(e.ID.Key, inventory.profile, declares)
		inventory.entries[i].Moved = live == nil || !served || e.Fingerprint == "" || fingerprint(live) != e.Fingerprint
	}
	return inventory, nil
}

// fingerprint changes with every write that could make an apply of the same manifest do
// something. A write to a field that we own takes that field out of our managedFields entry;
// writes to other fields leave the entry alone. It is "" if we have no entry.
func fingerprint(live metav1.Object) string {
	entries := live.GetManagedFields()
	i := slices.IndexFunc(entries, isOurs)
	if i < 0 || entries[i].FieldsV1 == nil {
		return ""
	}
	// Decoded, since JSON and protobuf answers order the keys differently.
	raw := entries[i].FieldsV1.GetRawBytes()
	var owned any
	if json.Unmarshal(raw, &owned) != nil {
		return ""
	}
	// Reordering a list changes no owner. It does raise the generation, but a Service, for one,
	// has none, so there any write must count.
	version := ""
	if live.GetGeneration() == 0 && bytes.Count(raw, []byte(`"k:`))+bytes.Count(raw, []byte(`"v:`)) > 1 {
		version = live.GetResourceVersion()
	}
	annotations := live.GetAnnotations()
	return manifest.Digest(live.GetUID(), owned, entries[i].Time, live.GetGeneration(), version, live.GetDeletionTimestamp() != nil,
		annotations[manifest.AnnotationProfile], annotations[manifest.AnnotationHash])
}
