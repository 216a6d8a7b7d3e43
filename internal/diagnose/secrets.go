package diagnose

import (
	"encoding/base64"
	"reflect"
	"slices"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// shortestSecret keeps a value such as "true" or "admin" from blanking ordinary words.
const shortestSecret = 6

// MayQuoteSecret reports whether messages about an object must be withheld. A masked annotation
// does not count: it is usually a chart's checksum, and SecretsIn covers it.
func MayQuoteSecret(content map[string]any) bool {
	if !manifest.HasMasked(content) || manifest.IsSecret(content) {
		return manifest.IsSecret(content)
	}
	_, masked := manifest.Mask(nil, content)
	for _, metadata := range [][]string{{"metadata"}, append(manifest.PodTemplate(manifest.IDOf(content)), "metadata")} {
		annotations := append(slices.Clip(metadata), "annotations")
		content, masked = tree.Without(content, annotations...), tree.Without(masked, annotations...)
	}
	return !reflect.DeepEqual(content, masked)
}

// SecretsIn returns the secret values of a manifest that a message about another object could
// quote: a Secret's data, and the fields that are masked one by one.
func SecretsIn(content map[string]any) []string {
	var values []string
	if manifest.IDOf(content).GroupKind() == "Secret" {
		for _, value := range tree.Map(manifest.Tidy(content), "data") {
			encoded, _ := value.(string)
			decoded, _ := base64.StdEncoding.DecodeString(encoded)
			values = append(values, encoded, strings.TrimSpace(string(decoded)))
		}
	} else if manifest.HasMasked(content) && !manifest.IsSecret(content) {
		_, masked := manifest.Mask(nil, content)
		shown := tree.Leaves(masked)
		for path, value := range tree.Leaves(content) {
			if text, ok := value.(string); ok && shown[path] != nil && shown[path] != value {
				values = append(values, text)
			}
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < shortestSecret })
}

// mask replaces each secret in a message. The longest goes first, since it may hold another.
func mask(message string, secrets []string) string {
	var quoted []string
	for _, secret := range secrets {
		if strings.Contains(message, secret) {
			quoted = append(quoted, secret)
		}
	}
	slices.SortFunc(quoted, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range quoted {
		message = strings.ReplaceAll(message, secret, manifest.Masked)
	}
	return message
}
