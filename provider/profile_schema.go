package provider

import (
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/profile"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

const defaultTimeout = 10 * time.Minute

// planOnlyAttributes describe one change, so state holds them empty.
var planOnlyAttributes = []string{"diff", "changes", "expanded_files"}

func profileResource() *schema.Resource {
	return &schema.Resource{
		Description:        "A folder of templated Kubernetes manifests, which is diffed in the plan, and applied and pruned as one.",
		Schema:             profileSchema(),
		SchemaVersion:      1,
		StateUpgraders:     []schema.StateUpgrader{segmentUpgrader()},
		CustomizeDiff:      customizeDiff,
		CreateContext:      applyProfile,
		UpdateContext:      applyProfile,
		ReadWithoutTimeout: refreshProfile,
		DeleteContext:      destroyProfile,
		Timeouts:           &schema.ResourceTimeout{Create: new(defaultTimeout), Update: new(defaultTimeout), Delete: new(defaultTimeout)},
	}
}

func profileSchema() map[string]*schema.Schema {
	s := map[string]*schema.Schema{
		"source": text("A folder, a file, a git address such as `git::https://example.com/org/repo//path?ref=v1`, " +
			"or the URL of a file or an archive, such as `https://example.com/app.tar.gz//path?checksum=sha256:HEX`. " +
			"Changing it is an update, and a destroy does not need it."),
		"manifests":      texts("YAML texts to apply as they are, beside or instead of `source`. They are kept in the state."),
		"chart":          chartSchema(),
		"exclude":        texts("Globs, relative to `source` and with `**`, of files that are not manifests."),
		"template_paths": texts("Further folders of `.tpl` snippets."),
		"namespace":      text("For namespaced objects that name none. Defaults to that of the kubeconfig's context, or else to `default`."),

		"values":     texts("YAML or JSON texts that are merged deeply, in order, into `.Parameters` and into the chart's values. They keep their types."),
		"parameters": textMap("Strings for `.Parameters`. They win over `values`."),
		"set": {
			Type: schema.TypeList, Optional: true,
			Description: "One parameter, as JSON. It wins over `parameters`.",
			Elem: &schema.Resource{Schema: map[string]*schema.Schema{
				"name":  required(text("The key in `.Parameters`, which is replaced whole. A dot in it is literal.")),
				"value": required(text("JSON, as from `jsonencode()`.")),
				"placeholder": text("JSON that stands in for an unknown `value` in the plan's preview. " +
					"Defaults to `" + profile.DefaultPlaceholder + "`."),
			}},
		},
		"sensitive_values_wo": sensitive(text("A text like those of `values`, which wins over all others and never reaches a plan or the state. " +
			"A changed value is noticed by itself.")),

		"deletion_policy": text("`delete`, the default, or `orphan`, which leaves removed objects in the cluster."),
		"manual_edits":    text("What to do about fields that a person has added with kubectl: `warn`, the default, `revert` or `ignore`."),
		"adopt":           flag("Set to `false` to make it an error to declare, with no `kubeapply/mode`, an object that exists and that no profile has."),
		"allow_empty":     flag("Let an expansion with no objects prune a profile that had some."),
		"paused":          flag("Do not expand, read or write, and refuse a destroy. The profile catches up when it is unpaused."),
		"wait":            flag("Finish only when the objects are ready, and Jobs have completed."),
		"no_diff":         flag("No refresh, diff or dry-run; an update applies every object. Only secret-bearing objects are read, to notice a new value."),
		"show_expanded":   flag("Fill `expanded_files` in the plan."),
		"output": {
			Type: schema.TypeList, Optional: true,
			Description: "A live value to read into `outputs`. An apply waits until it is there.",
			Elem: &schema.Resource{Schema: map[string]*schema.Schema{
				"name":   required(text("The key in `outputs`.")),
				"object": required(text("An object of this profile, as `Kind/namespace/name` or `Kind/name`. It must not be secret-bearing.")),
				"path":   required(text("A JSONPath, as for kubectl: `{.status.loadBalancer.ingress[0].hostname}`.")),
			}},
		},

		"diff": computed(textMap("In the plan only. Under kubectl's name for an object (`apps.v1.Deployment.shop.web`) is its unified diff, " +
			"which may start with `TO BE RECREATED`. Under a removed object's ID is `TO BE DELETED` or `TO BE REMOVED from Terraform`, and under a hook's is `TO BE RUN`. " +
			"A change with no effect on the cluster is `\"\" = \"NO DIFFS FOUND\"`.")),
		"changes": computed(textMap("In the plan only. Under each changed object's ID is one line that starts with " +
			"`create`, `update`, `recreate`, `delete`, `orphan` or, for a chart's hook, `run`, and ends with any risks in brackets.")),
		"expanded_files": computed(textMap("In the plan only, with `show_expanded`: each file's text, or `(sensitive)`.")),
		"outputs":        computed(textMap("The value of each `output`.")),
		"resources":      computed(textMap("The hash of each object's manifest, by its ID: `<apiVersion>.<Kind>.<namespace>.<name>`.")),
		"resources_hash": computed(text("One hash over all objects, as of the last apply that succeeded. It covers no secret value.")),
		// Sensitive only so that plans do not print it.
		"inventory": sensitive(computed(text("The provider's own record of the objects. Its format may change."))),
	}
	maps.Copy(s, overlaySchema())
	s["source"].AtLeastOneOf = []string{"source", "manifests", "chart"}
	s["source"].ValidateFunc = validation.StringIsNotEmpty
	s["deletion_policy"].ValidateFunc = validation.StringInSlice([]string{string(manifest.PolicyDelete), string(manifest.PolicyOrphan)}, false)
	s["manual_edits"].ValidateFunc = validation.StringInSlice([]string{"warn", "revert", "ignore"}, false)
	s["sensitive_values_wo"].WriteOnly = true
	return s
}
