// Package backoff paces the attempts that follow a passing fault.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/orderly/orderly/internal/config"
)

// shortest keeps a retry setting of zero from making a busy loop.
const shortest = 50 * time.Millisecond

// After is Jittered for a server, which never gives up and so always pauses.
func After(policy config.Retry, failures int) time.Duration {
	policy.Base = max(policy.Base, shortest)
	return max(shortest, Jittered(policy, failures))
}

// Jittered returns how long to wait after so many failures in a row: exponential
// backoff with full jitter.
func Jittered(policy config.Retry, failures int) time.Duration {
	ceiling := policy.Base
	for n := 1; n < failures && ceiling < policy.Cap; n++ {
		ceiling *= 2
	}
	return rand.N(min(ceiling, policy.Cap) + 1)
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
