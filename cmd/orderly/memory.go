package main

import (
	"os"
	"runtime/debug"
)

// ballast counts towards the heap, but is never touched and so takes no memory.
var ballast []byte //nolint:unused // only the collector looks at it

// tuneCollector lets the heap grow by a third, and 16 MiB, between collections,
// where Go would let it double. A large load's heap is mostly buffers without
// pointers, which are cheap to collect often. A small one's is not.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 48<<20)
		debug.SetGCPercent(33)
	}
}
