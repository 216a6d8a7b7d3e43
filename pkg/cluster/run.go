package cluster

import (
	"encoding/json"
	"sync"
	"sync/atomic"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// run is what the profiles of one Cluster know of each other.
//
// Terraform plans each profile again just before it applies it, when other profiles may already
// have written, and it stops if the two plans differ. So plans see each object as this run first
// found it.
type run struct {
	// before maps a manifest.Key to the object as JSON, which is far smaller than its maps, or to
	// nil if there was none.
	before sync.Map
	// newKinds holds the kinds whose CRD this run has created.
	newKinds sync.Map
	// changing holds the gates that a plan of this run changes: see gateOf.
	changing sync.Map
	intents  intents
	wrote    atomic.Bool
	// containers maps a container's name to a *sync.RWMutex: see hold.
	containers sync.Map
}

// remember must be called before an object is created, changed or deleted.
func (r *run) remember(key manifest.Key, live *object) {
	r.wrote.Store(true)
	if _, known := r.before.Load(key); known {
		return
	}
	var encoded []byte
	if live != nil {
		encoded, _ = json.Marshal(live.Object) // It was decoded from JSON.
	}
	r.before.LoadOrStore(key, encoded)
}

// asFound returns the object as it was before this run wrote anything. A terminating object is as
// good as gone.
func (r *run) asFound(key manifest.Key, live *object) *object {
	_, newKind := r.newKinds.Load(key.GroupKind())
	if encoded, known := r.recall(key); known {
		live = &object{}
		if utiljson.Unmarshal(encoded, &live.Object) != nil {
			return nil
		}
	} else if namespace, known := r.recall(namespaceID(key.Namespace).Key); newKind || known && namespace == nil {
		return nil
	}
	if isTerminating(live) {
		return nil
	}
	return live
}

func (r *run) recall(key manifest.Key) (encoded []byte, known bool) {
	stored, known := r.before.Load(key)
	encoded, _ = stored.([]byte)
	return encoded, known
}

// hold keeps this run from deleting an object's Namespace or CRD while the object is written.
// Without it, a container could be found empty just before another profile writes into it.
func (r *run) hold(key manifest.Key) (release func()) {
	namespace, kind := r.container("namespace "+key.Namespace), r.container("kind "+key.GroupKind())
	namespace.RLock()
	kind.RLock()
	return func() {
		kind.RUnlock()
		namespace.RUnlock()
	}
}

// seal is the other side of hold, for the time between finding a container empty and deleting it.
func (r *run) seal(container *object) (release func()) {
	lock := r.container("namespace " + container.GetName())
	if isCRD(manifest.IDOf(container.Object)) {
		lock = r.container("kind " + definedKind(container.Object).GroupKind())
	}
	lock.Lock()
	return lock.Unlock
}

func (r *run) container(name string) *sync.RWMutex {
	stored, _ := r.containers.LoadOrStore(name, &sync.RWMutex{})
	lock, _ := stored.(*sync.RWMutex)
	return lock
}

func isTerminating(live *object) bool {
	return live != nil && tree.Get(live.Object, "metadata", "deletionTimestamp") != nil
}
