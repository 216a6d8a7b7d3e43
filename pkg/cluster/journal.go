package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// journal is an apply's account of what it has done so far. It is safe for concurrent use.
type journal struct {
	mu      sync.Mutex
	profile string
	entries map[manifest.Key]decide.Entry
	events  []string
	release *decide.ReleaseEntry
	// deleted holds the UIDs of the objects that the apply has deleted.
	deleted map[types.UID]bool
	// taken holds the earlier claims on the objects that the apply adopts from another profile.
	taken map[manifest.ID]decide.Claims
	// running holds the Jobs that remove themselves, as last seen, until they are seen to complete.
	running map[*item]*kube.Object
}

func newJournal(inventory Inventory) *journal {
	j := &journal{
		profile: inventory.profile, release: inventory.release, entries: map[manifest.Key]decide.Entry{}, deleted: map[types.UID]bool{},
		taken: map[manifest.ID]decide.Claims{}, running: map[*item]*kube.Object{},
	}
	for _, e := range inventory.entries {
		j.entries[e.ID.Key] = e
	}
	return j
}

func (j *journal) lock() (unlock func()) {
	j.mu.Lock()
	return j.mu.Unlock
}

// record puts an object into the inventory, as it is after its step.
func (a *applier) record(ctx context.Context, it *item, live *kube.Object) (err error) {
	it.uid = string(live.GetUID())
	e := it.entry(it.uid)
	e.Hash, e.Fingerprint, e.Standing = it.hash, ssa.Fingerprint(live), claimsOf(live).StandingOf(a.inventory.profile)
	e.Edited = ssa.IsEdited(it.id, live)
	e.Owned = ssa.Owned(it.id, live)
	e.Resolved = it.object.IsResolved()
	if it.mode() != "" {
		e = a.entryWithMode(it, e, live)
	}
	if it.removesItself() {
		e.RanIn, err = a.namespaceUID(ctx, it.id.Namespace)
	}
	defer a.journal.lock()()
	a.journal.entries[it.id.Key] = e
	if it.removesItself() && kinds.TrueCondition(live, "Complete") == nil {
		a.journal.running[it] = live
	}
	return err
}

// recordUnconfirmed tracks a new object whose write has failed, so that it can be pruned: a request
// that got no answer may have created it. The next refresh finds out.
func (j *journal) recordUnconfirmed(it *item) {
	defer j.lock()()
	if it.recorded == nil && !it.wasPatched {
		j.entries[it.id.Key] = it.entry(decide.Unconfirmed)
	}
}

func (it *item) entry(uid string) decide.Entry {
	return decide.Entry{ID: it.id, UID: uid, Mode: it.mode(), Policy: it.object.Directives.Policy, Wave: it.object.Directives.Wave, Hook: it.hook != nil}
}

func (j *journal) recordTaken(id manifest.ID, earlier decide.Claims) {
	defer j.lock()()
	j.taken[id] = earlier
}

func (j *journal) recordDeleted(uid types.UID) {
	defer j.lock()()
	j.deleted[uid] = true
}

func (j *journal) hasDeleted(uid types.UID) bool {
	defer j.lock()()
	return j.deleted[uid]
}

func (j *journal) has(id manifest.ID) bool {
	defer j.lock()()
	_, has := j.entries[id.Key]
	return has
}

func (j *journal) fingerprint(id manifest.ID) string {
	defer j.lock()()
	return j.entries[id.Key].Fingerprint
}

// drop takes an object out of the inventory.
func (j *journal) drop(id manifest.ID) {
	defer j.lock()()
	delete(j.entries, id.Key)
}

func (j *journal) report(id manifest.ID, verb string) {
	defer j.lock()()
	j.events = append(j.events, id.Ref()+" "+verb)
}

func verb(before, after *kube.Object) string {
	switch {
	case before == nil:
		return "created"
	case before.GetUID() != after.GetUID():
		return "recreated"
	case before.GetResourceVersion() == after.GetResourceVersion():
		return "unchanged"
	case claimsOf(before).Holder != claimsOf(after).Holder:
		return "adopted"
	}
	return "updated"
}

func (j *journal) sortedEvents() []string {
	defer j.lock()()
	return slices.Sorted(slices.Values(j.events))
}

func (j *journal) inventory(unfinished bool) Inventory {
	defer j.lock()()
	entries := slices.SortedFunc(maps.Values(j.entries), func(x, y decide.Entry) int { return strings.Compare(x.ID.String(), y.ID.String()) })
	for i := range entries {
		// Neither a hook nor a Job that has removed itself gets a new entry, which would clear the mark.
		entries[i].Moved = entries[i].Moved && !entries[i].Hook && (unfinished || entries[i].RanIn == "")
		entries[i].SharedWith, entries[i].Forbidden = nil, false // Those were true of this run only.
	}
	return Inventory{profile: j.profile, unfinished: unfinished, entries: entries, release: j.release}
}
