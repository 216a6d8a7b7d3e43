package cluster

import "github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"

// A gate is an object by which the server judges others: a CRD or a ResourceQuota. While a run
// changes one, a refusal that it causes is not final.

// gateOf names the gate that an object is, or returns "".
func gateOf(it *item) string {
	switch it.id.GroupKind() {
	case manifest.KindCRD:
		return schemaGate(definedKind(it.content))
	case "ResourceQuota":
		return quotaGate(it.id)
	}
	return ""
}

// blockingGate names the gate that may have caused a refusal, or returns "".
func blockingGate(it *item, err error) string {
	switch {
	case breaksSchema(err):
		return schemaGate(it.id)
	case says(err, overQuota):
		return quotaGate(it.id)
	}
	return ""
}

func schemaGate(id manifest.ID) string { return "the CRD of " + id.GroupKind() }
func quotaGate(id manifest.ID) string  { return "a ResourceQuota in " + id.Namespace }

func (r *run) changes(gate string) bool {
	_, changing := r.changing.Load(gate)
	return changing
}
