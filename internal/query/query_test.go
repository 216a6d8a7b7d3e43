package query_test

import (
	"testing"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/check"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/query"
)

func TestTextNeedsAValueInEveryGap(t *testing.T) {
	object := map[string]any{"status": map[string]any{"ip": "10.0.0.1", "ports": []any{int64(80), int64(443)}}}
	for text, want := range map[string]string{
		"status.ip":                             "10.0.0.1",
		"$.status.ports[1]":                     "443",
		"{.status.ports[2]}":                    "",
		"https://{.status.host}{.status.ip}/":   "https://10.0.0.1/",
		"https://{.status.ip}:{.status.port}":   "",
		"{range .status.ports[*]}{@},{end}":     "80,443,",
		"at {range .status.hosts[*]}{@},{end}.": "",
	} {
		t.Run(text, func(t *testing.T) {
			path, err := query.Parse(text)
			check.NoError(t, err)
			check.Equal(t, path.Text(object), want)
		})
	}
}

func TestMayReadErrsTowardsYes(t *testing.T) {
	for text, want := range map[string]bool{
		"{.status.loadBalancer.ingress[0].hostname}":           false,
		"{.metadata.name}.{.metadata.namespace}":               false,
		"{.spec.template.metadata.labels.app}":                 false,
		`{.spec.ports[?(@.name=="labels")].port}{"\n"}`:        false,
		"{range .spec.items[*]}{.metadata.labels}{end}":        false,
		"{['metadata']['name']}":                               false,
		`{.metadata.labels.app\.kubernetes\.io/version}`:       true,
		"{['metadata']['labels']}":                             true,
		"{.metadata['name','labels']}":                         true,
		"{.metadata}":                                          true,
		"{@}":                                                  true,
		"{.*.labels}":                                          true,
		"{..version}":                                          true,
		"{range .metadata.labels.*}{@}{end}":                   true,
		"{range .spec.ports[*]}{.port}{end}{.metadata.labels}": true,
	} {
		t.Run(text, func(t *testing.T) {
			path, err := query.Parse(text)
			check.NoError(t, err)
			check.Equal(t, path.MayRead("metadata", "labels"), want)
		})
	}
}
