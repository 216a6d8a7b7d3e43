package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/release"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// This file is about a release that exists but is not in the inventory: Helm has installed it, or
// its state is lost. Its objects are adopted like any others.

const (
	noteHelmRecord = "Taking over a Helm release"
	noteHelmOnly   = "Helm's release has objects that the profile lacks"
)

// InventoryOfHelmRelease returns the inventory of a new profile that is to take over a release. A plan
// refuses a chart with another release name or namespace, which would install a second copy.
func InventoryOfHelmRelease(name, namespace string) Inventory {
	inventory := NewInventory().Unfinished()
	inventory.release = &decide.ReleaseEntry{Name: name, Namespace: namespace}
	return inventory
}

func checkMove(earlier *decide.ReleaseEntry, wanted decide.ReleaseEntry) error {
	if earlier == nil || earlier.Hash != "" || earlier.Name == wanted.Name && earlier.Namespace == wanted.Namespace {
		return nil
	}
	return fmt.Errorf("the moved helm_release is %q in namespace %q, but this profile would install %q in namespace %q beside it; "+
		"set namespace = %[2]q in the profile, and release = %[1]q in its chart block", earlier.Name, earlier.Namespace, wanted.Name, wanted.Namespace)
}

// noteMovedRelease is for a helm_release that has been moved to a profile of plain manifests.
func (w *work) noteMovedRelease(ctx context.Context) (err error) {
	if moved := w.inventory.release; moved != nil && moved.Hash == "" && len(w.items) > 0 {
		_, err = w.readHelmRecord(ctx, *moved)
	}
	return err
}

// readHelmRecord returns the objects of Helm's record, or nil if there is none. It warns of the record,
// and of its objects that the profile lacks.
func (w *work) readHelmRecord(ctx context.Context, of decide.ReleaseEntry) (map[manifest.Key]*manifest.Object, error) {
	secret, err := w.currentRevision(ctx, of)
	// The record only refines the plan, so a user who may not read Secrets does without it.
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	if secret == nil {
		return nil, kube.About("Helm's record of release "+of.Name, true, err)
	}
	w.notes.add(noteHelmRecord, fmt.Sprintf("kubectl delete secret --namespace %s --selector %s", of.Namespace, release.RecordSelector(of.Name)))
	objects, err := release.ReadRecord(secret.Object)
	if err != nil {
		w.notes.add(noteHelmOnly, fmt.Sprintf("They cannot be listed from Secret %s: %v", secret.GetName(), err))
	}

	byKey := map[manifest.Key]*manifest.Object{}
	for _, object := range objects {
		r, err := w.client.ResourceInAnyVersion(ctx, object.ID)
		if kube.IsNotServed(err) {
			continue
		} else if err != nil {
			return nil, kube.About(object.ID.Ref(), false, err)
		}
		key := scoped(object.ID, r.Namespaced, of.Namespace).Key
		byKey[key] = object
		if w.byKey[key] == nil {
			w.notes.add(noteHelmOnly, key.Ref())
		}
	}
	return byKey, nil
}

// currentRevision returns the Secret of the revision that is deployed, or else of the newest. It
// returns nil if the release has been uninstalled.
func (w *work) currentRevision(ctx context.Context, of decide.ReleaseEntry) (*kube.Object, error) {
	id := manifest.ID{Version: "v1", Key: manifest.Key{Kind: "Secret", Namespace: of.Namespace}}
	secrets, err := w.client.Resource(ctx, id)
	if err != nil {
		return nil, err
	}
	revisions, _, err := w.client.ListMetadata(ctx, secrets, of.Namespace, metav1.ListOptions{LabelSelector: release.RecordSelector(of.Name)})
	if err != nil || len(revisions) == 0 {
		return nil, err
	}
	deployed := batch.Filter(revisions, func(revision *kube.Metadata) bool { return revision.Labels["status"] == "deployed" })
	if len(deployed) > 0 {
		revisions = deployed
	}
	newest := slices.MaxFunc(revisions, func(a, b *kube.Metadata) int { return cmp.Compare(revisionNumber(a), revisionNumber(b)) })
	if newest.Labels["status"] == "uninstalled" {
		return nil, nil
	}
	id.Name = newest.Name
	return w.client.Get(ctx, id)
}

func revisionNumber(revision *kube.Metadata) int {
	number, _ := strconv.Atoi(revision.Labels["version"]) // A Secret without one sorts first.
	return number
}

// changedSinceUnrecorded reports whether a manifest of the chart differs from the one that was last
// applied, by Helm or by a profile. CRDs do not count, since Helm never upgrades those in crds/.
func (w *work) changedSinceUnrecorded(ctx context.Context) (bool, error) {
	items := batch.Filter(w.release.items, func(it *item) bool {
		return !kinds.IsCRD(it.id) && it.object.Directives.Mode == "" && !it.removesItself()
	})
	found, err := w.readAsFound(ctx, items)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(items, func(it *item) bool {
		live := found[it]
		if hash := ssa.Annotation(live, manifest.AnnotationHash); hash != "" {
			return hash != it.hash || manifest.IsSecret(it.content) && w.differs(ctx, it, live)
		}
		// If Helm applied this very manifest, any difference in the cluster is drift.
		if applied := w.release.inHelm[it.id.Key]; applied != nil && reflect.DeepEqual(asHelmHasIt(applied.Content), asHelmHasIt(it.content)) {
			return false
		}
		return live == nil || w.differs(ctx, it, live)
	}), nil
}

// asHelmHasIt returns a manifest without its namespace and without this provider's annotations.
func asHelmHasIt(content map[string]any) map[string]any {
	annotations := map[string]any{}
	maps.Copy(annotations, tree.Map(content, "metadata", "annotations"))
	maps.DeleteFunc(annotations, func(name string, _ any) bool { return strings.HasPrefix(name, "kubeapply/") })
	return manifest.Tidy(tree.Without(tree.With(content, annotations, "metadata", "annotations"), "metadata", "namespace"))
}

// adoptWhatHooksLeft puts the objects into the inventory that hooks have left when Helm ran them, or
// an apply whose state was not saved.
func (a *applier) adoptWhatHooksLeft(ctx context.Context) error {
	me := a.inventory.profile
	var unknown []*item
	for _, same := range batch.GroupBy(a.release.hooks, func(it *item) manifest.Key { return it.id.Key }) {
		if me != "" && !a.journal.has(same[0].id) {
			unknown = append(unknown, same[0])
		}
	}
	lives, err := a.client.ReadAll(ctx, idsOf(unknown))
	if err != nil {
		return err
	}
	return batch.Each(batch.Filter(unknown, func(it *item) bool { return isHook(lives[it.id.Key]) }), func(it *item) error {
		err := a.editMetadata(ctx, it.id, func(*kube.Object) map[string]any { return claimsPatch(decide.Claims{Holder: me}) })
		if err != nil {
			return err
		}
		a.journal.report(it.id, "adopted")
		defer a.journal.lock()()
		a.journal.entries[it.id.Key] = it.entry(string(lives[it.id.Key].GetUID()))
		return nil
	})
}
