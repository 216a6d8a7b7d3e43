package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// requestTimeout is just above the API server's own, so that its answer wins.
	requestTimeout = 70 * time.Second
	// readPatience is how long a call without a deadline, such as a plan, retries.
	readPatience = 10 * time.Second
	// settleTime is how long the control plane may take to act on something that was just written,
	// or to get over an internal error.
	settleTime = 30 * time.Second

	untilDeadline = time.Duration(math.MaxInt64)
)

// retry repeats an attempt for as long as its error may be transient.
func (c *Cluster) retry(ctx context.Context, attempt func(context.Context, *client) error) error {
	_, hasDeadline := ctx.Deadline()
	return repeat(ctx, func() error { return c.attempt(ctx, attempt) }, func(err error) time.Duration {
		return patience(err, hasDeadline)
	})
}

func patience(err error, hasDeadline bool) time.Duration {
	var limit time.Duration
	switch {
	case isWebhookDown(err) && !hasDeadline:
		return 2 * time.Second // A plan can go on without the server's check.
	case isWebhookDown(err), isUnreachable(err), apierrors.IsTooManyRequests(err) && !isDenial(err):
		limit = untilDeadline
	case apierrors.IsUnauthorized(err):
		limit = time.Second // A 401 makes client-go ask the exec plugin for a new token.
	case isServerFault(err):
		limit = settleTime
	}
	if hasDeadline {
		return limit
	}
	return min(limit, readPatience)
}

// repeat runs try until it succeeds, or has failed for longer than its error deserves.
func repeat(ctx context.Context, try func() error, patience func(error) time.Duration) error {
	start, delay := time.Now(), 50*time.Millisecond
	var last error
	for {
		err := try()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return stopped(ctx, last, err)
		case time.Since(start) >= patience(err):
			return err
		}
		last = err
		pause := wait.Jitter(delay, 0.5)
		if seconds, asked := apierrors.SuggestsClientDelay(err); asked {
			pause = max(pause, time.Duration(seconds)*time.Second)
		}
		select {
		case <-ctx.Done():
			return stopped(ctx, last, err)
		case <-time.After(pause):
		}
		delay = min(delay*3/2, time.Second)
	}
}

// stoppedError is a timeout or an interrupt, with what was in the way at the time.
type stoppedError struct {
	cause, last error
}

// stopped prefers the latest error that is more than the context's own.
func stopped(ctx context.Context, previous, latest error) error {
	if inner, ok := errors.AsType[*stoppedError](latest); ok {
		if latest = inner.last; latest == nil {
			latest = previous
		}
	} else if errors.Is(latest, ctx.Err()) {
		latest = previous
	}
	return &stoppedError{cause: ctx.Err(), last: latest}
}

func (e *stoppedError) Error() string {
	if e.last == nil {
		return e.summary()
	}
	return e.summary() + ": " + e.last.Error()
}

func (e *stoppedError) summary() string {
	if errors.Is(e.cause, context.Canceled) {
		return "interrupted"
	}
	return "timed out"
}

func (e *stoppedError) Unwrap() error { return e.cause }

// unreachableError is a request that got no answer. It is about the cluster, not an object.
type unreachableError struct {
	server string
	cause  error
}

func (e *unreachableError) Error() string {
	text := fmt.Sprintf("cannot reach the cluster at %s: %v", e.server, e.cause)
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](e.cause); untrusted {
		return text + "; check cluster_ca_certificate, or the kubeconfig's authority"
	}
	if strings.Contains(text, "failed with exit code") {
		return text + "; run that command yourself to see why"
	}
	return text
}

func (e *unreachableError) Unwrap() error { return e.cause }

func (c *Cluster) attempt(ctx context.Context, attempt func(context.Context, *client) error) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err = attempt(ctx, client); err == nil {
		c.answered.Store(true)
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		return &unreachableError{server: client.server, cause: transport.Err}
	}
	if err != nil && statusOf(err) == nil && (utilnet.IsProbableEOF(err) || strings.Contains(err.Error(), "reading response body")) {
		return &unreachableError{server: client.server, cause: err}
	}
	return err
}

// isUnreachable is true of the failures to connect that time can mend.
func isUnreachable(err error) bool {
	unreachable, ok := errors.AsType[*unreachableError](err)
	if !ok {
		return false
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	text := unreachable.cause.Error()
	return !untrusted && !strings.Contains(text, "getting credentials") && !strings.Contains(text, "remote error: tls") &&
		!strings.Contains(text, "HTTP response to HTTPS")
}
