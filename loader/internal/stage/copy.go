package stage

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/table"
)

const (
	chunkBytes    = 128 << 10 // what a decoder hands over at a time
	aheadBytes    = 16 << 20  // how far decoding runs ahead of the database
	unpackedBytes = 8 << 20   // what the decoders that run ahead may have unpacked together
)

// Source is a file to copy into the stage.
type Source struct {
	ID   int64 // no stored row has it as its origin
	Size int64
	// Read visits the file's rows. If it does not get through them all, the
	// caller must Discard the file.
	Read func(ctx context.Context, recognize decode.Recognize, visit func(*decode.Row) error)

	Path string
	Position
	Written time.Time
	// Former says that it is a former content, whose rows are remembered but do not count.
	Former bool
	// Cleared says that all its rows are to be written again, changed or not.
	Cleared bool
	// Whole stages all its rows, and takes none of them to be stored already.
	Whole bool
}

// target is a relation that rows are copied into.
type target struct {
	relation targetKind
	month    calendar.Day // of intoFreshMonth
}

type targetKind uint8

const (
	intoStage targetKind = iota
	intoFreshMonth
	intoFlags
	intoHashes
)

// copier streams the rows of a batch's files to the database.
type copier struct {
	*Output
	seen      bloom        // the keys that were sent; nil without a key
	known     *knownRows   // nil if every row is sent
	hashBytes atomic.Int64 // of the row hashes in memory
	pending   map[target]*gathered
}

// gathered is rows on their way to one target.
type gathered struct {
	pieces [][]byte
	bytes  int
}

// Copy reads the files, several at a time, and streams their rows to the database in the order
// given. That keeps each day's rows together on disk, and makes rising keys cheap to index.
//
// It returns how many it has taken. Unless cutter is nil, that may leave some for the next batch.
func Copy(ctx context.Context, o *Output, sources []Source, cutter *Cutter) (taken int, err error) {
	c := &copier{Output: o, known: newKnownRows(o, sources), pending: map[target]*gathered{}}
	if sizeOf(sources) > hugeBatch {
		c.hashBytes.Store(maxHashBytes) // so that all of them go to the temp table
	}
	if o.Table.Keyed {
		c.seen = newBloom(sizeOf(sources))
	}
	taken, err = c.copy(ctx, sources, cutter.begin(c))
	if c.known != nil {
		c.known.ahead.Wait()
	}
	if o.broken != nil && !errors.Is(err, o.broken) { // the connection failed first, and any other error follows from that
		return 0, o.broken
	}
	return taken, err
}

func sizeOf(sources []Source) (bytes int64) {
	for _, source := range sources {
		bytes += source.Size
	}
	return bytes
}

func (c *copier) copy(ctx context.Context, sources []Source, cut *cut) (taken int, err error) {
	reading, stop := context.WithCancel(ctx)
	writers := c.newWriters(ctx, sources)
	shared := newAllowance()
	for _, w := range writers {
		w.out = newQueue(reading, shared)
	}
	started := semaphore.NewWeighted(aheadBytes)
	var starter errgroup.Group
	starter.Go(func() error { return decodeAll(reading, sources, writers, started) })
	defer func() {
		stop()
		_ = starter.Wait() // only ever the cancellation
	}()

	for ; taken < len(writers); taken++ {
		w := writers[taken]
		first, err := w.out.peek(ctx)
		if err != nil {
			return 0, err
		}
		mayCut := taken > 0 && startsExport(sources, taken)
		if mayCut && cut.comesBefore(first, sources[taken:]) {
			break
		}
		c.Files[w.file.ID] = w.file
		err = w.out.drain(ctx, func(next chunk) error {
			cut.see(next)
			return c.gather(ctx, next)
		})
		if err != nil {
			return 0, err
		}
		started.Release(expectedBytes(sources[taken]))
		writers[taken] = nil // frees its buffers
	}
	return taken, c.send(ctx, 0)
}

// decodeAll decodes the files, several at a time. They start in order, and only as far ahead as their rows are
// expected to fit into started. Otherwise far ones would use up the allowance, and the next could not run ahead.
func decodeAll(ctx context.Context, sources []Source, writers []*writer, started *semaphore.Weighted) error {
	var decoders errgroup.Group
	decoders.SetLimit(max(16, runtime.GOMAXPROCS(0)))
	for i, w := range writers {
		// A store hangs up on a download that is left waiting. So a file that
		// is too large to fetch at once is not opened before its turn.
		if sources[i].Size > decode.FetchedWhole && decoders.Wait() != nil {
			break
		}
		if started.Acquire(ctx, expectedBytes(sources[i])) != nil {
			break
		}
		decoders.Go(func() error { return w.readAll(ctx, sources[i]) })
	}
	return decoders.Wait()
}

// expectedBytes guesses how much of a file's rows will be waiting for the database at one time.
func expectedBytes(source Source) int64 { return min(2*source.Size+chunkBytes/4, aheadBytes/4) }

// startsExport reports whether the file at i stands alone, or is the first part of its delivery.
func startsExport(sources []Source, i int) bool {
	return i == 0 || sources[i].Delivery == "" || sources[i].Delivery != sources[i-1].Delivery
}

func (c *copier) gather(ctx context.Context, next chunk) error {
	if next.hasOldMonths {
		c.Fresh.noteMixed()
	}
	for to, rows := range next.rows {
		if c.pending[to] == nil {
			c.pending[to] = &gathered{}
		}
		c.pending[to].pieces = append(c.pending[to].pieces, *rows)
		c.pending[to].bytes += cap(*rows)
	}
	return c.send(ctx, table.CopyBytes)
}

// send copies the largest of what is pending until at most keep bytes wait.
func (c *copier) send(ctx context.Context, keep int) error {
	for {
		var largest target
		var most, total int
		for to, g := range c.pending {
			total += g.bytes
			if g.bytes > most {
				largest, most = to, g.bytes
			}
		}
		if total <= keep {
			return nil
		}
		if err := c.copyInto(ctx, largest, c.pending[largest].pieces); err != nil {
			return fmt.Errorf("write the temp output: %w", err)
		}
		delete(c.pending, largest)
	}
}

func (c *copier) copyInto(ctx context.Context, to target, rows [][]byte) error {
	if to.relation == intoFreshMonth {
		return c.Fresh.fill(ctx, to.month, rows)
	}
	defer recycle(rows)
	return c.Use(func(t table.Table) error {
		switch to.relation {
		case intoStage:
			return t.Copy(ctx, "copy into stage", rows...)
		case intoFlags:
			return t.Copy(ctx, "copy into flags", rows...)
		default:
			return t.On(t.Hashes).Copy(ctx, "copy whole rows", rows...)
		}
	})
}

// chunkBuffer has room for a chunk, and for the row that ends it.
type chunkBuffer [chunkBytes + chunkBytes/16]byte

var chunkBuffers = sync.Pool{New: func() any { return new(chunkBuffer) }}

// recycle gives the buffers of rows that have been sent back to the pool.
func recycle(pieces [][]byte) {
	for _, piece := range pieces {
		if cap(piece) == len(chunkBuffer{}) {
			chunkBuffers.Put((*chunkBuffer)(piece[:cap(piece)]))
		}
	}
}
