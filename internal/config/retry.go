package config

import (
	"math/rand/v2"
	"time"
)

// shortestPause keeps a retry setting of zero from making a busy loop.
const shortestPause = 50 * time.Millisecond

// Wait returns how long to wait after so many failures in a row: exponential
// backoff with full jitter.
func (r Retry) Wait(failures int) time.Duration {
	ceiling := r.Base
	for n := 1; n < failures && ceiling < r.Cap; n++ {
		ceiling *= 2
	}
	return rand.N(min(ceiling, r.Cap) + 1)
}

// Pause is Wait for a server, which never gives up and so always pauses.
func (r Retry) Pause(failures int) time.Duration {
	r.Base = max(r.Base, shortestPause)
	return max(shortestPause, r.Wait(failures))
}
