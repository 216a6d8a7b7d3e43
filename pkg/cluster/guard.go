package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// surveyTime bounds the look into a Namespace or a CRD, so that an API that is down costs seconds
// instead of the whole timeout.
const surveyTime = 20 * time.Second

// reasonInUse says why a Namespace or a CRD must stay, or returns "". Deleting one deletes all that
// it holds, so it also stays if that cannot be established.
func (a *applier) reasonInUse(ctx context.Context, id manifest.ID, live *kube.Object, policy manifest.Policy) string {
	kind := kinds.DefinedBy(live.Object)
	switch {
	case kinds.IsCRD(id) && a.keptKinds[kind.GroupKind()]:
		return "objects of the profile stay that are of its kind"
	case policy == manifest.PolicyDelete || kube.IsTerminating(live):
		return ""
	}
	ctx, release := kube.Outlive(ctx, 0)
	defer release()
	defer time.AfterFunc(surveyTime, release).Stop()

	var left []string
	err := kube.Repeat(ctx, func() (err error) {
		if kinds.IsCRD(id) {
			left, err = a.leftOfKind(ctx, kind)
		} else {
			left, err = a.leftInNamespace(ctx, id.Name)
		}
		return err
	}, func(err error) time.Duration {
		if kube.IsPathNotFound(err) && len(left) == 0 {
			return 5 * time.Second // Discovery still lists a kind whose CRD has just gone.
		}
		return 0
	})
	remedy := a.howToDeleteAnyway(id)
	switch {
	case len(left) > 0:
		slices.Sort(left)
		return fmt.Sprintf("it still holds %s; %s", plaintext.Some(left, 10, ", "), remedy)
	case err != nil:
		return fmt.Sprintf("what it holds cannot be established (%s); %s", plaintext.Faults(err)[0], remedy)
	}
	return ""
}

// howToDeleteAnyway is the remedy for a Namespace or a CRD that stays. Once its manifest has left the
// profile, it is too late for an annotation.
func (a *applier) howToDeleteAnyway(id manifest.ID) string {
	const annotation = manifest.AnnotationDeletionPolicy + ": " + string(manifest.PolicyDelete)
	if a.byKey[id.Key] != nil {
		return "to delete it with all that it holds, annotate its manifest with " + annotation
	}
	return fmt.Sprintf("to delete it now with all that it holds, run kubectl delete %s %s (a profile does that only if it was applied with %s)",
		strings.ToLower(id.Kind), id.Name, annotation)
}

func (a *applier) leftInNamespace(ctx context.Context, namespace string) ([]string, error) {
	resources, err := a.client.NamespacedResources(ctx)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var left []string
	err = batch.Each(resources, func(r kube.Resource) error {
		if kinds.IsByproduct(r.Group, r.Kind) {
			return nil
		}
		found, err := a.survey(ctx, r, namespace, func(key manifest.Key, o metav1.Object) bool {
			return !kinds.ComesWithNamespace(key) && !kinds.IsGeneratedToken(key, o.GetAnnotations()) && !a.goesWithOwners(o, resources)
		})
		mu.Lock()
		defer mu.Unlock()
		left = append(left, found...)
		return err
	})
	return left, err
}

func (a *applier) leftOfKind(ctx context.Context, kind manifest.ID) ([]string, error) {
	r, err := a.client.ResourceInAnyVersion(ctx, kind)
	if err != nil {
		return nil, err
	}
	return a.survey(ctx, r, "", func(_ manifest.Key, o metav1.Object) bool { return !a.goesWithOwners(o, nil) })
}

// goesWithOwners reports whether each owner of an object has just been deleted, or is of a kind that
// the survey counts in its own right.
func (a *applier) goesWithOwners(o metav1.Object, surveyed []kube.Resource) bool {
	owners := o.GetOwnerReferences()
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
		isSurveyed := slices.ContainsFunc(surveyed, func(r kube.Resource) bool { return r.Group == kind.Group && r.Kind == kind.Kind })
		return !isSurveyed && !a.journal.hasDeleted(owner.UID)
	})
}

// survey names some of the objects of a kind that count. It stops at the first page that has any.
func (a *applier) survey(ctx context.Context, r kube.Resource, namespace string, counts func(manifest.Key, metav1.Object) bool) ([]string, error) {
	page := metav1.ListOptions{Limit: kube.LargestPage}
	for {
		items, next, err := a.client.ListMetadata(ctx, r, namespace, page)
		if err != nil {
			return nil, kube.About(r.Resource, false, err)
		}
		var found []string
		for _, item := range items {
			if key := (manifest.Key{Group: r.Group, Kind: r.Kind, Namespace: item.Namespace, Name: item.Name}); counts(key, item) {
				found = append(found, key.Ref())
			}
		}
		if next == "" || len(found) > 0 {
			return found, nil
		}
		page.Continue = next
	}
}
