package provider

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/chart"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/profile"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/release"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/cluster"
)

func chartSchema() *schema.Schema {
	name := required(text("The chart in `repository`. Without one: a folder, a `.tgz`, an `oci://` reference, or a git address or URL as for `source`."))
	name.ValidateFunc = validation.StringIsNotEmpty
	return &schema.Schema{
		Type: schema.TypeList, Optional: true, MaxItems: 1,
		Description: "A Helm chart to render, beside or instead of `source`. Its values are `values` and `sensitive_values_wo`.",
		Elem: &schema.Resource{Schema: map[string]*schema.Schema{
			"name":       name,
			"repository": text("An `https://`, `http://` or `oci://` address."),
			"version":    text("The exact version, with or without `v`, or an OCI digest. It is required with a repository."),
			"release":    text("`.Release.Name`. Defaults to the chart's name."),
			"api_versions": texts("Added to `.Capabilities.APIVersions`, as `group/version` or `group/version/Kind`, " +
				"for CRDs that something else brings in the same apply."),
			"skip_crds":  flag("Leave out the `crds/` folders."),
			"skip_hooks": flag("Leave out every hook."),
		}},
	}
}

func hasChart(raw block) bool {
	return len(raw.blocks("chart")) > 0
}

// withChart adds the chart block to a profile's arguments, with the cluster if there is one yet.
func (c *config) withChart(ctx context.Context, args *profile.Arguments, raw block, inventory cluster.Inventory, purpose purpose) (err error) {
	if !hasChart(raw) {
		return nil
	}
	b := raw.blocks("chart")[0]
	args.Chart = &profile.Chart{
		Arguments: chart.Arguments{
			Reference: chart.Reference{Name: b.text("name"), Repository: b.text("repository"), Version: b.text("version")},
			Release:   b.text("release"), APIVersions: b.texts("api_versions"), SkipCRDs: b.flag("skip_crds"), SkipHooks: b.flag("skip_hooks"),
		},
		Target:   release.Target{Namespace: args.Namespace},
		Generate: purpose == forApply,
	}
	if c.cluster != nil {
		args.Chart.Target, err = c.cluster.ChartTarget(ctx, args.Namespace, inventory, startTimeout(raw))
	}
	return err
}

// purpose says what a profile is loaded for. Only an apply generates real values.
type purpose int

const (
	forPlan purpose = iota
	forApply
)

// checkWithoutCluster tries a chart while its cluster is still to be made, so that a wrong version or
// value does not show only afterwards. It cannot fail the plan, since the cluster may be all that is missing.
func (p *planner) checkWithoutCluster(ctx context.Context) {
	if _, err := p.load(ctx, p.raw, cluster.Inventory{}, forPlan); err != nil {
		p.report.warn("The chart does not render without its cluster",
			append([]string{"The apply will fail, unless the cluster or a value that is not known yet changes this:"}, plaintext.Faults(err)...))
	}
}

const staleAdvice = "if something else in the same apply brings an API version that the chart asks for, name it in the chart's api_versions"

func staleError(raw block) error {
	const stale = "the profile no longer expands to what was planned, so nothing was applied; plan again"
	if hasChart(raw) {
		return errors.New(stale + ", and " + staleAdvice)
	}
	return errors.New(stale)
}

// recently is how long before an apply its plan is assumed to have been made.
const recently = time.Hour

// warnOfNewVersions explains an error that Terraform may be about to report. The second plan is not
// told what the first one said, so all it can see is that an API version is new.
func (p *planner) warnOfNewVersions(ctx context.Context, loaded *profile.Profile) {
	if loaded.Declared == nil || !terraformCommand().apply {
		return
	}
	if versions := loaded.Declared.VersionsSince(ctx, time.Now().Add(-recently)); len(versions) > 0 {
		p.report.warn("The chart depends on API versions that are new to the cluster", []string{
			strings.Join(versions, ", "),
			"If they came after the plan was made, the plan is stale, and Terraform reports an inconsistent final plan; plan again.",
			"Also, " + staleAdvice + ".",
		})
	}
}
