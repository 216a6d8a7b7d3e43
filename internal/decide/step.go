package decide

// Step is what happens to one object.
type Step struct {
	// Needs, if set, names a fact that the caller must find out before it asks again. Action is then
	// only set for an object that leaves the profile, and is what its plan announces.
	Needs  Need
	Action Action
	// Reason is for the user, and is set where the action does not explain itself.
	Reason string
	// Claims are the profiles that have the object after the step.
	Claims Claims
	// Releases marks a Patch that also gives up the profile's claim, which leaves Claims.
	Releases bool
	// Perhaps marks a Recreate that becomes an Update if the server accepts that.
	Perhaps bool
}

// Need is a fact that costs a request, or real work, to find out.
type Need string

// The needs.
const (
	NeedsRead            Need = "read"
	NeedsNamespace       Need = "namespace"
	NeedsLocalComparison Need = "local comparison"
	NeedsServer          Need = "server"
)

// Action is what a Step does.
type Action string

// The actions for an object that the profile declares.
const (
	Skip   Action = "skip"
	Create Action = "create"
	Update Action = "update"
	// Adopt is an Update that also makes the profile the object's holder.
	Adopt    Action = "adopt"
	Recreate Action = "recreate"
	// Rerun is Recreate for a Job that removes itself, and so may or may not still be there.
	Rerun Action = "rerun"
	// Share writes only the claims.
	Share Action = "share"
	// Refuse is an error: the object would have to be recreated, and must not be.
	Refuse Action = "refuse"
)

// The actions for an object that leaves the profile.
const (
	Delete Action = "delete"
	// Leave takes the object out of the inventory, and does not touch it.
	Leave Action = "leave"
	// HandOver is Leave after taking the profile out of the object's claims.
	HandOver Action = "hand over"
	// Forget is Leave for an object that is gone already, which needs no mention.
	Forget Action = "forget"
)
