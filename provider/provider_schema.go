package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/cluster"
)

func init() {
	schema.DescriptionKind = schema.StringMarkdown
}

const defaultExecAPIVersion = "client.authentication.k8s.io/v1beta1"

func providerSchema() map[string]*schema.Schema {
	const pem = "as PEM or base64 of PEM."
	return map[string]*schema.Schema{
		"cluster_name":    text("`.Cluster` in templates."),
		"region":          text("`.Region` in templates, and the source of `.ShortRegion`."),
		"environment":     text("`.Environment` in templates."),
		"account_name":    text("`.AccountName` in templates."),
		"account_id":      text("`.AccountID` in templates."),
		"cluster_version": text("`.Version` in templates."),

		"config_path":              text("A kubeconfig; `~` is expanded. It wins over `host` and its credentials, and must name the same server."),
		"config_paths":             texts("Kubeconfigs to merge, after `config_path`."),
		"config_context":           text("The kubeconfig's context. Defaults to its current one."),
		"config_context_cluster":   text("Overrides the context's cluster."),
		"config_context_auth_info": text("Overrides the context's user."),

		"host":                   text("The address of the API server. `\"\"` means that there is no cluster yet: the diff is unknown, and an apply is refused."),
		"token":                  sensitive(text("A bearer token.")),
		"username":               text("The user for basic authentication."),
		"password":               sensitive(text("The password for basic authentication.")),
		"insecure":               flag("Do not verify the server's certificate."),
		"cluster_ca_certificate": text("The certificate of the cluster's CA, " + pem),
		"client_certificate":     sensitive(text("A client certificate, " + pem)),
		"client_key":             sensitive(text("The client certificate's key, " + pem)),
		"tls_server_name":        text("The name that the server's certificate must have, if it is not that of the host."),
		"proxy_url":              sensitive(text("An `http`, `https` or `socks5` proxy for all requests.")),
		"exec": {
			Type: schema.TypeList, Optional: true, MaxItems: 1,
			Description: "A credential plugin. It is run again when its token expires.",
			Elem: &schema.Resource{Schema: map[string]*schema.Schema{
				"command":     required(text("The program to run.")),
				"args":        texts("Its arguments."),
				"env":         sensitive(textMap("Variables to add to its environment.")),
				"api_version": text("The version of `ExecCredential` that it writes. Defaults to `" + defaultExecAPIVersion + "`."),
			}},
		},

		"registry": registrySchema(),

		"auto_create_namespaces": withDefault(true, flag("Create missing namespaces, at apply. They are never deleted.")),
		"allow_deletes":          withDefault(true, flag("If `false`, nothing is ever deleted or recreated, whatever a policy says.")),
		"force_diffs":            withDefault(true, flag("If `false`, do not look for drift: compare only secret-bearing objects and those whose manifests changed.")),
		"server_dry_run":         withDefault(true, flag("If `false`, compare locally, so that the right to `get` is enough to plan. Mistakes then show only at apply.")),
		"verbose_diffs":          flag("If `false`, every create is one line with its size. If `true`, every create has its diff. By default only the creates of a chart are one line."),
		"verbose_applies":        withDefault(false, flag("List in a warning what an apply did to each object.")),
		"diff_context_lines":     withDefault(2, number(0, "Unchanged lines around each change.")),
		"max_diff_line_length":   withDefault(256, number(0, "Characters shown of one line; 0 shows all.")),
		"max_diff_size":          number(0, "Bytes shown of one object's diff; 0 shows all. By default a create is cut at 3,000 bytes, and any other diff at 1,000,000."),
		"concurrency":            withDefault(cluster.DefaultConcurrency, number(1, "Requests in flight, over all profiles of this provider.")),
	}
}

func text(description string) *schema.Schema {
	return &schema.Schema{Type: schema.TypeString, Optional: true, Description: description}
}

func flag(description string) *schema.Schema {
	return &schema.Schema{Type: schema.TypeBool, Optional: true, Description: description}
}

func number(least int, description string) *schema.Schema {
	return &schema.Schema{Type: schema.TypeInt, Optional: true, Description: description, ValidateFunc: validation.IntAtLeast(least)}
}

func texts(description string) *schema.Schema {
	return &schema.Schema{Type: schema.TypeList, Optional: true, Description: description, Elem: &schema.Schema{Type: schema.TypeString}}
}

func textMap(description string) *schema.Schema {
	return &schema.Schema{Type: schema.TypeMap, Optional: true, Description: description, Elem: &schema.Schema{Type: schema.TypeString}}
}

func withDefault(value any, s *schema.Schema) *schema.Schema {
	s.Default, s.Description = value, fmt.Sprintf("%s Defaults to `%v`.", s.Description, value)
	return s
}

func sensitive(s *schema.Schema) *schema.Schema {
	s.Sensitive = true
	return s
}

func required(s *schema.Schema) *schema.Schema {
	s.Optional, s.Required = false, true
	return s
}

func computed(s *schema.Schema) *schema.Schema {
	s.Optional, s.Computed = false, true
	return s
}
