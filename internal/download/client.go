// Package download fetches what a profile names by address: git repositories, files by URL, and
// artifacts in OCI registries. It knows nothing of charts or manifests.
package download

import (
	"context"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/gitsource"
)

// Client downloads for one run. The zero value is ready, and it is safe for concurrent use.
type Client struct {
	clones gitsource.Cache
}

// Checkout returns the folder of a git address's clone, and the place in it that the address names.
func (c *Client) Checkout(ctx context.Context, address string) (root, path string, err error) {
	return c.clones.Checkout(ctx, address)
}

// Close removes the run's temporary folders.
func (c *Client) Close() {
	c.clones.Close()
}
