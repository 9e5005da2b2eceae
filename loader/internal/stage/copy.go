package stage

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/table"
)

const (
	chunkBytes  = 128 << 10 // what a decoder hands over at a time
	aheadBytes  = 32 << 20  // how far decoding runs ahead of the database
	bufferBytes = 64 << 20  // what the decoders that run ahead may hold together
)

// Source is a file to copy into the stage.
type Source struct {
	ID   int64
	Size int64
	// Read visits the file's rows. If it does not get through them all, the
	// caller must Discard the file.
	Read func(ctx context.Context, visit func(*decode.Row) error)

	Path string
	Position
	Written time.Time
	// Cleared has all its rows written again, changed or not.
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
	intoMarks
)

// copier streams the rows of a batch's files to the database.
type copier struct {
	*Output
	width     int // of a decoded row
	seen      seenKeys
	fresh     *freshMonths // nil unless in a first sweep
	known     *knownRows   // nil if every row is sent
	marksHeld atomic.Int64 // bytes
	pending   map[target]*gathered
}

// gathered is rows on their way to one target.
type gathered struct {
	pieces [][]byte
	bytes  int
}

// Copy reads the files, several at a time, and streams their rows to the
// database in the order given. That keeps each day's rows together on disk,
// and makes rising keys cheap to index.
func Copy(ctx context.Context, o *Output, sources []Source) error {
	c := newCopier(o, sources)
	err := c.copy(ctx, sources)
	if o.broken != nil && !errors.Is(err, o.broken) { // it came first
		return o.broken
	}
	return err
}

func newCopier(o *Output, sources []Source) *copier {
	c := &copier{Output: o, width: len(o.Table.Config.Staged()), pending: map[target]*gathered{}}
	if mayLeaveOut(o.Table) {
		c.known = &knownRows{Output: o, days: map[calendar.Day]*knownDay{}}
	}
	var bytes int64
	for _, source := range sources {
		bytes += source.Size
	}
	if o.First != nil {
		c.seen.inSweep, c.fresh = o.First.seen, &freshMonths{attached: o.Months, chosen: map[calendar.Day]bool{}}
	}
	if o.Table.Keyed && (o.First == nil || bytes < o.First.bytes) {
		c.seen.inBatch = newBloom(bytes, batchBloomBytes)
	}
	return c
}

func (c *copier) copy(ctx context.Context, sources []Source) error {
	reading, stop := context.WithCancel(ctx)
	writers, shared := make([]*writer, len(sources)), newAllowance()
	for i, source := range sources {
		writers[i] = c.newWriter(ctx, source, newQueue(reading, shared))
		c.Files[source.ID] = writers[i].file
	}

	// Files start in order, as far ahead as their rows are expected to fit. Or far
	// ones would take up the allowance, and leave the next to be decoded in its turn.
	started := semaphore.NewWeighted(aheadBytes)
	expected := func(i int) int64 { return min(4*sources[i].Size+chunkBytes/2, aheadBytes/4) }

	var decoders, starter errgroup.Group
	decoders.SetLimit(max(16, runtime.GOMAXPROCS(0)))
	starter.Go(func() error {
		for i, w := range writers {
			// A store hangs up on a download that is left waiting. So a file that
			// is too large to fetch at once is not opened before its turn.
			if sources[i].Size > decode.FetchedWhole && decoders.Wait() != nil || started.Acquire(reading, expected(i)) != nil {
				break
			}
			decoders.Go(func() error { return w.readAll(reading, sources[i]) })
		}
		return decoders.Wait()
	})
	defer func() {
		stop()
		_ = starter.Wait() // only ever the cancellation
	}()

	for i, w := range writers {
		if err := w.out.drain(ctx, func(rows chunk) error { return c.gather(ctx, rows) }); err != nil {
			return err
		}
		started.Release(expected(i))
		writers[i] = nil
	}
	return c.send(ctx, 0)
}

func (c *copier) gather(ctx context.Context, next chunk) error {
	for to, rows := range next {
		if c.pending[to] == nil {
			c.pending[to] = &gathered{}
		}
		c.pending[to].pieces = append(c.pending[to].pieces, *rows)
		c.pending[to].bytes += len(*rows)
	}
	return c.send(ctx, table.CopyBytes)
}

// send copies the largest of what is pending until at most keep bytes wait.
func (c *copier) send(ctx context.Context, keep int) error {
	for {
		var largest target
		var most, total int
		for to, g := range c.pending {
			if total += g.bytes; g.bytes > most {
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

func (c *copier) copyInto(ctx context.Context, to target, rows [][]byte) (err error) {
	c.connection.Lock()
	defer c.connection.Unlock()
	if c.broken != nil {
		return c.broken
	}
	defer func() { c.broken = err }()
	t := c.Table
	switch to.relation {
	case intoStage:
		return t.Copy(ctx, "copy into stage", rows...)
	case intoFlags:
		return t.Copy(ctx, "copy into flags", rows...)
	case intoMarks:
		return t.On(t.Marks).Copy(ctx, "copy whole rows", rows...)
	default:
	}
	if c.Fresh[to.month] == nil {
		if c.Fresh[to.month], err = months.Create(ctx, t, to.month); err != nil {
			return err
		}
	}
	return t.On(c.Fresh[to.month].Relation).Copy(ctx, "copy into month", rows...)
}
