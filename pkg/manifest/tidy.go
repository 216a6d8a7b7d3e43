package manifest

import (
	"bytes"
	"encoding/base64"
	"maps"
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
)

var (
	serverMetadata = []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink",
	}
	bookkeeping = []string{
		AnnotationProfile, AnnotationHash, AnnotationLastApplied,
		"kustomization.kubestack.com/last-applied-config-gzip",
		"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation",
	}
)

// Tidy returns an object as it is applied and compared: without what the server, a controller or
// an applier keeps up to date, so that a dump works as a manifest and never fights them.
func Tidy(content map[string]any) map[string]any {
	if content == nil {
		return nil
	}
	content = tree.Without(content, "status")
	for _, field := range serverMetadata {
		content = tree.Without(content, "metadata", field)
	}
	for _, name := range bookkeeping {
		content = tree.Without(content, "metadata", "annotations", name)
	}
	if len(tree.Map(content, "metadata", "annotations")) == 0 {
		content = tree.Without(content, "metadata", "annotations")
	}

	// A template that yields `replicas:` means to leave the field alone, but a null would own it.
	if tree.Get(content, "spec", "replicas") == nil {
		content = tree.Without(content, "spec", "replicas")
	}

	switch IDOf(content).GroupKind() {
	case "Secret":
		return foldStringData(content)
	case "ClusterRole.rbac.authorization.k8s.io":
		if content["aggregationRule"] != nil {
			return tree.Without(content, "rules")
		}
	case "APIService.apiregistration.k8s.io":
		return withoutPlaceholderCA(content, "spec", "caBundle")
	case KindCRD:
		return withoutPlaceholderCA(content, "spec", "conversion", "webhook", "clientConfig", "caBundle")
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		if webhooks := slices.Clone(tree.List(content, "webhooks")); webhooks != nil {
			for i, item := range webhooks {
				if webhook, ok := item.(map[string]any); ok {
					webhooks[i] = withoutPlaceholderCA(webhook, "clientConfig", "caBundle")
				}
			}
			return tree.With(content, webhooks, "webhooks")
		}
	}
	return content
}

// foldStringData moves stringData into data. The server never stores stringData, so a key that is
// removed from it would otherwise stay for ever. What is malformed is left for the server to name.
func foldStringData(secret map[string]any) map[string]any {
	texts := tree.Map(secret, "stringData")
	if len(texts) == 0 || secret["data"] != nil && tree.Map(secret, "data") == nil {
		return secret
	}
	data := map[string]any{}
	maps.Copy(data, tree.Map(secret, "data"))
	for key, value := range texts {
		text, ok := value.(string)
		if !ok && value != nil {
			return secret
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return tree.With(tree.Without(secret, "stringData"), data, "data")
}

// withoutPlaceholderCA leaves a caBundle that holds no certificate to whatever injects one.
func withoutPlaceholderCA(content map[string]any, path ...string) map[string]any {
	bundle, err := base64.StdEncoding.DecodeString(tree.String(content, path...))
	if err != nil || bytes.Contains(bundle, []byte("-----BEGIN")) {
		return content
	}
	return tree.Without(content, path...)
}
