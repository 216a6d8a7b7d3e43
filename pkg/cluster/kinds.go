package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// resource is where the server keeps a kind.
type resource struct {
	schema.GroupVersionResource
	kind       string
	namespaced bool
	// stored is false of views, such as metrics, that cannot be listed and deleted.
	stored bool
}

func (r resource) path(namespace, name string) string {
	if r.namespaced && namespace != "" {
		return path.Join(versionPath(r.GroupVersion()), "namespaces", namespace, r.Resource, name)
	}
	return path.Join(versionPath(r.GroupVersion()), r.Resource, name)
}

func versionPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

// kindCache holds what discovery has found, one group version at a time: a run asks only for those
// that it uses, so a dead aggregated API is never in the way. A miss is never cached, since the
// CRD may be about to come.
type kindCache struct {
	versions sync.Map // schema.GroupVersion to map[string]resource
	flight   singleflight.Group
}

func (k *kindCache) lookup(id manifest.ID) (resource, bool) {
	cached, _ := k.versions.Load(versionOf(id))
	kinds, _ := cached.(map[string]resource)
	found, ok := kinds[id.Kind]
	return found, ok
}

func (k *kindCache) forget(id manifest.ID) {
	k.versions.Delete(versionOf(id))
}

func versionOf(id manifest.ID) schema.GroupVersion {
	return schema.GroupVersion{Group: id.Group, Version: id.Version}
}

// notServedError says that the server has no such kind in that version.
type notServedError struct {
	id manifest.ID
	// other is the kind in a version that is served, if there is one.
	other *resource
}

func (e *notServedError) Error() string {
	text := fmt.Sprintf("the cluster does not serve %s in %s", e.id.Kind, e.id.APIVersion())
	switch {
	case e.other != nil:
		return text + "; use apiVersion " + e.other.GroupVersion().String()
	case manifest.IsBuiltIn(e.id.Group):
		return text + "; check kind and apiVersion, which Kubernetes may have removed"
	}
	return text + "; install its CustomResourceDefinition, or check kind and apiVersion"
}

func isNotServed(err error) bool {
	_, ok := errors.AsType[*notServedError](err)
	return ok
}

// resource resolves an object's kind in its own version.
func (c *Cluster) resource(ctx context.Context, id manifest.ID) (resource, error) {
	if found, ok := c.kinds.lookup(id); ok {
		return found, nil
	}
	version := versionOf(id)
	kinds, err := c.discover(ctx, version)
	if found, ok := kinds[id.Kind]; ok || err != nil && !apierrors.IsNotFound(err) {
		return found, err
	}

	// A 404 may be a proxy's. Only the server's list of groups can show that a version is absent.
	groups, groupsErr := c.groups(ctx)
	if groupsErr != nil {
		return resource{}, groupsErr
	}
	for _, served := range groups[id.Group] {
		if served == version && err != nil {
			return resource{}, err
		}
		kinds, err := c.discover(ctx, served)
		if err != nil {
			return resource{}, err
		}
		if other, ok := kinds[id.Kind]; ok && served == version {
			return other, nil
		} else if ok {
			return resource{}, &notServedError{id: id, other: &other}
		}
	}
	return resource{}, &notServedError{id: id}
}

// anyVersion resolves an object's kind in its own version or, failing that, in another.
func (c *Cluster) anyVersion(ctx context.Context, id manifest.ID) (resource, error) {
	found, err := c.resource(ctx, id)
	if missing, ok := errors.AsType[*notServedError](err); ok && missing.other != nil {
		return *missing.other, nil
	}
	return found, err
}

func (c *Cluster) discover(ctx context.Context, version schema.GroupVersion) (map[string]resource, error) {
	found, err, _ := c.kinds.flight.Do(version.String(), func() (any, error) {
		var list metav1.APIResourceList
		if err := c.send(ctx, request{method: http.MethodGet, path: versionPath(version)}, &list); err != nil {
			return nil, err
		}
		if list.GroupVersion == "" {
			return nil, notKubernetes(versionPath(version))
		}
		kinds := map[string]resource{}
		for _, r := range list.APIResources {
			if !strings.Contains(r.Name, "/") {
				stored := slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete")
				kinds[r.Kind] = resource{GroupVersionResource: version.WithResource(r.Name), kind: r.Kind, namespaced: r.Namespaced, stored: stored}
			}
		}
		c.kinds.versions.Store(version, kinds)
		return kinds, nil
	})
	kinds, _ := found.(map[string]resource)
	return kinds, err
}

// groups returns the versions of each API group, the preferred one first.
func (c *Cluster) groups(ctx context.Context) (map[string][]schema.GroupVersion, error) {
	var list metav1.APIGroupList
	if err := c.send(ctx, request{method: http.MethodGet, path: "/apis"}, &list); err != nil {
		return nil, err
	}
	if len(list.Groups) == 0 {
		return nil, notKubernetes("/apis")
	}
	groups := map[string][]schema.GroupVersion{"": {{Version: "v1"}}}
	for _, group := range list.Groups {
		for _, version := range group.Versions {
			groups[group.Name] = append(groups[group.Name], schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	return groups, nil
}

// namespacedKinds returns every kind that a namespace can hold, once.
func (c *Cluster) namespacedKinds(ctx context.Context) ([]resource, error) {
	groups, err := c.groups(ctx)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var all []resource
	err = each(c, "", slices.Sorted(maps.Keys(groups)), func(group string) error {
		found := map[string]resource{}
		for _, version := range slices.Backward(groups[group]) {
			kinds, err := c.discover(ctx, version)
			if err != nil {
				return about(version.String(), false, err)
			}
			maps.Copy(found, kinds)
		}
		mu.Lock()
		defer mu.Unlock()
		all = slices.AppendSeq(all, maps.Values(found))
		return nil
	})
	return filter(all, func(r resource) bool { return r.namespaced && r.stored }), err
}
