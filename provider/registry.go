package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/download"
)

func registrySchema() *schema.Schema {
	return &schema.Schema{
		Type: schema.TypeList, Optional: true,
		Description: "Credentials for a chart repository, an OCI registry or a source's URL. " +
			"Where no block has any, the logins of Helm and Docker apply.",
		Elem: &schema.Resource{Schema: map[string]*schema.Schema{
			"url": required(text("The block applies to addresses with this host and port whose path starts with this path; the longest wins. " +
				"Credentials are sent over plain HTTP only if it starts with `http://`, which also makes `oci://` addresses on that host use plain HTTP.")),
			"username":       text("The user's name."),
			"password":       sensitive(text("The password or token.")),
			"ca_certificate": text("The certificate of a CA to trust besides the system's, as PEM or base64 of PEM."),
		}},
	}
}

// readRegistries returns nothing while a block is unknown. Nothing is downloaded until it is known.
func readRegistries(raw block) ([]download.Registry, error) {
	if !raw.known("registry") {
		return nil, nil
	}
	var registries []download.Registry
	var errs []error
	for _, b := range raw.blocks("registry") {
		registry := download.Registry{
			URL: b.text("url"), Username: b.text("username"), Password: b.text("password"), CACertificate: b.text("ca_certificate"),
		}
		registries, errs = append(registries, registry), append(errs, registry.Validate())
	}
	return registries, errors.Join(errs...)
}
