package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Output is a value to read back from one of the profile's objects.
type Output struct {
	Name string
	// Object is Kind/namespace/name or Kind/name. Kind.group tells two kinds of one name apart.
	Object string
	// Path is kubectl's JSONPath, with or without its braces.
	Path string
}

func (o Output) names(id manifest.ID) bool {
	kind, rest, _ := strings.Cut(o.Object, "/")
	return (kind == id.Kind || kind == id.GroupKind()) && (rest == id.Name || rest == id.Namespace+"/"+id.Name)
}

func (o Output) template() string {
	if strings.Contains(o.Path, "{") {
		return o.Path
	}
	return "{." + strings.TrimPrefix(strings.TrimPrefix(o.Path, "$"), ".") + "}"
}

func (o Output) check() error {
	if _, err := jsonpath.Parse(o.Name, o.template()); err != nil {
		return fmt.Errorf("output %q: path is not JSONPath: %w", o.Name, err)
	}
	return nil
}

// gap matches what stands between two literal texts of a path, such as {.hostname}{.ip} or a loop.
var gap = regexp.MustCompile(`(\{ *range .*\{ *end *\}|\{[^"'}][^}]*\})+`)

// read returns "" while the path, or a gap in it, leads to nothing.
func (o Output) read(live *kube.Object) (string, error) {
	if live == nil {
		return "", nil
	}
	if manifest.IsSecret(live.Object) {
		return "", o.refuseSecret()
	}
	for _, part := range gap.FindAllString(o.template(), -1) {
		if evaluate(part, live) == "" {
			return "", nil
		}
	}
	return evaluate(o.template(), live), nil
}

// evaluate returns "" for an error, since an item that is missing may yet come.
func evaluate(template string, live *kube.Object) string {
	var value strings.Builder
	if path := jsonpath.New("").AllowMissingKeys(true); path.Parse(template) != nil || path.Execute(&value, live.Object) != nil {
		return ""
	}
	return value.String()
}

func (o Output) refuseSecret() error {
	return fmt.Errorf("output %q: %s is secret-bearing, and outputs are kept in the state", o.Name, o.Object)
}

func (w *work) outputItem(o Output) (*item, error) {
	matches := batch.Filter(w.items, func(it *item) bool {
		return o.names(it.id) || !it.scoped && o.names(scoped(it.id, true, w.profile.Namespace))
	})
	switch {
	case len(matches) == 0:
		return nil, fmt.Errorf("output %q: the profile has no object %s; write Kind/namespace/name or Kind/name, with the kind as in the manifest", o.Name, o.Object)
	case len(matches) > 1:
		return nil, fmt.Errorf("output %q: %s could be %s or %s; write Kind.group/namespace/name", o.Name, o.Object, matches[0].id, matches[1].id)
	case manifest.IsSecret(matches[0].content):
		return nil, o.refuseSecret()
	case matches[0].removesItself():
		return nil, fmt.Errorf("output %q: %s removes itself, so there may be nothing to read; drop its ttlSecondsAfterFinished", o.Name, o.Object)
	}
	return matches[0], nil
}

func (w *work) checkOutputs() error {
	var errs []error
	seen := map[string]bool{}
	for _, o := range w.profile.Outputs {
		_, objectErr := w.outputItem(o)
		if errs = append(errs, o.check(), objectErr); seen[o.Name] {
			errs = append(errs, fmt.Errorf("output %q is declared twice; remove one", o.Name))
		}
		seen[o.Name] = true
	}
	return errors.Join(errs...)
}

func (a *applier) awaitOutputs(ctx context.Context) (map[string]string, error) {
	values := map[string]string{}
	return values, kube.Poll(ctx, func() (waiting []string, err error) {
		for _, o := range a.profile.Outputs {
			if values[o.Name] != "" {
				continue
			}
			it, _ := a.outputItem(o)
			live, err := a.client.Get(ctx, it.id)
			if err == nil {
				values[o.Name], err = o.read(live)
			}
			if err != nil {
				return nil, it.describe(live, err)
			}
			if values[o.Name] == "" {
				waiting = append(waiting, fmt.Sprintf("output %q: %s has no value at %s; is that path right?", o.Name, o.Object, o.Path))
			}
		}
		return waiting, nil
	})
}

// RefreshOutputs returns values with each output as it is now. One whose path has lost its value
// is left out. One whose object is gone keeps its value, until a plan creates the object again.
func (c *Cluster) RefreshOutputs(ctx context.Context, inventory Inventory, outputs []Output, values map[string]string) (map[string]string, error) {
	current := map[string]string{}
	maps.Copy(current, values)
	for _, o := range outputs {
		matches := batch.Filter(inventory.entries, func(e decide.Entry) bool { return o.names(e.ID) })
		if len(matches) != 1 {
			continue
		}
		live, err := c.client.Get(ctx, matches[0].ID)
		if err != nil {
			return nil, kube.About(o.Object, false, err)
		}
		// An error here would block the very plan that mends the output block.
		if value, _ := o.read(live); value != "" {
			current[o.Name] = value
		} else if live != nil {
			delete(current, o.Name)
		}
	}
	return current, nil
}
