package decide

import "github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"

// Facts is all that is known about one object. The caller fills in the last group of fields one at
// a time, as a Step says that it Needs them.
type Facts struct {
	ID      manifest.ID
	Profile Profile
	// Wanted is nil if the profile no longer declares the object.
	Wanted *Wanted
	// Recorded is nil if the object is new to the profile.
	Recorded *Entry
	// Heard holds what the other profiles of this run mean to do with the object, by their IDs.
	Heard map[string]Intent
	// HoldsKept says that the object is a Namespace in which objects of the profile stay.
	HoldsKept bool
	// WasPatched says that the profile has patched the object, and now declares it in another mode.
	WasPatched bool

	// Read says that the cluster has been asked for the object. Live is nil if it does not exist.
	Read bool
	Live *Live
	// Unreadable says that the conversion webhook of the kind is down, or that a plan may not read the object.
	Unreadable bool
	// NamespaceUID points to the UID of the object's namespace, to "" if that does not exist, or
	// to UnknownUID.
	NamespaceUID *string
	// InUse points to the reason why a Namespace or a CRD must stay, or to "".
	InUse      *string
	Comparison Comparison
}

// Profile is what holds for all objects of a profile.
type Profile struct {
	// ID is "" for an apply without a state, which leaves each object to the profile that has it.
	ID     string
	Policy manifest.Policy
	// Empty says that the profile declares nothing, as when it is destroyed.
	Empty bool
	// Unfinished says that the last apply failed.
	Unfinished        bool
	NoDeletes, NoDiff bool
	// NoAdopt forbids taking over an object that no profile has.
	NoAdopt bool
}

// Wanted is what the manifest asks for.
type Wanted struct {
	Mode manifest.Mode
	Hash string
	// HashIsPartial says that the content can change while the hash stays, as a secret value does.
	HashIsPartial bool
	// MayRecreate is the annotation kubeapply/recreate.
	MayRecreate bool
	// ManualEdits is the profile's choice, as far as it applies to this object.
	ManualEdits ManualEdits
	// RemovesItself says that the object is a Job with ttlSecondsAfterFinished.
	RemovesItself bool
	// PlannedInPlace says that this run has shown a plan in which the object is not recreated or deleted.
	PlannedInPlace bool
	// Hook is set if the object is a chart's hook that this apply runs.
	Hook *Hook
}

// Live is what matters of the object in the cluster.
type Live struct {
	UID, Hash, Fingerprint string
	Claims                 Claims
	// Policy is the deletion policy that the live object is annotated with.
	Policy manifest.Policy
	// StillDeclared says that the profile declares this very object under another identity, as when
	// its kind has moved to another API group.
	StillDeclared bool
	// IsHook says that the live object is annotated as a chart's hook.
	IsHook bool
}

// Comparison is what is known of the difference between the manifest and the live object.
type Comparison int

// The comparisons.
const (
	NotCompared Comparison = iota
	// SameLocally and DiffersLocally answer NeedsLocalComparison.
	SameLocally
	DiffersLocally
	// Updatable, Immutable and Unchecked answer NeedsServer. Unchecked means that the server could
	// not be asked.
	Updatable
	Immutable
	Unchecked
)

// Entry is what the inventory records of an object. States hold it as JSON, so a field can be added
// but never changed.
type Entry struct {
	ID manifest.ID `json:"id"`
	// UID is "" if it was never recorded, and Unconfirmed if the write may not have happened.
	UID         string          `json:"uid,omitempty"`
	Hash        string          `json:"hash,omitempty"`
	Fingerprint string          `json:"fingerprint,omitempty"`
	Policy      manifest.Policy `json:"policy,omitempty"`
	Wave        int             `json:"wave,omitempty"`
	// Moved means that the object must be looked at. It never means that the object has changed.
	Moved bool `json:"moved,omitempty"`
	// Owned is a digest of the fields that the last apply set, and Drift is what the last refresh found
	// to have become of the object. Both are only for messages.
	Owned string `json:"owned,omitempty"`
	Drift Drift  `json:"drift,omitzero"`
	// Edited means that a person has added fields with kubectl.
	Edited bool `json:"edited,omitempty"`
	// Forbidden means that the last refresh had no right to read the object, so that plans go by its hash.
	Forbidden bool `json:"forbidden,omitempty"`
	// Standing is the profile's place among the claims on the live object, when it was last read.
	Standing Standing `json:"standing,omitempty"`
	// SharedWith lists the other profiles that the last refresh had heard to want the object too.
	SharedWith []string `json:"sharedWith,omitempty"`
	// RanIn is the UID of the namespace in which a Job that removes itself was started.
	RanIn string `json:"ranIn,omitempty"`
	// Resolved says that the object was applied with values that a chart generated or looked up.
	Resolved bool `json:"resolved,omitempty"`
	// Hook marks what a chart's hook has left. It is neither compared nor repaired.
	Hook bool `json:"hook,omitempty"`
	// Mode is the one in which the object was applied. Foreign marks a create-only object that the
	// profile did not create.
	Mode    manifest.Mode `json:"mode,omitempty"`
	Foreign bool          `json:"foreign,omitempty"`
	// Inherited marks an entry from Segment's provider, whose ID has the namespace as it was written.
	Inherited bool `json:"inherited,omitempty"`
}

// Drift is a change to an object that the next apply would undo.
type Drift struct {
	What string `json:"what"`
	// Version changes if the object is changed again.
	Version string `json:"version,omitempty"`
}

const (
	// Unconfirmed is a UID that matches no object, so that only a stamp can show the object to be ours.
	Unconfirmed = "unconfirmed"
	// UnknownUID stands for the UID of a namespace that the user has no right to read.
	UnknownUID = "unreadable"
)

// IsShared reports whether another profile is known to want the object too.
func (e Entry) IsShared() bool { return e.Standing != Alone || len(e.SharedWith) > 0 }

// Changed reports whether the manifest is new, or differs from the one that was last applied.
func (f Facts) Changed() bool {
	return f.Recorded == nil || f.Recorded.Hash != f.Wanted.Hash || f.Recorded.Mode != f.Wanted.Mode
}

// isNew reports whether the object has never been seen to be the profile's.
func (f Facts) isNew() bool { return f.Recorded == nil || f.Recorded.UID == Unconfirmed }
