package provider

import (
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

var errPaused = errors.New("the profile is paused; apply it with paused = false first")

// unappliedSafeguard says why a profile must not be deleted yet. A delete sees only the state, so
// a safeguard that is only in the configuration would not hold.
func unappliedSafeguard(state, raw block) error {
	const orphan = string(manifest.PolicyOrphan)
	switch {
	case state.IsNull():
	case raw.flag("paused") && !state.flag("paused"):
		return errPaused
	case raw.text("deletion_policy") == orphan && state.text("deletion_policy") != orphan:
		return errors.New("deletion_policy is not yet orphan in the state, so the objects would be deleted; apply that change on its own first")
	}
	return nil
}

// objectionToReplacing also covers a profile that is paused in the state. With create_before_destroy,
// Terraform would set it aside, where it could never be unpaused.
func objectionToReplacing(state, raw block) error {
	if state.flag("paused") {
		return errPaused
	}
	return unappliedSafeguard(state, raw)
}

// isDestroying reports whether Terraform was asked for a destroy.
//
// To refresh before a destroy, Terraform makes an ordinary plan, throws it away, and yet stops at
// its errors. Nothing in the protocol marks that plan, so the command line is all there is to go
// by. Where it cannot be read, `terraform destroy -refresh=false` skips that plan.
func isDestroying() bool {
	previous := ""
	for argument := range strings.SplitSeq(commandLine(os.Getppid()), "\x00") {
		if strings.TrimSuffix(strings.TrimLeft(argument, "-"), "=true") == "destroy" && strings.TrimLeft(previous, "-") != "out" {
			return true
		}
		previous = argument
	}
	return false
}

// For a replacement, Terraform plans an update and then a create, and hands the private data of the
// one to the other. Nothing else tells that create from a first one.
const objectionKey = "objection"

func withObjection(private []byte, objection error) ([]byte, error) {
	var data map[string]any
	_ = json.Unmarshal(private, &data) // It may be empty.
	return json.Marshal(tree.With(data, objection.Error(), objectionKey))
}

func objectionIn(private []byte) string {
	var data map[string]any
	_ = json.Unmarshal(private, &data)
	return tree.String(data, objectionKey)
}
