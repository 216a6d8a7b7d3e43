package cluster

import (
	"context"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// This file puts a profile's objects into the terms of the packages decide, ssa and kube, in the
// same way for a plan and for an apply.

func (w *work) commonFacts(id manifest.ID) decide.Facts {
	return decide.Facts{
		ID: id, Heard: w.memory.Heard(id.Key, w.inventory.profile),
		Profile: decide.Profile{
			ID: w.inventory.profile, Policy: w.profile.Policy, Empty: len(w.items) == 0,
			Unfinished: w.inventory.unfinished, NoDeletes: w.options.NoDeletes, NoDiff: w.profile.NoDiff, NoAdopt: w.profile.NoAdopt,
		},
	}
}

// factsOf returns what is known of a declared object before it is read.
func (w *work) factsOf(it *item) decide.Facts {
	facts := w.commonFacts(it.id)
	facts.Recorded, facts.WasPatched = it.recorded, it.wasPatched
	facts.HoldsKept = it.isAbsent() && w.holdsKept(it.id)
	facts.Wanted = &decide.Wanted{
		Mode: it.mode(), Hash: it.hash, HashIsPartial: it.hashIsPartial(), MayRecreate: it.object.Directives.Recreate, RemovesItself: it.removesItself(),
		ManualEdits: w.manualEditsOf(it), Hook: w.hookFacts(it),
	}
	return facts
}

// factsOfRemoved returns what is known of an object that leaves the profile, before it is read.
func (w *work) factsOfRemoved(e decide.Entry) decide.Facts {
	facts := w.commonFacts(e.ID)
	facts.Recorded = &e
	facts.HoldsKept = w.holdsKept(e.ID)
	return facts
}

func (w *work) holdsKept(container manifest.ID) bool {
	return kinds.IsNamespace(container) && w.keptNamespaces[container.Name]
}

// needsRead reports whether the step for an object depends on the cluster.
func (w *work) needsRead(it *item) bool {
	return decide.Object(w.factsOf(it)).Needs == decide.NeedsRead
}

// withLive adds the result of a read to the facts. live is nil if the object does not exist.
func withLive(facts decide.Facts, live *kube.Object) decide.Facts {
	facts.Read = true
	if live != nil {
		facts.Live = &decide.Live{
			UID: string(live.GetUID()), Hash: ssa.Annotation(live, manifest.AnnotationHash), Fingerprint: ssa.Fingerprint(live),
			Claims: claimsOf(live), IsHook: isHook(live), Policy: manifest.Policy(ssa.Annotation(live, manifest.AnnotationDeletionPolicy)),
		}
	}
	return facts
}

// stepFor asks for a declared object's step, and finds out what the decision needs. It stops at
// NeedsServer, which a plan answers with a dry-run and an apply with the write itself.
func (w *work) stepFor(ctx context.Context, it *item, facts decide.Facts, live *kube.Object) (decide.Step, error) {
	for {
		step := decide.Object(facts)
		switch step.Needs {
		case decide.NeedsNamespace:
			uid, err := w.namespaceUID(ctx, it.id.Namespace)
			if err != nil {
				return step, err
			}
			facts.NamespaceUID = &uid
		case decide.NeedsContents:
			facts.InUse = new(w.contentsOf(ctx, it, live))
		case decide.NeedsLocalComparison:
			facts.Comparison = decide.DiffersLocally
			if c := w.desired(it, facts.Live.Claims).Compare(live); c.Diff(c.Locally()).IsEmpty() {
				facts.Comparison = decide.SameLocally
			}
		default:
			w.warnIfAbsentStays(it, step.Reason)
			return step, nil
		}
	}
}

// desired returns what to apply for an object that is to have some claims.
func (w *work) desired(it *item, claims decide.Claims) ssa.Desired {
	me := w.inventory.profile
	return ssa.Desired{
		ID: it.id, Content: it.content, Hash: it.hash, HasUnhashedValues: it.hasUnhashedValues(),
		Ignored: it.ignoredPaths(), ConfigDigest: it.configDigest(), RevertEdits: w.manualEditsOf(it) == decide.RevertEdits,
		Stamp: claims.Holder, NewToProfile: it.recorded == nil && me != "", AppliedByHelm: w.appliedByHelm(it),
		// Only the profile that has an object knows which of its values are write-only.
		KeepSensitive: me == "" && claims.Holder != "",
		// The stamp must not overwrite a hand-over that has happened since the read.
		OnlyIfUnchanged: len(claims.Others(me)) > 0,
		// A create is an apply, which would adopt an object that has come since the read.
		OnlyIfAbsent: it.assumedAbsent || it.mode() == manifest.ModeCreateOnly || w.profile.NoAdopt,
	}
}

func (it *item) ignoredPaths() []tree.Path {
	return kinds.IgnoredPaths(it.id, it.object.Directives.IgnoreFields)
}

// targetOf returns where to send an object. The server's warnings become the profile's.
func (w *work) targetOf(it *item, r kube.Resource, live *kube.Object) kube.Target {
	return kube.Target{Client: w.client, Resource: r, ID: it.id, Warn: func(text string) {
		if it.isMasked(live) {
			text = "a warning" + kube.Withheld
		}
		w.notes.add(noteServer, it.name()+": "+text)
	}}
}

// ruleBehind returns the rule that may have made the server refuse an object, or "".
func ruleBehind(it *item, err error) kinds.Rule {
	switch {
	case kube.BreaksSchema(err):
		return kinds.SchemaRule(it.id)
	case kube.BreaksNamespaceRules(err):
		return kinds.NamespaceRule(it.id.Namespace)
	}
	return ""
}
