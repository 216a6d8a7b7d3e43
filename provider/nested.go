package provider

import (
	"context"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
)

// ReadResource is the SDK's refresh, with the nested blocks left as they were.
func (s *Server) ReadResource(ctx context.Context, request *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	response, err := s.GRPCProviderServer.ReadResource(ctx, request)
	if err != nil {
		return nil, err
	}
	response.NewState, err = s.withBlocksOf(request.CurrentState, response.NewState)
	return response, err
}

// withBlocksOf returns a state with the chart and patch blocks of the original. The SDK turns the
// unset arguments of a nested block into zero values, and every later update would then show
// changes such as "skip_crds = false -> null".
func (s *Server) withBlocksOf(original, state *tfprotov5.DynamicValue) (*tfprotov5.DynamicValue, error) {
	if state == nil {
		return state, nil
	}
	from, err := s.decode(original)
	if err != nil {
		return nil, err
	}
	blocks := map[string]cty.Value{}
	for _, name := range []string{"chart", "patch"} {
		if len(from.blocks(name)) > 0 {
			blocks[name] = from.get(name)
		}
	}
	if len(blocks) == 0 {
		return state, nil
	}
	if to, err := s.decode(state); err != nil || to.IsNull() {
		return state, err
	}
	return s.withAttributes(state, blocks)
}

func isError(d *tfprotov5.Diagnostic) bool { return d.Severity == tfprotov5.DiagnosticSeverityError }
