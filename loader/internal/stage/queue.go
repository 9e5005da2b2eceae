package stage

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/table"
)

// queue carries one file's chunks from its decoder to the database. What waits
// is bounded in bytes, whatever the files' sizes said: a small file may unpack
// to any size. So is what the decoders have unpacked.
type queue struct {
	chunks chan queued
	first  *queued // the chunk that peek has taken out of chunks, if any
	allowance
	own   *semaphore.Weighted // for the chunks that wait once the file's turn has come
	turn  context.Context     // ends when the file's turn has come, or the batch is given up
	begin context.CancelFunc  // ends turn
}

// allowance is shared by the files that are decoded ahead of their turn. The file
// whose turn it is never needs it, so it never has to wait for it.
type allowance struct {
	ahead    *semaphore.Weighted // for chunks
	unpacked *semaphore.Weighted // for what their decoders have unpacked
}

func newAllowance() allowance {
	return allowance{semaphore.NewWeighted(aheadBytes), semaphore.NewWeighted(unpackedBytes)}
}

type queued struct {
	chunk
	from  *semaphore.Weighted
	bytes int64
}

func newQueue(ctx context.Context, shared allowance) *queue {
	q := &queue{chunks: make(chan queued, table.CopyBytes/chunkBytes), allowance: shared, own: semaphore.NewWeighted(table.CopyBytes)}
	q.turn, q.begin = context.WithCancel(ctx)
	return q
}

// decoding returns the context to decode the file under, and what to call after that.
func (q *queue) decoding(ctx context.Context) (_ context.Context, release func()) {
	var asked, reserved int64
	reserve := func(bytes int64) error {
		asked += bytes
		// Acquire fails once the file's turn has come, and the file then goes on without the allowance.
		if q.unpacked.Acquire(q.turn, bytes) == nil {
			reserved += bytes
		}
		return ctx.Err()
	}
	return decode.WithReserve(ctx, reserve), func() {
		// Free a large file's buffers before the next file makes its own. That takes
		// two collections, since what a library keeps in a pool outlives one.
		if asked > 16*unpackedBytes {
			runtime.GC()
			runtime.GC()
		}
		q.unpacked.Release(reserved)
	}
}

func (q *queue) put(ctx context.Context, c chunk) error {
	next := queued{chunk: c, from: q.ahead}
	for _, rows := range c.rows {
		next.bytes += int64(cap(*rows))
	}
	if q.ahead.Acquire(q.turn, next.bytes) != nil { // the file's turn has come
		next.from = q.own
		next.bytes = min(next.bytes, table.CopyBytes)
		if err := q.own.Acquire(ctx, next.bytes); err != nil {
			return err
		}
	}
	select {
	case q.chunks <- next:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// peek gives the file its turn, and returns its first chunk. Every file has one, unless ctx has ended.
func (q *queue) peek(ctx context.Context) (chunk, error) {
	q.begin()
	select {
	case next, more := <-q.chunks:
		if more {
			q.first = &next
		}
		return next.chunk, ctx.Err()
	case <-ctx.Done():
		return chunk{}, ctx.Err()
	}
}

// drain takes the chunks of a file that has its turn, until they end.
func (q *queue) drain(ctx context.Context, take func(chunk) error) error {
	for q.first != nil {
		next := *q.first
		q.first = nil
		if err := take(next.chunk); err != nil {
			return err
		}
		next.from.Release(next.bytes)
		if _, err := q.peek(ctx); err != nil {
			return err
		}
	}
	return nil
}
