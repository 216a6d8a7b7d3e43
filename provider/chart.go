package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/chart"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/profile"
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

func (c *config) loadWithChart(ctx context.Context, args profile.Arguments) (*profile.Profile, error) {
	loaded, err := profile.Load(ctx, args, c.downloads)
	if err == nil && loaded.Declared != nil && loaded.Declared.Generates {
		return nil, errors.New("a chart that generates values cannot be applied yet")
	}
	return loaded, err
}

// chartOf returns nil for a profile without a chart.
func chartOf(raw block) *profile.Chart {
	if !hasChart(raw) {
		return nil
	}
	b := raw.blocks("chart")[0]
	return &profile.Chart{
		Arguments: chart.Arguments{
			Reference: chart.Reference{Name: b.text("name"), Repository: b.text("repository"), Version: b.text("version")},
			Release:   b.text("release"), APIVersions: b.texts("api_versions"), SkipCRDs: b.flag("skip_crds"), SkipHooks: b.flag("skip_hooks"),
		},
		Target: chart.Target{Namespace: raw.text("namespace")},
	}
}
