package cluster

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/fields"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// immutableError says that the manifest is valid, but that the live object cannot be changed to it.
type immutableError struct{ cause error }

func (e *immutableError) Error() string { return e.cause.Error() }
func (e *immutableError) Unwrap() error { return e.cause }

var (
	clusterIPField = fields.Named([]string{"spec", "clusterIP"})
	errHeadless    = errors.New("spec.clusterIP: a headless Service cannot be given an address")
)

// staysHeadless finds the one immutable field that the server does not refuse to drop: it keeps a
// Service's clusterIP when the manifest has none, even if that is "None".
func (c comparison) staysHeadless() bool {
	return c.item.id.GroupKind() == "Service" && tree.String(c.live.Object, "spec", "clusterIP") == "None" &&
		tree.String(c.desired, "spec", "clusterIP") == "" && tree.List(c.desired, "spec", "clusterIPs") == nil &&
		tree.String(c.desired, "spec", "type") != "ExternalName" &&
		!c.owners.ours.Union(c.owners.inherited).Intersection(clusterIPField).Empty()
}

// classify tells an immutable field from an invalid manifest, which no error text does.
func (c comparison) classify(ctx context.Context, w writer, refusal error) error {
	switch err := checkCreatable(ctx, w, c.desired, c.live); {
	case err == nil:
		return &immutableError{cause: refusal}
	case isInvalid(err) || !isRefusal(err):
		return err
	default:
		return withRemedy(refusal, "nor could it be created anew: %s", explain(err, c.item.isSecret(c.live)))
	}
}

// checkCreatable makes sure that an object could be created once the live one is gone. The server
// reports a name that is taken only after validation and admission.
func checkCreatable(ctx context.Context, w writer, content map[string]any, live *object) error {
	_, err := w.rehearsal().create(ctx, withoutNodePortsOf(live, content))
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// withoutNodePortsOf leaves out the ports that will be free once a Service is gone.
func withoutNodePortsOf(live *object, content map[string]any) map[string]any {
	kind := tree.String(content, "spec", "type")
	if manifest.IDOf(content).GroupKind() != "Service" || kind != "NodePort" && kind != "LoadBalancer" {
		return content
	}
	held := tree.Maps(live.Object, "spec", "ports")
	var ports []any
	for _, port := range tree.Maps(content, "spec", "ports") {
		if slices.ContainsFunc(held, func(old map[string]any) bool { return old["nodePort"] == port["nodePort"] }) {
			port = tree.Without(port, "nodePort")
		}
		ports = append(ports, port)
	}
	return tree.With(content, ports, "spec", "ports")
}

// mayRecreate returns why an object that cannot be updated must not be deleted and created.
func (w *work) mayRecreate(it *item, refusal error) error {
	switch {
	case w.cluster.options.NoDeletes:
		return withRemedy(refusal, "only %s could change that, and allow_deletes is false", manifest.AnnotationRecreate)
	case !it.object.Directives.Recreate && !it.removesItself():
		return withRemedy(refusal, "the live object cannot be changed in this way; to delete it, with any data that it holds, and create it anew, annotate it with %s: \"true\"",
			manifest.AnnotationRecreate)
	}
	return nil
}

func (a *applier) recreate(ctx context.Context, it *item, w writer, live *object, refusal error) (*object, error) {
	if err := a.mayRecreate(it, refusal); err != nil {
		return nil, err
	}
	lingers, reason, err := a.deleteGuarded(ctx, it.id, live, it.object.Directives.Policy, recreationPolicy(live))
	if reason != "" {
		return nil, withRemedy(refusal, "it was not recreated, since %s", reason)
	}
	if err == nil && lingers {
		err = a.cluster.awaitGone(ctx, map[manifest.ID]*object{it.id: live})
	}
	if err != nil {
		return nil, err
	}
	return a.send(ctx, it, w, nil)
}

// recreationPolicy keeps the claims of a StatefulSet that owns them. Its successor adopts them,
// and the pods.
func recreationPolicy(live *object) metav1.DeletionPropagation {
	if tree.String(live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete" && live.GetAPIVersion() == "apps/v1" {
		return metav1.DeletePropagationOrphan
	}
	return metav1.DeletePropagationBackground
}
