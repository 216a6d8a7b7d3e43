package provider

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/cluster"
)

// report collects the diagnostics of one call.
type report struct {
	diagnostics diag.Diagnostics
}

// mostLines keeps a warning about a thousand objects from burying the plan.
const mostLines = 200

func some(lines []string) []string {
	return []string{plaintext.Some(lines, mostLines, "\n")}
}

func (r *report) add(warnings []cluster.Warning) {
	for _, warning := range warnings {
		r.warn(warning.Summary, some(warning.Lines))
	}
}

func (r *report) warn(summary string, lines []string) {
	if len(lines) > 0 {
		r.diagnostics = append(r.diagnostics, diagnostic(diag.Warning, summary, lines))
	}
}

// finish returns the diagnostics, with one error that lists every fault.
func (r *report) finish(summary string, err error) diag.Diagnostics {
	if err == nil {
		return r.diagnostics
	}
	return append(r.diagnostics, diagnostic(diag.Error, summary, plaintext.Faults(err)))
}

func diagnostic(severity diag.Severity, summary string, lines []string) diag.Diagnostic {
	return diag.Diagnostic{Severity: severity, Summary: summary, Detail: plaintext.Indent(plaintext.Printable(strings.Join(lines, "\n")))}
}
