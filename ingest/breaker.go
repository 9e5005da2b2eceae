package ingest

import (
	"sync"

	"github.com/orderly/orderly/objstore"
)

// breakerLimit is how many transient faults in a row mean that a store is down.
const breakerLimit = 48

// breaker is a circuit breaker. It keeps thousands of files from each waiting for a store that is down, and
// lasts for one attempt.
type breaker struct {
	mu     sync.Mutex
	faults int
	last   error
}

// guard calls request, or returns the last fault if the store seems down.
func (b *breaker) guard(request func() error) error {
	b.mu.Lock()
	faults, last := b.faults, b.last
	b.mu.Unlock()
	if faults >= breakerLimit {
		return last
	}

	err := request()
	b.mu.Lock()
	defer b.mu.Unlock()
	if objstore.Transient(err) {
		b.faults, b.last = b.faults+1, err
	} else {
		b.faults = 0
	}
	return err
}
