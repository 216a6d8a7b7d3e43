package provider

import (
	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
)

// withBlocksOf returns a state with the chart and patch blocks of the original. The SDK turns the
// unset arguments of a nested block into zero values, and every later update would then show
// changes such as "skip_crds = false -> null".
func (s *Server) withBlocksOf(original block, state *tfprotov5.DynamicValue) (*tfprotov5.DynamicValue, error) {
	if state == nil {
		return state, nil
	}
	blocks := map[string]cty.Value{}
	for _, name := range []string{"chart", "patch"} {
		if len(original.blocks(name)) > 0 {
			blocks[name] = original.get(name)
		}
	}
	if len(blocks) == 0 {
		return state, nil
	}
	decoded, err := s.decode(state)
	if err != nil || decoded.IsNull() {
		return state, err
	}
	return s.encode(decoded, blocks)
}

func isError(d *tfprotov5.Diagnostic) bool { return d.Severity == tfprotov5.DiagnosticSeverityError }
