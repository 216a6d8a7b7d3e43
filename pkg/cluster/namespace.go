package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

func namespaceID(name string) manifest.ID {
	return manifest.ID{Version: "v1", Key: manifest.Key{Kind: manifest.KindNamespace, Name: name}}
}

func isNamespace(id manifest.ID) bool { return id.GroupKind() == manifest.KindNamespace }

func isSystemNamespace(name string) bool {
	return slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, name)
}

// isNamespaceFixture is true of the objects that Kubernetes puts into every namespace.
func isNamespaceFixture(key manifest.Key) bool {
	return key.GroupKind() == "ServiceAccount" && key.Name == "default" || key.GroupKind() == "ConfigMap" && key.Name == "kube-root-ca.crt"
}

func (w *work) declaresNamespace(name string) bool {
	return slices.ContainsFunc(w.items, func(it *item) bool { return it.id == namespaceID(name) })
}

func (w *work) mayCreateNamespace(name string) bool {
	return !w.cluster.options.NoNamespaces || w.declaresNamespace(name)
}

// createNamespace is called when a write has found its namespace missing. Not looking first saves
// requests, and needs no right to namespaces of a user whose namespaces exist.
func (a *applier) createNamespace(ctx context.Context, name string) error {
	if !a.mayCreateNamespace(name) {
		return fmt.Errorf("namespace %s does not exist; declare it, or set auto_create_namespaces = true", name)
	}
	a.mu.Lock()
	create := a.namespaces[name]
	if create == nil {
		create = sync.OnceValue(func() error { return a.postNamespace(ctx, namespaceID(name)) })
		a.namespaces[name] = create
	}
	a.mu.Unlock()
	return create()
}

func (a *applier) postNamespace(ctx context.Context, id manifest.ID) error {
	r, err := a.cluster.resource(ctx, id)
	if err != nil {
		return err
	}
	a.cluster.run.remember(id.Key, nil)
	content := map[string]any{"apiVersion": id.APIVersion(), "kind": id.Kind, "metadata": map[string]any{"name": id.Name}}
	_, err = writer{cluster: a.cluster, resource: r, id: id}.create(ctx, content)
	if err == nil {
		a.report("created", id)
	} else if !apierrors.IsAlreadyExists(err) {
		return about("its namespace is missing, and cannot be created", false, err)
	}
	return nil
}
