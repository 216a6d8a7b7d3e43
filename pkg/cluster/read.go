package cluster

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

const (
	// listFrom is the number of objects, of one kind and namespace, from which a list pays.
	listFrom = 3
	// Reading about this many strangers in a list costs as much as one more request.
	strangersPerObject = 25
	largestPage        = 500
)

// reader fetches objects in one form: whole, or only their metadata.
type reader[T metav1.Object] struct {
	get  func(ctx context.Context, r resource, id manifest.ID) (T, error)
	list func(ctx context.Context, r resource, namespace string, page metav1.ListOptions) (items []T, next string, err error)
}

func (c *Cluster) wholeObjects() reader[*object] {
	return reader[*object]{
		get: func(ctx context.Context, r resource, id manifest.ID) (*object, error) {
			return c.sendObject(ctx, request{method: http.MethodGet, path: r.path(id.Namespace, id.Name)})
		},
		list: func(ctx context.Context, r resource, namespace string, page metav1.ListOptions) ([]*object, string, error) {
			query := map[string]string{"limit": strconv.FormatInt(page.Limit, 10), "continue": page.Continue}
			list, err := c.sendObject(ctx, request{method: http.MethodGet, path: r.path(namespace, ""), query: query})
			if err != nil {
				return nil, "", err
			}
			if !strings.HasSuffix(list.GetKind(), "List") {
				return nil, "", notKubernetes(r.path(namespace, ""))
			}
			var items []*object
			for _, content := range tree.Maps(list.Object, "items") {
				content["apiVersion"], content["kind"] = r.GroupVersion().String(), r.kind
				items = append(items, &object{Object: content})
			}
			return items, list.GetContinue(), nil
		},
	}
}

func (c *Cluster) metadataOnly() reader[*metav1.PartialObjectMetadata] {
	return reader[*metav1.PartialObjectMetadata]{
		get: func(ctx context.Context, r resource, id manifest.ID) (found *metav1.PartialObjectMetadata, err error) {
			err = c.retry(ctx, func(ctx context.Context, client *client) error {
				found, err = client.metadata.Resource(r.GroupVersionResource).Namespace(id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
				return err
			})
			return found, err
		},
		list: func(ctx context.Context, r resource, namespace string, page metav1.ListOptions) (items []*metav1.PartialObjectMetadata, next string, err error) {
			err = c.retry(ctx, func(ctx context.Context, client *client) error {
				list, err := client.metadata.Resource(r.GroupVersionResource).Namespace(namespace).List(ctx, page)
				if err != nil {
					return err
				}
				for i := range list.Items {
					items = append(items, &list.Items[i])
				}
				next = list.Continue
				return nil
			})
			return items, next, err
		},
	}
}

// get returns the object, or nil if it is gone.
func (c *Cluster) get(ctx context.Context, id manifest.ID) (*object, error) {
	found, _, err := readOne(ctx, c, c.wholeObjects(), id)
	return found, err
}

// repeatOn is repeat for work on an object that has been read. It reads the object anew for each
// further try.
func (c *Cluster) repeatOn(ctx context.Context, id manifest.ID, live *object, try func(live *object) error, patience func(error) time.Duration) error {
	stale := false
	return repeat(ctx, func() (err error) {
		if stale {
			if live, err = c.get(ctx, id); err != nil {
				return err
			}
		}
		stale = true
		return try(live)
	}, patience)
}

// readOne takes only the server's own NotFound for the object, or its kind being gone, as absence.
func readOne[T metav1.Object](ctx context.Context, c *Cluster, from reader[T], id manifest.ID) (found T, exists bool, err error) {
	err = repeat(ctx, func() error {
		r, err := c.anyVersion(ctx, id)
		if err == nil {
			if found, err = from.get(ctx, r, id); isBareNotFound(err) {
				c.kinds.forget(id)
			}
		}
		return err
	}, func(err error) time.Duration {
		if isBareNotFound(err) && !manifest.IsBuiltIn(id.Group) {
			return 2 * time.Second // Discovery lags behind a CRD that comes or goes.
		}
		return 0
	})
	if isGone(err, id) || isNotServed(err) {
		var none T
		return none, false, nil
	}
	return found, err == nil, err
}

// readAll returns those of the objects that exist, with one list for each kind and namespace
// where that is allowed and cheaper.
func readAll[T metav1.Object](ctx context.Context, c *Cluster, from reader[T], ids []manifest.ID) (map[manifest.Key]T, error) {
	var groups [][]manifest.ID
	positions := map[manifest.ID]int{}
	for _, id := range ids {
		collection := id
		collection.Name = ""
		if _, seen := positions[collection]; !seen {
			positions[collection], groups = len(groups), append(groups, nil)
		}
		groups[positions[collection]] = append(groups[positions[collection]], id)
	}

	var mu sync.Mutex
	found := make(map[manifest.Key]T, len(ids))
	keep := func(id manifest.ID, item T) {
		mu.Lock()
		defer mu.Unlock()
		found[id.Key] = item
	}
	err := each(c, "Reading", groups, func(group []manifest.ID) error {
		rest, err := readByList(ctx, c, from, group, keep)
		if err != nil {
			return about(group[0].Ref(), false, err)
		}
		return each(c, "", rest, func(id manifest.ID) error {
			item, exists, err := readOne(ctx, c, from, id)
			if exists {
				keep(id, item)
			}
			return about(id.Ref(), false, err)
		})
	})
	return found, err
}

// readByList returns the objects about which a list has not told.
func readByList[T metav1.Object](ctx context.Context, c *Cluster, from reader[T], group []manifest.ID, keep func(manifest.ID, T)) ([]manifest.ID, error) {
	r, err := c.anyVersion(ctx, group[0])
	if isNotServed(err) {
		return nil, nil
	}
	if err != nil || len(group) < listFrom {
		return group, err
	}
	wanted := make(map[string]manifest.ID, len(group))
	for _, id := range group {
		wanted[id.Name] = id
	}
	page := metav1.ListOptions{Limit: min(int64(len(group))*strangersPerObject, largestPage)}
	for budget := int64(len(group)) * strangersPerObject; budget > 0 && len(wanted) > 0; budget -= page.Limit {
		items, next, err := from.list(ctx, r, group[0].Namespace, page)
		if isRefusal(err) {
			break
		}
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if id, ok := wanted[item.GetName()]; ok {
				keep(id, item)
				delete(wanted, id.Name)
			}
		}
		if page.Continue = next; next == "" {
			return nil, nil
		}
	}
	return filter(group, func(id manifest.ID) bool { return wanted[id.Name] == id }), nil
}
