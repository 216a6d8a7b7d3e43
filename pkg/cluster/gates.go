package cluster

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// A gate is what the server judges other objects by: a CRD, a webhook, or the rules of a namespace.
// While a run changes one, a refusal or a result that it causes is not final.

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
	switch gate := gateOf(it); {
	case it.id.GroupKind() == "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		return mutationsChanged(change)
	case gate == "", isCRD(it.id) && change.before != nil && reflect.DeepEqual(change.before["spec"], change.after["spec"]):
		return nil
	case isCRD(it.id) && change.before != nil && !reflect.DeepEqual(defaultsIn(change.before), defaultsIn(change.after)):
		return []string{gate, defaultsGate(definedKind(it.content))}
	default:
		return []string{gate}
	}
}

func mutationsChanged(change Change) (gates []string) {
	if reflect.DeepEqual(change.before["webhooks"], change.after["webhooks"]) {
		return nil
	}
	for _, webhook := range slices.Concat(tree.Maps(change.before, "webhooks"), tree.Maps(change.after, "webhooks")) {
		for _, rule := range tree.Maps(webhook, "rules") {
			for _, resource := range tree.List(rule, "resources") {
				gates = append(gates, mutationGate(strings.TrimSuffix(fmt.Sprint(resource), "/*")))
			}
		}
	}
	return gates
}

// changedByOthers reports whether another profile changes a gate between this one's two plans.
func (p *planner) changedByOthers(gates ...string) bool {
	return p.profile.FirstPlan && slices.ContainsFunc(gates, func(gate string) bool { return p.cluster.run.changes(gate) && !p.hasGate(gate) })
}

// defaultsIn returns the defaults that a CRD's schemas give, by their path.
func defaultsIn(crd map[string]any) map[string]any {
	defaults := map[string]any{}
	var search func(path string, schema map[string]any)
	search = func(path string, schema map[string]any) {
		if value, present := schema["default"]; present {
			defaults[path] = value
		}
		for key := range schema {
			search(path+"."+key, tree.Map(schema, key))
		}
	}
	for _, version := range tree.Maps(crd, "spec", "versions") {
		search(tree.String(version, "name"), tree.Map(version, "schema"))
	}
	return defaults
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

func schemaGate(id manifest.ID) string    { return "the CRD of " + id.GroupKind() }
func defaultsGate(id manifest.ID) string  { return "the defaults of " + id.GroupKind() }
func mutationGate(resource string) string { return "the webhooks that mutate " + resource }
func namespaceGate(name string) string    { return "the rules of namespace " + name }

func (r *run) changes(gate string) bool {
	_, changing := r.changing.Load(gate)
	return changing
}
