package cluster

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// start is the one wait for the control plane that all profiles share.
type start struct {
	once sync.Once
	err  error
}

// awaitStart waits for a control plane that is still starting.
func (c *Cluster) awaitStart(ctx context.Context, timeout time.Duration) error {
	if timeout <= 0 || c.answered.Load() {
		return nil
	}
	c.start.once.Do(func() {
		probe := request{method: http.MethodGet, path: "/readyz"}
		err := repeat(ctx, func() error {
			return c.attempt(ctx, func(ctx context.Context, client *client) error { return probe.do(ctx, client, nil) })
		}, func(err error) time.Duration {
			if isUnreachable(err) {
				return timeout
			} else if status := statusOf(err); status != nil && status.Code >= http.StatusInternalServerError {
				return min(timeout, settleTime)
			}
			return 0
		})
		// A server that answers at all is left to speak for itself: it may work with a check failing.
		if statusOf(err) == nil {
			c.start.err = err
		}
	})
	return c.start.err
}
