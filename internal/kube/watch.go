package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Deletions keeps the last state of each object of one kind and namespace that is deleted.
type Deletions struct {
	stop context.CancelFunc
	// ended is closed once the watch has stopped for good.
	ended chan struct{}
	last  sync.Map // types.UID to *Object
}

// WatchDeletions records the deletions in an object's collection, from now until Stop is called
// or the context ends. If the collection cannot be watched, it records nothing.
func (c *Client) WatchDeletions(ctx context.Context, id manifest.ID) *Deletions {
	ctx, stop := context.WithCancel(ctx)
	d := &Deletions{stop: stop, ended: make(chan struct{})}
	r, err := c.Resource(ctx, id)
	if err != nil {
		close(d.ended)
		return d
	}
	// Without a version, as when listing is forbidden, a watch starts from the state that it finds.
	var list metav1.List
	_ = c.send(ctx, request{method: http.MethodGet, path: r.path(id.Namespace, ""), query: map[string]string{"limit": "1"}}, &list)
	version := list.ResourceVersion
	go func() {
		defer close(d.ended)
		mayWatch := func(err error) bool { return !apierrors.IsForbidden(err) }
		_ = Repeat(ctx, func() error { return c.watch(ctx, r.path(id.Namespace, ""), &version, d) }, While(mayWatch, UntilDeadline))
	}()
	return d
}

// watch follows a collection until the connection ends, and keeps version at the place to resume
// from. It takes no slot of the client's, since it lasts.
func (c *Client) watch(ctx context.Context, path string, version *string, d *Deletions) error {
	conn, err := c.connect()
	if err != nil {
		return err
	}
	stream, err := conn.rest.Get().AbsPath(path).SetHeader("Accept", "application/json").
		Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", *version).Stream(ctx)
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		*version = ""
	}
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	for decoder := json.NewDecoder(stream); ; {
		var event metav1.WatchEvent
		if err := decoder.Decode(&event); err != nil {
			return err
		}
		object := &Object{}
		if event.Type == string(watch.Error) || utiljson.Unmarshal(event.Object.Raw, &object.Object) != nil {
			*version = "" // The usual error is that the version is too old.
			return errors.New("the watch has failed")
		}
		*version = object.GetResourceVersion()
		if event.Type == string(watch.Deleted) {
			d.last.Store(object.GetUID(), object)
		}
	}
}

// LastState returns an object that is known to be gone as it was when it was deleted, or nil if the
// watch has missed that. It gives the watch some time to catch up.
func (d *Deletions) LastState(ctx context.Context, uid types.UID) (last *Object) {
	_ = Repeat(ctx, func() error {
		found, ok := d.last.Load(uid)
		if !ok {
			return errors.New("the deletion has not been seen")
		}
		last, _ = found.(*Object)
		return nil
	}, func(error) time.Duration {
		select {
		case <-d.ended:
			return 0
		default:
			return readPatience
		}
	})
	return last
}

// Stop ends the watch.
func (d *Deletions) Stop() {
	d.stop()
	<-d.ended
}
