package loader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

var (
	// ErrStartOver asks for the batch to be rolled back and staged again at
	// once. It is returned at most once for a Table.
	ErrStartOver = errors.New("the table is no longer in its first sweep")

	// ErrTooWide asks for the batch to be split.
	ErrTooWide = errors.New("the batch spans too many months")
)

// maxMonths bounds the partitions that a batch of several files writes to.
// Each costs several of the server's few thousand locks.
const maxMonths = 240

// Stage is the temp output of one batch, which no reader can see.
type Stage struct {
	table *Table
	tx    pgx.Tx

	files  map[int64]*stagedFile   // by id, less those discarded
	months map[calendar.Day]*month // the table's partitions, as last seen
	fresh  map[calendar.Day]*month // months built in private; see firstsweep.go
	flows  map[calendar.Day]*Flow  // what the batch does to each day

	settled []calendar.Day // months found settled by this batch
	readers []int32        // who kept the others from settling
}

// A part is a table that holds rows: one of the three below, or else the month
// that starts on that day.
type part int32

const (
	stagePart part = math.MinInt32 + iota // rows on their way to the table
	flagsPart                             // unreadable rows, and copies of those that a rule singled out
	asidePart                             // rows kept aside
)

func (p part) String() string { return fmt.Sprint(int32(p)) }

// Stage opens the temp output of a batch in tx.
func (t *Table) Stage(ctx context.Context, tx pgx.Tx) (*Stage, error) {
	// Temp tables are reused, as creating one for each load bloats the catalog.
	// They need emptying only where several batches share a transaction.
	statements := `
		select pg_advisory_xact_lock_shared(` + loaderMark + `);
		set local work_mem = '64MB';
		set local maintenance_work_mem = '256MB';
		create temp table if not exists {stage} ({row}) on commit delete rows;
		create temp table if not exists {flags} (
			{row}, _fault text, _faults jsonb, _record jsonb, _part integer, _tid tid, _dropped text[], _failed text[], _fate text
		) on commit delete rows;
		create index if not exists {flags index} on {flags} (_file_id, _line);
		delete from {stage}; delete from {flags};`
	if t.keyed() {
		statements += contestTables
	}
	version := config.Column{Type: config.Type{Kind: config.Integer}}
	if t.cfg.Version != "" {
		version = t.column(t.cfg.Version)
	}
	version.Name = "_version"
	err := t.exec(ctx, tx, statements,
		"{row}", list(t.cfg.Columns, definition)+", "+systemColumns+", _ordinal bigint",
		"{key definitions}", list(t.keyColumns(), definition),
		"{key bytewise}", list(t.keyColumns(), bytewise),
		"{version definition}", bytewise(version))
	if err != nil {
		return nil, fmt.Errorf("create the temp output: %w", err)
	}
	if err := t.inZone(ctx, tx); err != nil {
		return nil, err
	}
	months, err := t.months(ctx, tx)
	return &Stage{
		table: t, tx: tx, months: months,
		files: map[int64]*stagedFile{}, fresh: map[calendar.Day]*month{}, flows: map[calendar.Day]*Flow{},
	}, err
}

// relation returns the quoted name of a part.
func (s *Stage) relation(p part) string {
	switch p {
	case stagePart:
		return s.table.sql("{stage}")
	case flagsPart:
		return s.table.sql("{flags}")
	case asidePart:
		return s.table.sql("{aside}")
	}
	if m := s.fresh[calendar.Day(p)]; m != nil {
		return m.Relation
	}
	return s.months[calendar.Day(p)].Relation
}

// staged returns the parts that hold the batch's readable rows.
func (s *Stage) staged() []part {
	parts := []part{stagePart}
	for start := range sorted(s.fresh) {
		parts = append(parts, part(start))
	}
	return parts
}

func (s *Stage) exec(ctx context.Context, statements string, more ...string) error {
	return s.table.exec(ctx, s.tx, statements, more...)
}

// Discard takes files out of the batch.
func (s *Stage) Discard(ctx context.Context, ids []int64) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return s.files[id] == nil })
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		delete(s.files, id)
	}
	needed := s.spans()
	for start, m := range s.fresh {
		if _, ok := needed[start]; ok {
			continue
		}
		if err := s.exec(ctx, `drop table {month}`, "{month}", m.Relation); err != nil {
			return err
		}
		delete(s.fresh, start)
		maps.DeleteFunc(s.flows, func(day calendar.Day, _ *Flow) bool { return day.Month() == start })
	}
	for _, p := range s.staged() {
		if err := s.remove(ctx, p, `where _file_id = any ($1)`, "", ids); err != nil {
			return err
		}
	}
	_, err := s.tx.Exec(ctx, s.table.sql(`delete from {flags} where _file_id = any ($1)`), ids)
	return err
}

// MakeRoom does what is slow and needs no lock: it sees to it that every month
// of the batch has a partition, and indexes those built in private. Empty
// partitions are committed through db, ahead of the batch.
func (s *Stage) MakeRoom(ctx context.Context, db pg.Beginner) error {
	needed := slices.Sorted(maps.Keys(s.spans()))
	if len(needed) > maxMonths && len(s.files) > 1 {
		return ErrTooWide
	}
	wanted := slices.Clone(needed)
	// The coming month is attached early, so that it has settled when it is needed.
	if now := calendar.Of(time.Now(), s.table.cfg.Timezone).Month(); slices.Contains(needed, now) {
		wanted = append(wanted, now.NextMonth())
		slices.Sort(wanted)
		wanted = slices.Compact(wanted)
	}
	wanted = slices.DeleteFunc(wanted, func(start calendar.Day) bool { return s.months[start] != nil || s.fresh[start] != nil })
	if err := s.table.addMonths(ctx, db, wanted); err != nil {
		return err
	}
	unsettled := len(wanted) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(s.months)), func(m *month) bool { return !m.Settled })
	if unsettled && !s.table.hidden() {
		err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
			s.settled, s.readers, err = s.table.settle(ctx, tx, needed)
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, m := range sorted(s.fresh) {
		if err := s.table.indexMonth(ctx, s.tx, m.Relation); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes rows from a part, and books them in flows. then, if not empty,
// is a statement that reads them as "gone".
func (s *Stage) remove(ctx context.Context, p part, where, then string, args ...any) error {
	if then != "" {
		then = ", kept as (" + then + ")"
	}
	counts, err := pg.Structs[dayCount](ctx, s.tx, s.table.sql(`
		with gone as (delete from {part} `+where+` returning *)`+then+`
		select _day, count(*) from gone group by 1`, "{part}", s.relation(p)), args...)
	for _, count := range counts {
		switch {
		case p == stagePart || p == asidePart:
		case s.fresh[calendar.Day(p)] != nil:
			s.flow(count.Day).In -= count.Rows // nobody has seen them
		default:
			s.flow(count.Day).Out += count.Rows
		}
	}
	return err
}
