package loader

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// month is a partition. Statements name it directly: going through the parent
// would plan for, and lock, every month of the table.
type month struct {
	Start     calendar.Day
	Relation  string // quoted
	Settled   bool   // every reader has learnt of it; see readers.go
	Low, High *int64 // the span of its keys; see locate.go
}

// months returns the attached partitions by their first day.
func (t *Table) months(ctx context.Context, tx pgx.Tx) (map[calendar.Day]*month, error) {
	found, err := pg.Structs[month](ctx, tx, `
		select month, relation::text, settled, low, high
		from orderly.months join pg_inherits on inhrelid = relation and inhparent = to_regclass($2)
		where table_name = $1`, t.name, t.relation.Quoted())
	months := make(map[calendar.Day]*month, len(found))
	for i := range found {
		months[found[i].Start] = &found[i]
	}
	return months, err
}

// lockMonths is held by whoever attaches a partition. One who needs the
// table's lock as well takes that first.
func (t *Table) lockMonths(ctx context.Context, tx pgx.Tx) error {
	return pg.Lock(ctx, tx, "the months of "+t.name)
}

// addMonths attaches empty partitions, committing them a few at a time.
func (t *Table) addMonths(ctx context.Context, db pg.Beginner, starts []calendar.Day) error {
	for some := range slices.Chunk(starts, 24) {
		if err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return t.addMissingMonths(ctx, tx, some) }); err != nil {
			return fmt.Errorf("add a partition: %w", err)
		}
	}
	return nil
}

func (t *Table) addMissingMonths(ctx context.Context, tx pgx.Tx, starts []calendar.Day) error {
	if err := t.lockMonths(ctx, tx); err != nil {
		return err
	}
	// If the table was rebuilt meanwhile, our bounds may be wrong for it. The
	// batch will be refused when it asks for the table's lock.
	var now layout
	if err := tx.QueryRow(ctx, `select layout from orderly.tables where table_name = $1`, t.name).Scan(&now); err != nil || now.conflict(t.cfg) != "" {
		return err
	}
	months, err := t.months(ctx, tx)
	if err != nil {
		return err
	}
	for _, start := range starts {
		if months[start] != nil {
			continue
		}
		relation, err := t.createMonth(ctx, tx, start)
		if err != nil {
			return err
		}
		if err := t.indexMonth(ctx, tx, relation); err != nil {
			return err
		}
		if err := t.attachMonth(ctx, tx, &month{Start: start, Relation: relation}); err != nil {
			return err
		}
	}
	return nil
}

// createMonth makes a table that is fit to become a partition. CREATE TABLE
// PARTITION OF would lock readers out; ATTACH does not.
func (t *Table) createMonth(ctx context.Context, tx pgx.Tx, start calendar.Day) (string, error) {
	relation := unique(t.cfg.Name, monthSuffix(start)).Quoted()
	return relation, t.exec(ctx, tx, `
		create table {month} (like {table} including defaults including constraints including generated including storage including compression)`,
		"{month}", relation)
}

func (t *Table) indexMonth(ctx context.Context, tx pgx.Tx, relation string) error {
	statements := `create index on {month} ({day}, _file_id);`
	switch {
	case t.cfg.ManyRowsPerKey:
		statements += `create index on {month} ({key})`
	case t.keyed():
		statements += `create unique index on {month} ({key})`
	}
	return t.exec(ctx, tx, statements, "{month}", relation)
}

func (t *Table) attachMonth(ctx context.Context, tx pgx.Tx, m *month) error {
	err := t.exec(ctx, tx, `alter table {table} attach partition {month} for values from ({from}) to ({to})`,
		"{month}", m.Relation, "{from}", t.bound(m.Start), "{to}", t.bound(m.Start.NextMonth()))
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		insert into orderly.months (table_name, month, relation, low, high) values ($1, $2, $3::text::regclass, $4, $5)
		on conflict (table_name, month) do update set relation = excluded.relation, settled = false, low = $4, high = $5`,
		t.name, m.Start, m.Relation, m.Low, m.High)
	if err != nil {
		return err
	}
	return t.nameMonth(ctx, tx, m.Start, m.Relation)
}

// nameMonth gives a partition its plain name, such as orders_2026_03, if that
// is free.
func (t *Table) nameMonth(ctx context.Context, tx pgx.Tx, start calendar.Day, relation string) error {
	name := config.Name{Schema: t.cfg.Name.Schema, Table: suffixed(t.cfg.Name.Table, monthSuffix(start))}
	var free bool
	if err := tx.QueryRow(ctx, `select to_regclass($1) is null and to_regtype($1) is null`, name.Quoted()).Scan(&free); err != nil || !free {
		return err
	}
	_, err := tx.Exec(ctx, "alter table "+relation+" rename to "+quote(name.Table))
	return err
}

func monthSuffix(start calendar.Day) string { return start.Time().Format("2006_01") }

// bound spells the first value of the day column that falls on day.
func (t *Table) bound(day calendar.Day) string {
	if t.column(t.cfg.Day).Type.Kind == config.Timestamptz {
		return literal(day.Start(t.cfg.Timezone).UTC().Format(time.RFC3339))
	}
	return literal(day.String())
}

// byMonth groups days by the first day of their month, in order.
func byMonth(days []calendar.Day) iter.Seq2[calendar.Day, []calendar.Day] {
	groups := map[calendar.Day][]calendar.Day{}
	for _, day := range days {
		groups[day.Month()] = append(groups[day.Month()], day)
	}
	return sorted(groups)
}

// sorted visits a map in the order of its days.
func sorted[T any](m map[calendar.Day]T) iter.Seq2[calendar.Day, T] {
	return func(yield func(calendar.Day, T) bool) {
		for _, day := range slices.Sorted(maps.Keys(m)) {
			if !yield(day, m[day]) {
				return
			}
		}
	}
}
