package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// writeGrace is how long a write that is in flight may still finish after an interrupt or a
// timeout. If it were abandoned it could land later, and nothing would know of it.
const writeGrace = 3 * time.Second

type request struct {
	method string
	path   string
	query  map[string]string
	patch  types.PatchType
	body   any
	// metadataOnly spares both sides most of the encoding of the answer.
	metadataOnly bool
	// accept, if set, replaces the Accept header.
	accept string
	// warn, if set, receives the server's warnings.
	warn func(string)
}

// send makes a request, with retries, and decodes the answer.
func (c *Client) send(ctx context.Context, r request, into any) error {
	return c.retry(ctx, func(ctx context.Context, conn *connection) error { return r.do(ctx, conn, into) })
}

// sendForObject is send for a request that is answered with one object.
func (c *Client) sendForObject(ctx context.Context, r request) (*Object, error) {
	answer := &Object{}
	if err := c.send(ctx, r, &answer.Object); err != nil {
		return nil, err
	}
	if answer.GetKind() == "" {
		return nil, notKubernetes(r.path)
	}
	return answer, nil
}

func (r request) do(ctx context.Context, conn *connection, into any) error {
	call := conn.rest.Verb(r.method).AbsPath(r.path).MaxRetries(0).SetHeader("Accept", cmp.Or(r.accept, "application/json"))
	if r.metadataOnly {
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
		if r.patch == types.ApplyPatchType {
			body = readableAsYAML(body)
		}
		call.Body(body).SetHeader("Content-Type", cmp.Or(string(r.patch), "application/json"))
	}
	if r.method != http.MethodGet && r.query["dryRun"] == "" && ctx.Err() == nil {
		var cancel func()
		ctx, cancel = Outlive(ctx, writeGrace)
		defer cancel()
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
