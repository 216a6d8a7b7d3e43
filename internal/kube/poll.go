package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	selectors "k8s.io/apimachinery/pkg/fields"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/kinds"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// waitingError lists what a poll is still waiting for.
type waitingError []string

func (e *waitingError) Error() string {
	return "still waiting:\n" + plaintext.Indent(plaintext.Some(slices.Sorted(slices.Values(*e)), 30, "\n"))
}

// Poll repeats check until it has nothing left to wait for, it fails, or the context ends.
func Poll(ctx context.Context, check func() (waiting []string, err error)) error {
	return Repeat(ctx, func() error {
		waiting, err := check()
		if err == nil && len(waiting) > 0 {
			return new(waitingError(waiting))
		}
		return err
	}, func(err error) time.Duration {
		if _, waiting := errors.AsType[*waitingError](err); waiting {
			return UntilDeadline
		}
		return 0
	})
}

// AwaitGone waits for deleted objects, and takes each out of the map when it has gone. It never
// removes a finalizer.
func (c *Client) AwaitGone(ctx context.Context, deleted map[manifest.ID]*Object) error {
	return Poll(ctx, func() (waiting []string, err error) {
		lives, err := c.ReadAll(ctx, slices.Collect(maps.Keys(deleted)))
		if err != nil {
			return nil, err
		}
		for id, old := range deleted {
			if live := lives[id.Key]; live != nil && live.GetUID() == old.GetUID() {
				waiting = append(waiting, id.Ref()+" is still being deleted"+heldBy(live))
			} else {
				delete(deleted, id)
			}
		}
		return waiting, nil
	})
}

func heldBy(live *Object) string {
	finalizers := live.GetFinalizers()
	for _, name := range tree.List(live.Object, "spec", "finalizers") {
		finalizers = append(finalizers, fmt.Sprint(name))
	}
	if len(finalizers) == 0 {
		return ""
	}
	text := "; it is held by the finalizer " + strings.Join(finalizers, ", ") + ", whose controller must be running"
	if condition := kinds.TrueCondition(live, "NamespaceFinalizersRemaining"); condition != nil {
		text += " (" + tree.String(condition, "message") + ")"
	}
	return text
}

// LastState returns an object as it was when it was deleted, by replaying the changes since it was
// last seen. It returns nil if the server no longer has those changes.
func (c *Client) LastState(ctx context.Context, id manifest.ID, seen *Object) (last *Object, err error) {
	r, err := c.Resource(ctx, id)
	if err != nil {
		return nil, err
	}
	err = c.retry(ctx, func(ctx context.Context, conn *connection) error {
		stream, err := conn.rest.Verb(http.MethodGet).AbsPath(r.path(id.Namespace, "")).Param("watch", "true").
			Param("resourceVersion", seen.GetResourceVersion()).Param("timeoutSeconds", "10").
			Param("fieldSelector", selectors.OneTermEqualSelector("metadata.name", id.Name).String()).Stream(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = stream.Close() }()
		var event struct {
			Type   string
			Object *Object
		}
		for decoder := json.NewDecoder(stream); last == nil && decoder.Decode(&event) == nil; {
			if event.Type == "DELETED" {
				last = event.Object
			}
		}
		return nil
	})
	return last, err
}
