package kube

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// Columns returns the description of each column that kubectl get shows for an object, by its name.
func (c *Client) Columns(ctx context.Context, r Resource, id manifest.ID) (map[string]string, error) {
	var table metav1.Table
	err := c.retry(ctx, func(ctx context.Context, conn *connection) error {
		body, err := conn.rest.Get().AbsPath(r.path(id.Namespace, id.Name)).MaxRetries(0).
			SetHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1").DoRaw(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(body, &table)
	})
	columns := map[string]string{}
	for _, column := range table.ColumnDefinitions {
		columns[column.Name] = column.Description
	}
	return columns, err
}
