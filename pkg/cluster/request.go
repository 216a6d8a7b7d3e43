package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// fieldManager owns all that is applied. Live objects record it, so it can never change.
const fieldManager = "kubeapply"

type object = unstructured.Unstructured

type request struct {
	method string
	path   string
	query  map[string]string
	patch  types.PatchType
	body   any
	// brief asks for the metadata alone, which spares both sides most of the encoding.
	brief bool
	// warn, if set, receives the server's warnings.
	warn func(string)
}

// send makes a request, with retries, and decodes the answer into a value unless that is nil.
func (c *Cluster) send(ctx context.Context, r request, into any) error {
	return c.retry(ctx, func(ctx context.Context, client *client) error { return r.do(ctx, client, into) })
}

func (r request) do(ctx context.Context, client *client, into any) error {
	call := client.rest.Verb(r.method).AbsPath(r.path).MaxRetries(0).SetHeader("Accept", "application/json")
	if r.brief {
		call.SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json")
	}
	for name, value := range r.query {
		call.Param(name, value)
	}
	if r.body != nil {
		body, err := json.Marshal(r.body)
		if err != nil {
			return err
		}
		call.Body(readableAsYAML(body)).SetHeader("Content-Type", "application/json")
	}
	if r.patch != "" {
		call.SetHeader("Content-Type", string(r.patch))
	}
	result := call.Do(ctx)
	if r.warn != nil {
		for _, warning := range result.Warnings() {
			r.warn(warning.Text)
		}
	}
	if err := result.Error(); err != nil || into == nil {
		return err
	}
	body, _ := result.Raw()
	if utiljson.Unmarshal(body, into) != nil {
		return notKubernetes(r.path)
	}
	return nil
}

// readableAsYAML escapes what JSON may hold raw and YAML may not. The server reads an apply as YAML.
func readableAsYAML(body []byte) []byte {
	out := make([]byte, 0, len(body))
	for _, r := range string(body) {
		if unicode.IsControl(r) || r == 0xfeff || r == 0xfffe || r == 0xffff {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

func notKubernetes(path string) error {
	return fmt.Errorf("the answer for %s is not from a Kubernetes API server; check the address, and any proxy before it", path)
}

// sendObject is send for a request that one object answers.
func (c *Cluster) sendObject(ctx context.Context, r request) (*object, error) {
	answer := &object{}
	if err := c.send(ctx, r, &answer.Object); err != nil {
		return nil, err
	}
	if answer.GetKind() == "" {
		return nil, notKubernetes(r.path)
	}
	return answer, nil
}

// writer sends the writes, or the dry-runs, of one object.
type writer struct {
	cluster  *Cluster
	resource resource
	id       manifest.ID
	dryRun   bool
	warn     func(string)
}

// apply returns only the metadata of the result.
func (w writer) apply(ctx context.Context, content map[string]any) (*object, error) {
	r := w.applyRequest(content)
	r.brief = true
	return w.cluster.sendObject(ctx, r)
}

func (w writer) applyRequest(content map[string]any) request {
	r := w.request(http.MethodPatch, w.resource.path(w.id.Namespace, w.id.Name), content)
	r.patch, r.query["force"] = types.ApplyPatchType, "true"
	return r
}

func (w writer) merge(ctx context.Context, patch map[string]any) (*object, error) {
	r := w.request(http.MethodPatch, w.resource.path(w.id.Namespace, w.id.Name), patch)
	r.patch = types.MergePatchType
	return w.cluster.sendObject(ctx, r)
}

func (w writer) create(ctx context.Context, content map[string]any) (*object, error) {
	return w.cluster.sendObject(ctx, w.request(http.MethodPost, w.resource.path(w.id.Namespace, ""), content))
}

func (w writer) request(method, path string, body map[string]any) request {
	query := map[string]string{"fieldManager": fieldManager, "fieldValidation": "Strict"}
	if w.dryRun {
		query["dryRun"] = "All"
	}
	return request{method: method, path: path, query: query, body: body, warn: w.warn}
}

// rehearsal returns the writer's twin that changes nothing.
func (w writer) rehearsal() writer {
	w.dryRun, w.warn = true, nil
	return w
}
