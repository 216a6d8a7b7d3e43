package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/gitsource"
)

// profileNames maps each profile's ID to a description that a user will recognise, such as its source.
// Objects record only the random ID, and Terraform does not tell a provider a resource's address.
type profileNames struct{ sync.Map }

// UpgradeResourceState records the profile's name, and then lets the SDK upgrade its state. Terraform
// makes this call first for every profile in the state, even if there is nothing to upgrade.
func (s *Server) UpgradeResourceState(ctx context.Context, request *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.UpgradeResourceStateResponse, error) {
	var state struct {
		ID, Source, Namespace string
		Chart                 []struct{ Name string }
	}
	if request.RawState != nil && json.Unmarshal(request.RawState.JSON, &state) == nil {
		kind, name := "source", state.Source
		if len(state.Chart) > 0 {
			kind, name = "chart", state.Chart[0].Name
		} else if name == "" {
			kind, name = "manifests, namespace", state.Namespace
		}
		s.names.Store(state.ID, fmt.Sprintf("%s %q", kind, gitsource.Redact(name)))
	}
	return s.GRPCProviderServer.UpgradeResourceState(ctx, request)
}

// profileID matches the IDs that this provider makes, and those of Segment's.
var profileID = regexp.MustCompile(`\b([a-z2-7]{26}|\d{19})\b`)

// explainIDs finds the IDs of known profiles in diagnostics, and adds the profile's name after each.
func (n *profileNames) explainIDs(diagnostics []*tfprotov5.Diagnostic) {
	for _, d := range diagnostics {
		d.Detail = profileID.ReplaceAllStringFunc(d.Detail, func(id string) string {
			if name, known := n.Load(id); known {
				return fmt.Sprintf("%s (%s)", id, name)
			}
			return id
		})
	}
}
