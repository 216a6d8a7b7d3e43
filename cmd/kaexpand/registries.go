package main

import "github.com/kubeapply/terraform-provider-kubeapply/internal/download"

// registries returns the provider's registry blocks, if --from-terraform has a plan that shows them.
func (a *app) registries() (registries []download.Registry) {
	for _, r := range a.terraform.Registries() {
		registries = append(registries, download.Registry{URL: r.URL, Username: r.Username, Password: r.Password, CACertificate: r.CACertificate})
	}
	return registries
}
