package main

import (
	"os"
	"runtime/debug"
)

// ballast counts towards the heap, but is never touched and so takes no memory.
var ballast []byte //nolint:unused // only the collector looks at it

// tuneCollector lets the heap grow by a third, plus 16 MiB, between collections,
// where Go would let it double. A large load's heap is mostly buffers without
// pointers, which are cheap to collect often. The 16 MiB, which are a third of
// the ballast, keep a small heap from being collected all the time.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 48<<20)
		debug.SetGCPercent(33)
	}
}
