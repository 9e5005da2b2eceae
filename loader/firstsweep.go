package loader

import (
	"context"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
)

// A first sweep is where the time goes, and it can save two things: writing
// each row twice, and keeping up indexes row by row. A row whose key is surely
// new, in a month that has no partition yet, is copied straight into a private
// table that is then indexed and attached as that month. Every other row goes
// through the stage as always, and competes with the rows of those fresh months
// as with any in the table.

// maxFreshMonths bounds the locks that a batch spends on fresh months.
const maxFreshMonths = 120

type firstSweep struct {
	changeSeq int64 // the table's, when it was found empty
	seen      bloom // every key that this run has read
}

// BeginSweep prepares for loading files of that many bytes in all. If the
// table is empty they take a faster way, unless a trigger or a publication
// expects to see each row inserted.
func (t *Table) BeginSweep(ctx context.Context, tx pgx.Tx, bytes int64) error {
	empty := `not exists (select from orderly.days where table_name = $1 and rows <> 0)
		and not exists (select from pg_trigger where tgrelid = relation and not tgisinternal)
		and not exists (select from pg_publication_rel where prrelid = relation)
		and not exists (select from pg_publication where puballtables)
		and not exists (select from pg_publication_namespace)`
	if t.keyed() {
		empty += t.sql(` and not exists (select from {aside})`)
	}
	t.first = nil
	var first firstSweep
	var isEmpty bool
	err := tx.QueryRow(ctx, `select change_seq, `+empty+` from orderly.tables where table_name = $1`, t.name).Scan(&first.changeSeq, &isEmpty)
	if err != nil || !isEmpty || len(t.stored) != len(t.cfg.Columns) {
		return err
	}
	if t.keyed() {
		first.seen = newBloom(bytes)
	}
	t.first = &first
	return nil
}

// confirmFirstSweep makes sure, under the table's lock, that what the fresh
// months were built on still holds: no other run has promoted anything, or
// attached one of those months.
func (s *Stage) confirmFirstSweep(ctx context.Context) error {
	t := s.table
	if t.first == nil {
		return nil
	}
	var alone bool
	err := s.tx.QueryRow(ctx, `select change_seq = $2 or promoted_by = $3 from orderly.tables where table_name = $1`,
		t.name, t.first.changeSeq, t.token).Scan(&alone)
	if err != nil {
		return err
	}
	for start := range s.fresh {
		alone = alone && s.months[start] == nil
	}
	if !alone {
		t.first = nil
		if len(s.fresh) > 0 {
			return ErrStartOver
		}
	}
	return nil
}

// freshMonths decides which months of a batch are built in private. The
// goroutines that decode files share it.
type freshMonths struct {
	attached map[calendar.Day]*month

	mu     sync.Mutex
	chosen map[calendar.Day]bool
}

func (f *freshMonths) has(start calendar.Day) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.attached[start] == nil && len(f.chosen) < maxFreshMonths {
		f.chosen[start] = true
	}
	return f.chosen[start]
}

// bloom is a Bloom filter of fixed size. Each key has all its bits in one word,
// so that of two goroutines adding the same key only one finds it new. An
// overfull filter only sends more rows the usual way.
type bloom []atomic.Uint64

func newBloom(fileBytes int64) bloom {
	words := min(max(fileBytes/128, 1<<10), 1<<21) // from 8 KiB to 32 MiB, once rounded up
	return make(bloom, 1<<bits.Len64(uint64(words)))
}

// add reports whether the hash was surely not added before.
func (b bloom) add(hash uint64) bool {
	var mask uint64
	for i := range 6 {
		mask |= 1 << (hash >> (28 + 6*i) & 63)
	}
	return b[hash&uint64(len(b)-1)].Or(mask)&mask != mask
}
