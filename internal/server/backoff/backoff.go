// Package backoff paces the attempts of a server, which never gives up.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/orderly/orderly/internal/config"
)

// shortest keeps a retry setting of zero from making a busy loop.
const shortest = 50 * time.Millisecond

// After returns how long to wait after so many failures in a row: exponential
// backoff with full jitter.
func After(policy config.Retry, failures int) time.Duration {
	ceiling := max(policy.Base, shortest)
	for n := 1; n < failures && ceiling < policy.Cap; n++ {
		ceiling *= 2
	}
	return max(shortest, rand.N(min(ceiling, policy.Cap)+1))
}

// Sleep waits for d, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
