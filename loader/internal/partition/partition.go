// Package partition keeps a table's partitions: it creates and attaches them
// without tearing anyone's reads, and knows which of them may contain a key.
package partition

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/table"
)

// Month is a partition, or the whole of a plain table.
// Once it is attached, its rows are reached as through.go says.
type Month struct {
	Start     calendar.Day
	Relation  string // quoted
	Settled   bool   // every reader has learnt of it; see readers.go
	Indexed   bool   // else it is empty, and whoever fills it indexes it
	Low, High *int64 // its key range; see keyrange.go
}

// PrivateSchema is where a month is filled before anyone is to see it.
const PrivateSchema = "orderly"

// Set has months by their first day.
type Set map[calendar.Day]*Month

// Attached returns the table's partitions.
func Attached(ctx context.Context, t table.Table) (Set, error) {
	found, err := table.Structs[Month](ctx, t, "months", t.Name, t.Table)
	set := make(Set, len(found))
	for i := range found {
		set[found[i].Start] = &found[i]
	}
	return set, err
}

// Lock takes the lock that is needed to attach a partition. A caller that needs the table's lock as well takes
// that first.
func Lock(ctx context.Context, t table.Table) error {
	return pg.Lock(ctx, t.Tx, "the months of "+t.Name)
}

// AddEmpty attaches the months that are missing, committing them through db a
// few at a time. Those that are to be Indexed get their indexes now.
func AddEmpty(ctx context.Context, t table.Table, db pg.Beginner, wanted []Month) error {
	if t.Guest || t.Plain {
		return nil // RequireReady says so, if the months turn out to be needed
	}
	for some := range slices.Chunk(wanted, atOnce) {
		if err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return addMissing(ctx, t.In(tx), some) }); err != nil {
			return fmt.Errorf("add a partition: %w", err)
		}
	}
	return nil
}

func addMissing(ctx context.Context, t table.Table, wanted []Month) error {
	if err := Lock(ctx, t); err != nil {
		return err
	}
	// If the table was rebuilt meanwhile, our bounds may be wrong for it. The
	// batch will be refused when it asks for the table's lock.
	var now table.Layout
	if err := t.Row(ctx, "layout", t.Name).Scan(&now); err != nil || now.Conflict(t.Config) != "" {
		return err
	}
	attached, err := Attached(ctx, t)
	if err != nil {
		return err
	}
	for _, want := range wanted {
		if attached[want.Start] != nil {
			continue
		}
		if err := addOne(ctx, t, want); err != nil {
			return err
		}
	}
	return nil
}

func addOne(ctx context.Context, t table.Table, want Month) error {
	m := New(t, want.Start, t.Config.Name.Schema)
	if err := m.Create(ctx, t); err != nil {
		return err
	}
	if want.Indexed {
		if err := m.Index(ctx, t); err != nil {
			return err
		}
	}
	return m.Attach(ctx, t)
}

// New returns a month that has yet to be created in the schema, under a name that no other worker will pick.
func New(t table.Table, start calendar.Day, schema string) *Month {
	name := table.Unique(config.Name{Schema: schema, Table: t.Config.Name.Table}, suffix(start))
	return &Month{Start: start, Relation: name.Quoted()}
}

// Create makes a table that is fit to become a partition, and is open to its owner alone.
func (m *Month) Create(ctx context.Context, t table.Table) error {
	if err := m.bounded(t).Exec(ctx, "create month"); err != nil {
		return err
	}
	return access.Close(ctx, t, m.Relation)
}

// Indexes are the statements that build a month's indexes, the slower first.
func Indexes(t table.Table) []string {
	if t.Keyed {
		return []string{"index days", "index keys"}
	}
	return []string{"index days"}
}

// Index builds the month's indexes.
func (m *Month) Index(ctx context.Context, t table.Table) error {
	for _, statement := range Indexes(t) {
		if err := m.BuildIndex(ctx, t, statement); err != nil {
			return err
		}
	}
	m.Indexed = true
	return nil
}

// BuildIndex runs one of the statements that Indexes returns. The index gets a name that is free in any schema
// that the month may move to.
func (m *Month) BuildIndex(ctx context.Context, t table.Table, statement string) error {
	name := table.Unique(t.Config.Name, suffix(m.Start)+"_"+strings.TrimPrefix(statement, "index "))
	return t.With(table.Parts{Rows: m.Relation, Name: table.Quote(name.Table)}).Exec(ctx, statement)
}

// Attach makes the month part of the table.
func (m *Month) Attach(ctx context.Context, t table.Table) error {
	if name, isPrivate := strings.CutPrefix(m.Relation, table.Quote(PrivateSchema)); isPrivate {
		schema := table.Quote(t.Config.Name.Schema)
		if err := t.With(table.Parts{Rows: m.Relation, Name: schema}).Exec(ctx, "move to schema"); err != nil {
			return err
		}
		m.Relation = schema + name
	}
	if err := m.bounded(t).Exec(ctx, "attach month"); err != nil {
		return inTheWay(m.Start, err)
	}
	if err := access.NewMonth(ctx, t, m.Relation); err != nil {
		return err
	}
	if err := m.TakePlainName(ctx, t); err != nil { // first, as a subscriber is sent the name that is recorded
		return err
	}
	return t.Exec(ctx, "record month", t.Name, m.Start, m.Relation, m.Indexed)
}

// TakePlainName names the month like orders_2026_03, if that is free.
func (m *Month) TakePlainName(ctx context.Context, t table.Table) error {
	name := config.Name{Schema: t.Config.Name.Schema, Table: table.Suffixed(t.Config.Name.Table, suffix(m.Start))}
	var free bool
	if err := t.Row(ctx, "name is free", name.Quoted()).Scan(&free); err != nil || !free {
		return err
	}
	was := m.Relation
	m.Relation = name.Quoted()
	return t.With(table.Parts{Rows: was, Name: table.Quote(name.Table)}).Exec(ctx, "rename table")
}

func suffix(start calendar.Day) string { return start.Time().Format("2006_01") }

func (m *Month) bounded(t table.Table) table.Table {
	return t.With(table.Parts{
		Rows: m.Relation, Unlogged: t.Unlogged, Name: table.Literal(t.Name),
		From: Bound(t.Config, m.Start), To: Bound(t.Config, m.Start.NextMonth()),
	})
}

// Bound spells the first value of the day column that falls on day.
func Bound(cfg *config.Table, day calendar.Day) string {
	if cfg.DayKind() == config.Timestamptz {
		return table.Literal(day.Start(cfg.Timezone).UTC().Format(time.RFC3339))
	}
	return table.Literal(day.String())
}

// atOnce is how many months one transaction creates or drops. Each takes several locks.
const atOnce = 24
