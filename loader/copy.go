package loader

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
)

const (
	chunkBytes = 128 << 10 // what a decoder hands over at a time
	copyBytes  = 4 << 20   // what is gathered before a COPY is sent
	aheadBytes = 32 << 20  // roughly, how far decoding runs ahead of the database
)

var (
	copyHeader  = []byte("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	copyTrailer = []byte{0xff, 0xff}
)

// Source is a file to copy into the stage.
type Source struct {
	ID   int64
	Size int64
	// Read visits the file's rows. If it does not get through them all, the
	// caller must Discard the file.
	Read func(ctx context.Context, visit func(*decode.Row) error)
}

// Copy reads the files, several at a time, and streams their rows to the
// database in the order given. That keeps each day's rows together on disk,
// and makes rising keys cheap to index.
func (s *Stage) Copy(ctx context.Context, sources []Source) error {
	ctx, stop := context.WithCancel(ctx)
	fresh := &freshMonths{attached: s.months, chosen: map[calendar.Day]bool{}}
	writers := make([]*writer, len(sources))
	for i, source := range sources {
		writers[i] = s.newWriter(source, fresh)
		s.files[source.ID] = &writers[i].stagedFile
	}

	ahead := semaphore.NewWeighted(aheadBytes)
	var decoders, starter errgroup.Group
	decoders.SetLimit(max(16, runtime.GOMAXPROCS(0)))
	starter.Go(func() error {
		for i, w := range writers {
			if ahead.Acquire(ctx, w.weight) != nil {
				break
			}
			decoders.Go(func() error { return w.run(ctx, sources[i]) })
		}
		return decoders.Wait()
	})
	defer func() {
		stop()
		_ = starter.Wait() // only ever the cancellation
	}()

	pending := map[part]*gathered{}
	for _, w := range writers {
		if err := s.drain(ctx, w, pending); err != nil {
			return err
		}
		ahead.Release(w.weight)
	}
	return s.send(ctx, pending, 0)
}

// gathered is rows in COPY's binary form, on their way to one part.
type gathered struct {
	pieces net.Buffers
	bytes  int
}

func (s *Stage) drain(ctx context.Context, w *writer, pending map[part]*gathered) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case chunk, more := <-w.out:
			if !more {
				s.bookFresh(w)
				return ctx.Err()
			}
			for p, rows := range chunk {
				if pending[p] == nil {
					pending[p] = &gathered{}
				}
				pending[p].pieces = append(pending[p].pieces, *rows)
				pending[p].bytes += len(*rows)
			}
			if err := s.send(ctx, pending, copyBytes); err != nil {
				return err
			}
		}
	}
}

// bookFresh counts the rows that went straight into fresh months.
func (s *Stage) bookFresh(w *writer) {
	for day, rows := range w.days {
		if rows.fresh > 0 {
			s.flow(day).In += rows.fresh
		}
	}
}

// send copies the largest of the pending parts until at most keep bytes wait.
func (s *Stage) send(ctx context.Context, pending map[part]*gathered, keep int) error {
	for {
		var largest part
		var most, total int
		for p, g := range pending {
			if total += g.bytes; g.bytes > most {
				largest, most = p, g.bytes
			}
		}
		if total <= keep {
			return nil
		}
		if err := s.copyInto(ctx, largest, pending[largest].pieces); err != nil {
			return fmt.Errorf("write the temp output: %w", err)
		}
		delete(pending, largest)
	}
}

func (s *Stage) copyInto(ctx context.Context, p part, rows net.Buffers) error {
	columns := "{declared}"
	switch start := calendar.Day(p); {
	case p == stagePart:
		columns += ", _ordinal"
	case p == flagsPart:
		columns += ", _ordinal, _fault, _faults, _record"
	case s.fresh[start] == nil:
		relation, err := s.table.createMonth(ctx, s.tx, start)
		if err != nil {
			return err
		}
		s.fresh[start] = &month{Start: start, Relation: relation}
	}
	data := slices.Concat(net.Buffers{copyHeader}, rows, net.Buffers{copyTrailer})
	_, err := s.tx.Conn().PgConn().CopyFrom(ctx, &data, s.table.sql(`copy {part} (`+columns+`) from stdin binary`, "{part}", s.relation(p)))
	return err
}
