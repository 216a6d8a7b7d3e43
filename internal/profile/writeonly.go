package profile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Stand-ins are constants, so that nothing rendered from them tells anything about a secret.
const (
	standInText   = "c3RhbmRzIGlu" // valid base64, for templates that decode it
	standInNumber = int64(7357)
)

// loadWithSecrets finds the objects that write-only values reach. Searching for a value would miss
// it once a template has transformed it, so this renders again with stand-ins and compares.
func (l loader) loadWithSecrets(ctx context.Context, secrets map[string]any) (*Profile, error) {
	p, err := l.load(ctx, secrets)
	if len(secrets) == 0 {
		return p, err
	}
	public, publicErr := l.load(ctx, standIns(secrets, false))
	if err != nil {
		return nil, withoutSecrets(err, publicErr)
	}
	if publicErr != nil {
		// With nothing to compare against, any template may hold a secret.
		p.markDiffering(&Profile{}, nil)
		return p, nil
	}
	if err := checkShapes(p, public); err != nil {
		return nil, err
	}

	renderings := []*Profile{public}
	// Booleans are tried apart, as they often decide which fields exist.
	if flipped := standIns(secrets, true); !reflect.DeepEqual(flipped, standIns(secrets, false)) {
		other, err := l.load(ctx, flipped)
		if err != nil {
			other = &Profile{}
		}
		renderings = append(renderings, other)
	}
	for _, rendering := range renderings {
		p.markDiffering(rendering, byKey(public))
	}
	return p, nil
}

func standIns(secrets map[string]any, flipBooleans bool) map[string]any {
	out, _ := tree.MapScalars(secrets, func(value any) any {
		switch value := value.(type) {
		case bool:
			return value != flipBooleans
		case int64, float64:
			if value == standInNumber {
				return standInNumber + 1
			}
			return standInNumber
		case string:
			if value == standInText {
				return standInText + standInText
			} else if value != "" {
				return standInText
			}
		}
		return value
	}).(map[string]any)
	return out
}

func byKey(p *Profile) map[manifest.Key]*manifest.Object {
	objects := make(map[manifest.Key]*manifest.Object, len(p.Objects))
	for _, object := range p.Objects {
		objects[object.ID.Key] = object
	}
	return objects
}

// markDiffering marks the templates, and their objects, that come out otherwise in a rendering.
func (p *Profile) markDiffering(rendering *Profile, public map[manifest.Key]*manifest.Object) {
	rendered := map[string][]byte{}
	for _, file := range rendering.Files {
		rendered[file.Path] = file.Data
	}
	differs := map[string]bool{}
	for _, file := range p.Files {
		if file.Template && !bytes.Equal(file.Data, rendered[file.Path]) {
			differs[file.Source], p.sensitiveFiles[file.Path] = true, true
		}
	}
	others := byKey(rendering)
	for _, object := range p.Objects {
		other := others[object.ID.Key]
		suspect := differs[object.Origin.File] || p.Kustomized && len(differs) > 0
		if suspect && (other == nil || !reflect.DeepEqual(object.Content, other.Content)) {
			object.MarkSensitive(public[object.ID.Key])
		}
	}
}

// checkShapes refuses a write-only value in a name or a key, since plans and state show those.
func checkShapes(p, public *Profile) error {
	var errs []error
	others := byKey(public)
	for _, object := range p.Objects {
		other := others[object.ID.Key]
		if other == nil || other.ID != object.ID || hasOtherKeys(object.Content, other.Content) ||
			!reflect.DeepEqual(object.Directives, other.Directives) {
			errs = append(errs, fmt.Errorf("%s: a value in sensitive_values_wo decides the name, the keys or the existence of this object, "+
				"which plans and state would show; pass that part in values, or give the secret as a map and range over it", object.Origin))
		}
	}
	return errors.Join(errs...)
}

func hasOtherKeys(value, public any) bool {
	switch value := value.(type) {
	case map[string]any:
		others, _ := public.(map[string]any)
		for key, child := range value {
			if other, present := others[key]; !present || hasOtherKeys(child, other) {
				return true
			}
		}
	case []any:
		others, _ := public.([]any)
		for i, child := range value {
			if hasOtherKeys(child, tree.At(others, i)) {
				return true
			}
		}
	}
	return false
}

var leadingPlace = regexp.MustCompile(`^[^\n]*?(:\d+)?: `)

// withoutSecrets keeps of each fault only its place, unless the stand-ins give the very same one.
func withoutSecrets(err, publicErr error) error {
	public := plaintext.Faults(publicErr)
	var errs []error
	for _, fault := range plaintext.Faults(err) {
		if !slices.Contains(public, fault) {
			fault = leadingPlace.FindString(fault) + "fails with the values in sensitive_values_wo; the reason is withheld, " +
				"since it may quote them. A value with special characters needs `| quote`; kaexpand -f FILE shows the reason"
		}
		errs = append(errs, errors.New(fault))
	}
	return errors.Join(errs...)
}
