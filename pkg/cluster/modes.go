package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/partial"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// This file carries out the steps for objects that belong to others. modes_plan.go shows them, and
// internal/decide/modes.go has the rules.

const (
	noteSpared = "Objects that should be absent are left in the cluster"
	notePatch  = "Check the patches of objects that belong to others"
)

func (it *item) mode() manifest.Mode { return it.object.Directives.Mode }

// mayCreate reports whether the manifest is a whole object, and not a patch or the name of an absent one.
func (it *item) mayCreate() bool { return it.mode() == "" || it.mode() == manifest.ModeCreateOnly }

func (it *item) isAbsent() bool { return it.mode() == manifest.ModeAbsent }

// isKeptCurrent reports whether a change to the manifest's content reaches an object that exists.
func (it *item) isKeptCurrent() bool { return it.mode() == "" || it.mode() == manifest.ModePatch }

// pair gives an item its entry in the inventory. If the profile had no claim on the object and the
// mode has changed, the object is as good as new to the profile.
func (it *item) pair(e decide.Entry) {
	it.changesMode = e.Mode != it.mode()
	it.wasPatched = it.changesMode && e.Mode == manifest.ModePatch
	if e.IsOurs() || !it.changesMode {
		it.recorded = &e
	}
}

// wantsClaim reports whether other profiles should leave the object to this one when they remove it.
func (it *item) wantsClaim() bool {
	return it.mayCreate() && (it.recorded == nil || it.recorded.IsOurs())
}

// refreshed is Refresh for an entry with a mode. live is nil if the object was not found.
func refreshed(e decide.Entry, profile string, live *kube.Metadata) decide.Entry {
	if live == nil {
		return e.Refreshed(profile, nil)
	}
	return e.Refreshed(profile, liveForMode(e.Mode, live))
}

// liveForMode returns the facts that the entry of an object with a mode depends on.
func liveForMode(mode manifest.Mode, live metav1.Object) *decide.Live {
	annotations := live.GetAnnotations()
	facts := &decide.Live{
		UID: string(live.GetUID()), Claims: parseClaims(annotations[manifest.AnnotationProfile], annotations[manifest.AnnotationSharedWith]),
	}
	if mode == manifest.ModePatch {
		facts.Fingerprint = partial.Fingerprint(live)
	}
	return facts
}

// entryWithMode corrects the entry of an object with a mode, which is live after its step.
func (a *applier) entryWithMode(it *item, e decide.Entry, live *kube.Object) decide.Entry {
	facts := liveForMode(it.mode(), live)
	e.Fingerprint = facts.Fingerprint
	e.Foreign = it.mode() == manifest.ModeCreateOnly && !decide.Created(a.inventory.profile, it.recorded, facts)
	if !e.IsOurs() {
		e.Standing = decide.Alone
	}
	return e
}

// checkPatches refuses a patch with values from a chart's random functions or lookups. The annotation
// that masks those and makes them settle describes a whole object, so a patch cannot write it.
func (w *work) checkPatches() error {
	var errs []error
	for _, it := range w.items {
		if it.mode() == manifest.ModePatch && manifest.GeneratedFields(it.content) != nil {
			errs = append(errs, it.describe(nil, errors.New("a patch cannot hold a value that the chart generates or looks up; "+
				"give that value in the chart's values, or declare the whole object")))
		}
	}
	return errors.Join(errs...)
}

// patchOf returns what the profile wants of the fields that it patches, or has patched.
func (w *work) patchOf(it *item, step decide.Step) partial.Patch {
	patch := w.undoing(step)
	if it.isKeptCurrent() {
		patch.Content, patch.Keep, patch.TakeOver = it.content, it.mode() == "", w.factsOf(it).Changed()
		for _, path := range it.ignoredPaths() {
			patch.Content = path.Remove(patch.Content)
		}
	}
	return patch
}

// undoing returns the patch that undoes all that the profile has patched.
func (w *work) undoing(step decide.Step) partial.Patch {
	patch := partial.Patch{Profile: w.inventory.profile}
	if step.Releases {
		patch.Annotate = func(annotations map[string]any) map[string]any { return withClaims(annotations, step.Claims) }
	}
	return patch
}

// withClaims returns the annotations of an object that the profile gives up. If no profile is left,
// only those of ours stay that keep values masked, or that a patch needs.
func withClaims(annotations map[string]any, claims decide.Claims) map[string]any {
	if claims.Holder != "" {
		annotations = tree.Merge(annotations, tree.Map(claimsPatch(claims), "annotations"))
	}
	staying := []string{manifest.AnnotationSensitive, manifest.AnnotationGenerated, manifest.AnnotationPatched}
	for name, value := range annotations {
		if value == nil || claims.Holder == "" && strings.HasPrefix(name, "kubeapply/") && !slices.Contains(staying, name) {
			annotations = tree.Without(annotations, name)
		}
	}
	return annotations
}

