// Package stall says how long orderly waits for a store, a connection or a lock that makes no progress.
package stall

import (
	"fmt"
	"os"
	"time"
)

const (
	defaultTimeout = 30 * time.Second
	leastTimeout   = time.Millisecond // PostgreSQL takes less as no limit
)

// Timeout returns ORDERLY_STALL_TIMEOUT. If that is unset or at fault, it returns the default.
func Timeout() (time.Duration, error) {
	text := os.Getenv("ORDERLY_STALL_TIMEOUT")
	if text == "" {
		return defaultTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < leastTimeout {
		return defaultTimeout, fmt.Errorf("ORDERLY_STALL_TIMEOUT must be a duration such as 30s, not %q", text)
	}
	return timeout, nil
}
