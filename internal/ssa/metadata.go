package ssa

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
)

// bookkeeper is the field manager for metadata that is written outside an apply. All profiles apply
// as one manager, so an apply by one would drop what another had written under that name.
const bookkeeper = kube.FieldManager + "-bookkeeping"

// SetMetadata merges a patch into an object's metadata, and returns the object. It fails with a
// conflict if the object has changed since it was read.
func SetMetadata(ctx context.Context, t kube.Target, live metav1.Object, patch map[string]any) (*kube.Object, error) {
	t.Manager = bookkeeper
	return t.Merge(ctx, map[string]any{"metadata": tree.With(patch, live.GetResourceVersion(), "resourceVersion")})
}
