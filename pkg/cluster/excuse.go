package cluster

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// excuse turns a dry-run's failure into a warning if what is yet to come could mend it. settled
// says that the failure will be the same in the second plan, since this very profile brings that.
func (p *planner) excuse(it *item, live *object, err error) (settled bool, _ error) {
	switch {
	case err == nil:
		return true, nil
	case lacksNamespace(err, it.id), isNamespaceTerminating(err):
		line := fmt.Sprintf("objects in namespace %s, which does not exist yet", it.id.Namespace)
		if !p.mayCreateNamespace(it.id.Namespace) {
			line += "; auto_create_namespaces is false, so the apply fails unless something else creates it"
		}
		p.notes.add(noteUnchecked, line)
		return false, nil
	case lacksDependency(err, it.id), isWebhookDown(err):
		p.notes.add(noteUnchecked, it.fault(live, err).Error())
		return false, nil
	case says(err, allocated) && len(p.removed) > 0:
		return false, withRemedy(err, "if an object that leaves the profile holds it, remove that in an apply of its own, since pruning comes last")
	case apierrors.IsForbidden(err) && says(err, noRight):
		return false, withRemedy(err, "a dry-run needs the right to write; to plan with the right to get alone, set server_dry_run = false")
	}
	gate := blockingGate(it, err)
	if !p.cluster.run.changes(gate) {
		return false, err
	}
	p.notes.add(noteUnchecked, fmt.Sprintf("%s; this apply changes %s", it.fault(live, err), gate))
	return p.hasGate(gate), nil
}
