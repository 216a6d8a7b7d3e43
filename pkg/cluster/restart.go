package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// linkConfiguration finds, for each workload with restart-on-change, the ConfigMaps and Secrets
// of the profile that it uses. Their hashes become part of its own.
func linkConfiguration(items []*item) error {
	configuration := map[manifest.Key]*item{}
	for _, it := range items {
		if kind := it.id.GroupKind(); kind == "ConfigMap" || kind == "Secret" {
			configuration[it.id.Key] = it
		}
	}
	var errs []error
	for _, it := range items {
		if !it.object.Directives.RestartOnChange {
			continue
		}
		for _, key := range references(it) {
			used := configuration[key]
			if used == nil {
				continue
			}
			if used.rank().Wave > it.rank().Wave {
				errs = append(errs, fmt.Errorf("%s: %s needs %s to be applied first, but its %s is higher",
					it.name(), manifest.AnnotationRestartOnChange, key.Ref(), manifest.AnnotationWave))
			}
			it.uses, it.hash = append(it.uses, used), manifest.Digest(it.hash, used.hash)
		}
	}
	return errors.Join(errs...)
}

// references returns the ConfigMaps and Secrets that a workload's pods read, sorted.
func references(it *item) []manifest.Key {
	var keys []manifest.Key
	add := func(from map[string]any, configMap, secret string) {
		name := func(field string) string {
			return cmp.Or(tree.String(from, field, "name"), tree.String(from, field, "secretName"))
		}
		keys = append(keys,
			manifest.Key{Kind: "ConfigMap", Namespace: it.id.Namespace, Name: name(configMap)},
			manifest.Key{Kind: "Secret", Namespace: it.id.Namespace, Name: name(secret)})
	}
	in := func(field string) []map[string]any { return tree.Maps(it.content, podSpecField(it.id, field)...) }
	for _, volume := range in("volumes") {
		add(volume, "configMap", "secret")
		for _, source := range tree.Maps(volume, "projected", "sources") {
			add(source, "configMap", "secret")
		}
	}
	for _, container := range slices.Concat(in("initContainers"), in("containers")) {
		for _, variable := range tree.Maps(container, "env") {
			add(tree.Map(variable, "valueFrom"), "configMapKeyRef", "secretKeyRef")
		}
		for _, source := range tree.Maps(container, "envFrom") {
			add(source, "configMapRef", "secretRef")
		}
	}
	slices.SortFunc(keys, func(a, b manifest.Key) int { return cmp.Compare(a.Ref(), b.Ref()) })
	return slices.Compact(keys)
}

// configDigest covers the data that a workload uses. Secret data is hashed with its object's UID:
// 122 random bits that the workload does not show, without which no guess can be tested. Live pod
// templates hold the result, so a change to this function restarts users' pods.
func (it *item) configDigest() string {
	var parts []any
	for _, used := range it.uses {
		salt := ""
		if used.isSecret(nil) {
			salt = used.uid
		}
		parts = append(parts, salt, used.id.Ref(), used.content["data"], used.content["binaryData"])
	}
	return manifest.Digest(parts...)
}

func digestPath(id manifest.ID) []string {
	return append(manifest.PodTemplate(id), "metadata", "annotations", manifest.AnnotationConfigDigest)
}

// hideDigest keeps the digest out of plans: state holds the UIDs, and one may not be known yet.
func hideDigest(id manifest.ID, before, after map[string]any) (hiddenBefore, hiddenAfter map[string]any) {
	path := digestPath(id)
	old, updated := tree.String(before, path...), tree.String(after, path...)
	if old != "" {
		before = tree.With(before, "(current)", path...)
	}
	if updated == old && old != "" {
		after = tree.With(after, "(current)", path...)
	} else if updated != "" {
		after = tree.With(after, "(known after apply)", path...)
	}
	return before, after
}
