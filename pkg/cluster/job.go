package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// This file is about Jobs with ttlSecondsAfterFinished. Such a Job runs once for each version of
// its manifest, and its absence afterwards is no drift.

func isJob(id manifest.ID) bool { return id.GroupKind() == "Job.batch" }

func (it *item) removesItself() bool {
	return isJob(it.id) && tree.Get(it.content, "spec", "ttlSecondsAfterFinished") != nil
}

// runsAgain is true whether or not the old Job is still there, which can change between two plans.
func (it *item) runsAgain() bool {
	return it.removesItself() && it.prior != nil && !it.prior.Inherited && it.prior.UID != unconfirmed && it.isChanged()
}

// isUnderway is true of a Job that was started from this manifest. Nothing about it is compared any
// more, not even a secret value, since the outcome would depend on whether it is still there.
func (it *item) isUnderway() bool {
	return it.removesItself() && !it.isChanged()
}

// doubtUnfinishedJobs is for an apply that has failed. A Job that it was to wait for, and has not
// seen complete, must not count as done once it has removed itself.
func (a *applier) doubtUnfinishedJobs() {
	for it := range a.running {
		if e := a.entries[it.id.Key]; a.profile.Wait || it.rank().Wave < a.items[len(a.items)-1].rank().Wave {
			e.RanIn = ""
			a.entries[it.id.Key] = e
		}
	}
}

// hasRun reports whether a Job that is absent has run. In a new namespace or cluster it has not.
func (w *work) hasRun(ctx context.Context, it *item) (bool, error) {
	if !it.isUnderway() || it.prior.RanIn == "" {
		return false, nil
	}
	home, err := w.cluster.namespaceUID(ctx, it.id.Namespace)
	return home == it.prior.RanIn || home == unreadable || it.prior.RanIn == unreadable && home != "", err
}

// unreadable stands for the UID of a namespace that the user may not get.
const unreadable = "unreadable"

func (c *Cluster) namespaceUID(ctx context.Context, name string) (string, error) {
	namespace, err := c.get(ctx, namespaceID(name))
	if apierrors.IsForbidden(err) {
		return unreadable, nil
	}
	if namespace == nil {
		return "", err
	}
	return string(namespace.GetUID()), nil
}

// lastState returns a Job as it was when it removed itself, between two polls, by replaying the
// changes since it was last seen.
func (c *Cluster) lastState(ctx context.Context, id manifest.ID, seen *object) (last *object, err error) {
	r, err := c.resource(ctx, id)
	if err != nil {
		return nil, err
	}
	err = c.retry(ctx, func(ctx context.Context, client *client) error {
		stream, err := client.rest.Verb(http.MethodGet).AbsPath(r.path(id.Namespace, "")).Param("watch", "true").
			Param("resourceVersion", seen.GetResourceVersion()).Param("timeoutSeconds", "10").
			Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", id.Name).String()).Stream(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = stream.Close() }()
		for decoder := json.NewDecoder(stream); ; {
			var event struct {
				Type   string
				Object *object
			}
			if decoder.Decode(&event) != nil {
				return errors.New("it was removed before its outcome could be seen; raise ttlSecondsAfterFinished")
			}
			if event.Type == "DELETED" {
				last = event.Object
				return nil
			}
		}
	})
	return last, err
}
