package cluster

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// A gate is what the server judges other objects by: a CRD, or the rules of a namespace. While a
// run changes one, a refusal that it causes is not final.

// gateOf names the gate that an object is part of, or returns "".
func gateOf(it *item) string {
	switch it.id.GroupKind() {
	case manifest.KindCRD:
		return schemaGate(definedKind(it.content))
	case "ResourceQuota", "LimitRange":
		return namespaceGate(it.id.Namespace)
	case manifest.KindNamespace: // Its labels set pod security.
		return namespaceGate(it.id.Name)
	}
	return ""
}

func gatesChanged(it *item, change Change) []string {
	defaults := func(crd map[string]any) int { return strings.Count(fmt.Sprint(crd), "default:") }
	switch gate := gateOf(it); {
	case gate == "":
		return nil
	case isCRD(it.id) && change.before != nil && defaults(change.before) != defaults(change.after):
		return []string{gate, defaultsGate(definedKind(it.content))}
	default:
		return []string{gate}
	}
}

// blockingGate names the gate that may have caused a refusal, or returns "".
func blockingGate(it *item, err error) string {
	switch {
	case breaksSchema(err):
		return schemaGate(it.id)
	case apierrors.IsForbidden(err) && !isDenial(err) && !says(err, noRight):
		return namespaceGate(it.id.Namespace)
	}
	return ""
}

func schemaGate(id manifest.ID) string   { return "the CRD of " + id.GroupKind() }
func defaultsGate(id manifest.ID) string { return "the defaults of " + id.GroupKind() }
func namespaceGate(name string) string   { return "the rules of namespace " + name }

func (r *run) changes(gate string) bool {
	_, changing := r.changing.Load(gate)
	return changing
}
