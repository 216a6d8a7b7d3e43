package provider

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

const pausedObjection = "the profile is paused; apply it with paused = false first"

// objection says why the profile in a state must not be destroyed or replaced, or is "". A delete
// sees only the state, so a safeguard that is only in the configuration would not hold.
func objection(state, raw block) string {
	const orphan = string(manifest.PolicyOrphan)
	switch {
	case state.flag("paused") || raw.flag("paused"):
		return pausedObjection
	case raw.text("deletion_policy") == orphan && state.text("deletion_policy") != orphan:
		return "deletion_policy is not yet orphan in the state, so the objects would be deleted; apply that change on its own first"
	}
	return ""
}

// isDestroying reports whether Terraform was asked for a destroy.
//
// To refresh before a destroy, Terraform makes an ordinary plan, throws it away, and yet stops at
// its errors. Nothing in the protocol marks that plan, so the command line is all there is to go
// by. Where it cannot be read, `terraform destroy -refresh=false` skips that plan.
func isDestroying() bool {
	return slices.ContainsFunc(strings.Split(commandLine(os.Getppid()), "\x00"), func(argument string) bool {
		return strings.TrimSuffix(strings.TrimLeft(argument, "-"), "=true") == "destroy"
	})
}

// For a replacement, Terraform plans an update and then a create, and hands the private data of the
// one to the other. Nothing else tells that create from a first one.
const objectionKey = "objection"

func withObjection(private []byte, objection string) ([]byte, error) {
	var data map[string]any
	_ = json.Unmarshal(private, &data) // It may be empty.
	return json.Marshal(tree.With(data, objection, objectionKey))
}

func objectionIn(private []byte) string {
	var data map[string]any
	_ = json.Unmarshal(private, &data)
	return tree.String(data, objectionKey)
}
