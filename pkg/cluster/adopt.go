package cluster

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/fields"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// A field stays for as long as any manager owns it. So to adopt an object is to take the place of
// its earlier deployer in managedFields; controllers, subresources and hand edits keep theirs.

var (
	lastAppliedField = fields.Named([]string{"metadata", "annotations", manifest.AnnotationLastApplied})
	stampField       = fields.Named([]string{"metadata", "annotations", manifest.AnnotationHash})
	identityFields   = fields.Named([]string{"apiVersion"}, []string{"kind"}, []string{"metadata", "name"}, []string{"metadata", "namespace"})
)

func isOurs(e metav1.ManagedFieldsEntry) bool {
	return e.Manager == fieldManager && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
}

func isKubectlApply(e metav1.ManagedFieldsEntry) bool {
	return e.Manager == "kubectl" && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
}

func isDeployer(e metav1.ManagedFieldsEntry) bool {
	if e.Subresource != "" || isOurs(e) {
		return false
	}
	name := strings.ToLower(e.Manager)
	return strings.HasPrefix(name, "terraform") || !fields.Decode(e).Intersection(lastAppliedField).Empty() || slices.Contains([]string{
		"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace", "kubectl-run", "kubectl-expose",
		"helm", "helm.exe", "hashicorp", "before-first-apply", fieldManager,
	}, name)
}

func isHandEdit(e metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(e.Manager, "kubectl") && e.Subresource == ""
}

// ownership is who has which fields of a live object.
type ownership struct {
	entries []metav1.ManagedFieldsEntry
	// adopting is true unless we have applied the object before, and it has been ours since.
	adopting bool
	ours     *fields.Set
	// inherited is what the earlier deployer was told to apply. What it was not told, such as the
	// defaults, is left with no owner, so that adoption can change none of it. It also holds
	// what we share with a hand edit: a hot fix that the manifest has taken over must leave with it.
	inherited *fields.Set
}

// arrives says that the object is new to its profile.
func ownershipOf(live *object, arrives bool) ownership {
	o := ownership{entries: live.GetManagedFields()}
	o.ours = fields.OwnedBy(o.entries, isOurs)
	o.inherited = o.ours.Intersection(fields.OwnedBy(o.entries, isHandEdit))
	o.adopting = o.ours.Empty() || annotationOf(live, manifest.AnnotationHash) == "" || arrives && slices.ContainsFunc(o.entries, isDeployer)
	if o.adopting {
		shape := o.shape()
		for _, applied := range []map[string]any{lastApplied(live), o.kubectlApplied(live)} {
			o.inherited = o.inherited.Union(fields.Of(withServiceAccount(manifest.Tidy(applied)), shape))
		}
		o.inherited = o.inherited.Difference(identityFields)
	}
	return o
}

func (o ownership) shape() *fields.Set {
	return fields.OwnedBy(o.entries, func(metav1.ManagedFieldsEntry) bool { return true })
}

// others returns the fields that keep an owner whatever we apply.
func (o ownership) others() *fields.Set {
	all := &fields.Set{}
	for _, e := range o.entries {
		all = all.Union(o.leftTo(e))
	}
	return all
}

// leftTo returns what another manager's entry keeps when we take over.
func (o ownership) leftTo(e metav1.ManagedFieldsEntry) *fields.Set {
	switch {
	case isOurs(e), o.adopting && isDeployer(e):
		return &fields.Set{}
	case isHandEdit(e):
		return fields.Decode(e).Difference(o.ours)
	}
	return fields.Decode(e)
}

func lastApplied(live *object) map[string]any {
	var applied map[string]any
	if utiljson.Unmarshal([]byte(annotationOf(live, manifest.AnnotationLastApplied)), &applied) != nil {
		return nil
	}
	// Some operators copy the annotation from their custom resource to what they create.
	if id := manifest.IDOf(applied); id.Kind != live.GetKind() || id.Name != live.GetName() {
		return nil
	}
	return applied
}

// kubectlApplied rebuilds the manifest of a `kubectl apply --server-side`.
func (o ownership) kubectlApplied(live *object) map[string]any {
	owned := fields.OwnedBy(o.entries, isKubectlApply)
	// kubectl owns a Secret's keys under stringData, where the server does not keep them.
	content := tree.With(live.Object, live.Object["data"], "stringData")
	return fields.Project(content, owned.Union(identityFields))
}

// takeOver rewrites managedFields, so that the next apply removes what the manifest lacks of the
// inherited fields, and the obstacles. It changes nothing else.
func (o ownership) takeOver(ctx context.Context, w writer, live *object, obstacles *fields.Set) (*object, error) {
	// With the stamp, our entry is never empty. The server would drop it, and then credit the whole
	// object to "before-first-apply".
	owned := o.ours.Union(o.inherited).Union(obstacles).Union(stampField)
	if o.adopting {
		// The annotation would go stale, and for a Secret it holds all the values.
		owned = owned.Union(lastAppliedField)
	}
	ours := metav1.ManagedFieldsEntry{Manager: fieldManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: live.GetAPIVersion()}
	var entries []metav1.ManagedFieldsEntry
	add := func(e metav1.ManagedFieldsEntry, set *fields.Set) {
		encoded, _ := set.ToJSON() // A set of paths that came from JSON always encodes.
		e.FieldsType, e.FieldsV1 = "FieldsV1", &metav1.FieldsV1{}
		e.FieldsV1.SetRawBytes(encoded)
		entries = append(entries, e)
	}
	for _, e := range o.entries {
		if isOurs(e) {
			ours = e
		} else if left := o.leftTo(e).RecursiveDifference(obstacles); !left.Empty() {
			add(e, left)
		}
	}
	add(ours, owned)
	return w.merge(ctx, map[string]any{"metadata": map[string]any{"managedFields": entries, "resourceVersion": live.GetResourceVersion()}})
}
