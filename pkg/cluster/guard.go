package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// surveyTime bounds the look into a container, so that a dead API costs seconds, not the timeout.
const surveyTime = 20 * time.Second

// reasonInUse says why a Namespace or a CRD must stay, or returns "". Deleting one deletes all
// that is in it, so where that cannot be established it stays too.
func (a *applier) reasonInUse(ctx context.Context, id manifest.ID, live *object, policy manifest.Policy) string {
	kind := definedKind(live.Object)
	switch {
	case isCRD(id) && a.keepsAny(func(id manifest.ID) bool { return id.GroupKind() == kind.GroupKind() }):
		return "objects of the profile stay that are of its kind"
	case policy == manifest.PolicyDelete || isTerminating(live):
		return ""
	}
	// Without a deadline, requests retry only briefly.
	survey, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	defer time.AfterFunc(surveyTime, cancel).Stop()

	var left []string
	var err error
	if isCRD(id) {
		left, err = a.leftOfKind(survey, live)
	} else {
		left, err = a.leftInNamespace(survey, id.Name)
	}
	remedy := fmt.Sprintf("to delete it with all that it holds, apply it with the annotation %s: %s before you remove it",
		manifest.AnnotationDeletionPolicy, manifest.PolicyDelete)
	switch {
	case len(left) > 0:
		slices.Sort(left)
		return fmt.Sprintf("it still holds %s; %s", plaintext.Some(left, 10, ", "), remedy)
	case err != nil:
		return fmt.Sprintf("what it holds cannot be established (%s); %s", plaintext.Faults(err)[0], remedy)
	}
	return ""
}

func (a *applier) leftInNamespace(ctx context.Context, namespace string) ([]string, error) {
	kinds, err := a.cluster.namespacedKinds(ctx)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var left []string
	err = each(a.cluster, "", kinds, func(r resource) error {
		if r.kind == "Event" && manifest.IsBuiltIn(r.Group) || r.kind == "Endpoints" && r.Group == "" {
			return nil
		}
		found, err := a.cluster.survey(ctx, r, namespace, func(key manifest.Key, o metav1.Object) bool {
			return !isNamespaceFixture(key) && !a.goesWithOwners(o, kinds)
		})
		mu.Lock()
		defer mu.Unlock()
		left = append(left, found...)
		return err
	})
	return left, err
}

func (a *applier) leftOfKind(ctx context.Context, crd *object) ([]string, error) {
	r, err := a.cluster.anyVersion(ctx, definedKind(crd.Object))
	if err != nil {
		return nil, err
	}
	return a.cluster.survey(ctx, r, "", func(_ manifest.Key, o metav1.Object) bool { return !a.goesWithOwners(o, nil) })
}

// goesWithOwners is true of an object whose owners have all just been deleted, or are of kinds
// that the survey counts in their own right.
func (a *applier) goesWithOwners(o metav1.Object, surveyed []resource) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	owners := o.GetOwnerReferences()
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
		return !a.deleted[string(owner.UID)] && !slices.ContainsFunc(surveyed, func(r resource) bool { return r.Group == kind.Group && r.kind == kind.Kind })
	})
}

// survey names some of the objects of a kind that count. It stops at the first page that has any.
func (c *Cluster) survey(ctx context.Context, r resource, namespace string, counts func(manifest.Key, metav1.Object) bool) ([]string, error) {
	page := metav1.ListOptions{Limit: largestPage}
	for {
		items, next, err := c.metadataOnly().list(ctx, r, namespace, page)
		if err != nil {
			return nil, about(r.Resource, false, err)
		}
		var found []string
		for _, item := range items {
			if key := (manifest.Key{Group: r.Group, Kind: r.kind, Namespace: item.Namespace, Name: item.Name}); counts(key, item) {
				found = append(found, key.Ref())
			}
		}
		if page.Continue = next; next == "" || len(found) > 0 {
			return found, nil
		}
	}
}
