package decide

import (
	"cmp"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// This file has the steps for objects that belong to others, which have a kubeapply/mode.

// The actions that only a mode, or adopt = false, leads to. An object that is to be absent gets a Delete.
const (
	// Patch brings the fields that the profile has patched into line with its manifest. If the mode is
	// no longer patch, or the manifest is gone, that undoes them.
	Patch Action = "patch"
	// Await is a Patch of an object that does not exist yet.
	Await Action = "await"
	// Reject is an error: the object would have to be adopted, and must not be.
	Reject Action = "reject"
)

// ComesFromMode reports whether the step of a declared object is one of the actions above, or the
// Delete of an object that is to be absent.
func (s Step) ComesFromMode() bool {
	return s.Action == Patch || s.Action == Await || s.Action == Reject || s.Action == Delete
}

// NeedsContents asks what keeps a Namespace or a CRD in use.
const NeedsContents Need = "contents"

// IsOurs reports whether the profile has a claim on the object, which then goes with the profile.
func (e Entry) IsOurs() bool {
	return e.Mode == "" || e.Mode == manifest.ModeCreateOnly && !e.Foreign
}

// Refreshed returns the entry of an object with a mode, given the object now, which may be nil.
func (e Entry) Refreshed(profile string, live *Live) Entry {
	switch e.Mode {
	case manifest.ModeAbsent:
		e.Moved = live != nil
	case manifest.ModePatch:
		e.Moved = live == nil || live.Fingerprint != e.Fingerprint
	case manifest.ModeCreateOnly:
		e.Moved = live == nil
		if live != nil {
			e.Foreign = !Created(profile, &e, live)
		}
	}
	e.Standing = Alone
	if live != nil && e.IsOurs() {
		e.Standing = live.Claims.StandingOf(profile)
	}
	return e
}

// Created reports whether a live object is the profile's own, and not one that it has only found.
// recorded may be nil.
func Created(profile string, recorded *Entry, live *Live) bool {
	if profile != "" && live.Claims.Includes(profile) {
		return true
	}
	return recorded != nil && recorded.IsOurs() && (recorded.UID == live.UID || recorded.Inherited)
}

// withMode is the step for a declared object that has a mode, and has been read.
func (f Facts) withMode() Step {
	switch mode := f.Wanted.Mode; {
	case mode == manifest.ModeAbsent:
		return f.absent()
	case mode == manifest.ModeCreateOnly:
		return f.createOnly()
	case f.Live == nil:
		return Step{Action: Await, Reason: "patched once it exists"}
	}
	return f.patch("")
}

func (f Facts) createOnly() Step {
	switch {
	case f.Live == nil:
		return f.missing()
	case f.WasPatched:
		return f.patch("")
	// Another profile has adopted what this one created, and must not delete it.
	case Created(f.Profile.ID, f.Recorded, f.Live) && f.Live.Claims.StandingOf(f.Profile.ID) == Unlisted:
		return Step{Action: Share, Claims: f.claimsAfterWrite()}
	}
	return Step{Action: Skip}
}

func (f Facts) absent() Step {
	if f.Live == nil {
		return Step{Action: Skip}
	}
	reason := f.reasonToSpare()
	if reason == "" && kinds.HoldsOthers(f.ID) {
		if f.InUse == nil {
			return Step{Needs: NeedsContents}
		}
		reason = *f.InUse
	}
	if reason == "" && f.Wanted.PlannedInPlace {
		reason = "the plan did not announce its deletion; plan again, and without no_diff if that is set"
	}
	if reason == "" {
		return Step{Action: Delete}
	}
	if step := f.patch(reason); step.Releases || f.WasPatched {
		return step
	}
	return Step{Action: Skip, Reason: reason}
}

func (f Facts) reasonToSpare() string {
	others := f.Live.Claims.Others(f.Profile.ID)
	switch {
	case f.Profile.NoDeletes:
		return "allow_deletes is false"
	case len(others) > 0:
		return "it belongs to profile " + others[0]
	case kinds.IsSystemNamespace(f.ID):
		return "it is a system namespace"
	case f.HoldsKept:
		return "objects of the profile stay in it"
	}
	return ""
}

// patch also gives up the claim that the profile has on the object from before its mode changed.
func (f Facts) patch(reason string) Step {
	step := Step{Action: Patch, Reason: reason}
	if me := f.Profile.ID; me != "" && f.Live.Claims.Includes(me) {
		// The holder, if it is another profile, comes first among the others.
		others := f.Live.Claims.Others(me)
		step.Releases, step.Claims = true, NewClaims(cmp.Or(others...), others)
	}
	return step
}

// removedForeign is the step for an object that leaves the profile, and was never the profile's own.
func (f Facts) removedForeign() Step {
	switch mode := f.Recorded.Mode; {
	case mode == manifest.ModeAbsent:
		return Step{Action: Forget}
	case mode == manifest.ModeCreateOnly:
		return Step{Action: Leave, Reason: "this profile did not create it"}
	case f.isOrphaned():
		return Step{Action: Leave, Reason: reasonOrphan + ", so it stays as it was patched"}
	case !f.Read:
		return Step{Needs: NeedsRead, Action: Patch, Reason: reasonUndone}
	case f.Live == nil, f.Live.StillDeclared:
		return Step{Action: Forget}
	}
	return f.patch(reasonUndone)
}

const reasonUndone = "its patch is undone"

// mustNotAdopt reports whether adopt = false forbids the profile to apply an object that exists.
func (f Facts) mustNotAdopt() bool {
	return f.Profile.NoAdopt && f.Live.Claims.Holder == "" && !Created(f.Profile.ID, f.Recorded, f.Live)
}

const reasonNoAdopt = "it exists already and belongs to no profile, and adopt is false; to change it without taking it over, " +
	"annotate it with " + manifest.AnnotationMode + ": " + string(manifest.ModePatch)