// errAwaited is retried until the apply's deadline.
var errAwaited = errors.New("it does not exist, and a patch never creates its object; check the name and the namespace, " +
	"or give the patch a later " + manifest.AnnotationWave + " than whatever creates the object")

// writeByMode carries out the steps that only a mode, or adopt = false, leads to.
func (a *applier) writeByMode(ctx context.Context, it *item, step decide.Step, target kube.Target, live *kube.Object) (*kube.Object, error) {
	switch step.Action {
	case decide.Reject:
		return nil, errors.New(step.Reason)
	case decide.Await:
		return nil, errAwaited
	case decide.Delete:
		return a.deleteAbsent(ctx, it, live)
	}
	return a.patch(ctx, a.patchOf(it, step), target, live)
}

// deleteAbsent returns the object if it has to stay.
func (a *applier) deleteAbsent(ctx context.Context, it *item, live *kube.Object) (*kube.Object, error) {
	lingers, reasonKept, err := a.delete(ctx, it.id, live, it.object.Directives.Policy, metav1.DeletePropagationBackground)
	if reasonKept != "" {
		a.warnIfAbsentStays(it, reasonKept)
		return live, err
	}
	if err == nil && lingers {
		err = a.client.AwaitGone(ctx, map[manifest.ID]*kube.Object{it.id: live})
	}
	if err == nil {
		a.journal.report(it.id, "deleted")
	}
	return nil, err
}

func (w *work) warnIfAbsentStays(it *item, reason string) {
	if it.isAbsent() && reason != "" {
		w.notes.add(noteSpared, it.id.Ref()+": "+reason)
	}
}

// recordAbsent puts an object that is to be absent, and is, into the inventory.
func (j *journal) recordAbsent(it *item) {
	defer j.lock()()
	e := it.entry("")
	e.Hash = it.hash
	j.entries[it.id.Key] = e
}

func (a *applier) patch(ctx context.Context, patch partial.Patch, target kube.Target, live *kube.Object) (*kube.Object, error) {
	edit, err := patch.Predict(ctx, target.AsDryRun(), live, live)
	if err != nil {
		return nil, err
	}
	if edit.Writes() {
		a.memory.BeforeWrite(target.ID.Key, live)
	}
	after, err := edit.Write(ctx, target)
	if err == nil {
		a.notePatch(target.ID, edit)
	}
	return after, err
}

func (w *work) notePatch(id manifest.ID, edit partial.Edit) {
	for _, warning := range edit.Warnings {
		w.notes.add(notePatch, id.Ref()+": "+warning)
	}
}

// endPatch follows the write that adopts an object which the profile used to patch.
func (a *applier) endPatch(ctx context.Context, it *item, target kube.Target) (*kube.Object, error) {
	live, err := a.client.Get(ctx, it.id)
	if live == nil {
		return nil, errors.Join(err, errors.New("it could not be read back after it was applied"))
	}
	return a.patch(ctx, a.patchOf(it, decide.Step{}), target, live)
}

// undoPatch carries out the Patch of an object whose manifest has left the profile.
func (a *applier) undoPatch(ctx context.Context, id manifest.ID, step decide.Step, live *kube.Object) error {
	target, err := a.client.TargetOf(ctx, id)
	if err == nil {
		_, err = a.patch(ctx, a.undoing(step), target, live)
	}
	if err != nil {
		return cannotUndo(err)
	}
	a.journal.drop(id)
	a.journal.report(id, "restored")
	return nil
}

// markUnsaved is for an apply that has failed. If it was the profile's first, no state is saved, and the
// next attempt has another ID. If the mark cannot be set, that attempt still takes over the fields that it sets.
func (a *applier) markUnsaved(ctx context.Context) {
	if len(a.inventory.entries) > 0 || a.inventory.profile == "" {
		return
	}
	ctx, release := kube.Outlive(ctx, returnTime)
	defer release()
	patched := batch.Filter(a.items, func(it *item) bool { return it.mode() == manifest.ModePatch && a.memory.Written(it.id.Key) })
	_ = batch.Each(patched, func(it *item) error {
		return a.editMetadata(ctx, it.id, func(live *kube.Object) map[string]any {
			if record := partial.MarkUnsaved(live.Object, a.inventory.profile); record != "" {
				return map[string]any{"annotations": map[string]any{manifest.AnnotationPatched: record}}
			}
			return nil
		})
	})
}

func cannotUndo(err error) error {
	if !kube.IsInvalid(err) && !kube.IsDenial(err) {
		return err
	}
	return kube.WithRemedy(err, "its patch cannot be undone; to leave it as it is, apply the patch with the annotation %s: %s first",
		manifest.AnnotationDeletionPolicy, manifest.PolicyOrphan)
}
