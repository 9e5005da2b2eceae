// Package mirror keeps one Parquet object for each day of a table.
//
// A day is due while its change_seq in orderly.days is not the one noted in
// orderly.published_days. The note is made after the object is in place, so
// whatever a crash cuts short is still due. Workers take turns day by day,
// under a lock that loads never ask for. Before any of that, a run makes sure
// that the mirror is this table's, and is as this database left it (claim.go).
package mirror

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/digest"
	"github.com/orderly/orderly/internal/export/outbox"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/pg"
)

// ErrOutdated means that another worker has brought in other settings for the table than this mirror was made with.
var ErrOutdated = errors.New("the table's settings are no longer this worker's")

// inEditedMonth is the SQL condition that row d of orderly.days is in a month that was
// edited by hand. That includes one that was written to, truncated or dropped after
// the run last looked.
const inEditedMonth = `exists (select from orderly.months m
	where m.table_name = d.table_name and month = date_trunc('month', d.day::timestamp)::date
	  and (exists (select from orderly.edited_days e where e.table_name = m.table_name and e.day >= m.month and e.day < m.month + interval '1 month')
	       or exists (select from orderly.edits e where (e.table_name, e.month) = (m.table_name, m.month))
	       or case when filenode = pg_relation_filenode(relation) then false else coalesce(pg_relation_size(relation), 0) = 0 end))`

// Mirror is one run's handle on the mirror of a table.
type Mirror struct {
	table    *config.Table
	name     string
	db       pg.Beginner
	agrees   func(context.Context, pgx.Tx) (bool, error)
	columns  []pgparquet.Column
	settings string // a digest; a day that was published under another is due

	outbox *outbox.Outbox
	// unsure has the days whose writing failed. The lock may have been lost, and
	// our object have replaced a newer one, so they are written even if noted as done.
	unsure map[calendar.Day]bool
}

// Outbox opens the location of a table's mirror, which all its runs may share.
func Outbox(ctx context.Context, table *config.Table) (*outbox.Outbox, error) {
	return outbox.Open(ctx, table.Publish, "_tmp/")
}

// New returns the mirror of a table that has `publish`. agrees reports whether
// table still has the settings that the database records for it.
func New(table *config.Table, out *outbox.Outbox, db pg.Beginner, agrees func(context.Context, pgx.Tx) (bool, error)) *Mirror {
	m := &Mirror{table: table, name: table.Name.String(), outbox: out, db: db, agrees: agrees, unsure: map[calendar.Day]bool{}}
	settings := []string{table.Publish}
	for _, c := range table.Columns {
		m.columns = append(m.columns, pgparquet.Column{Name: c.Name, SQL: pgx.Identifier{c.Name}.Sanitize(), Type: pgparquet.For(c.Type)})
		settings = append(settings, c.Name, c.Type.String())
		if c.Type == (config.Type{Kind: config.Numeric}) {
			// Format 2 wrote a plain numeric as a string, so its objects have to be written again.
			settings = append(settings, "decimal")
		}
	}
	m.settings = digest.OfList(settings)
	return m
}

// Due returns the days that the mirror lags on, in order. It asks only the
// database. A month that was edited by hand is left out, and so is a kept or retired day.
func (m *Mirror) Due(ctx context.Context, tx pgx.Tx) ([]calendar.Day, error) {
	return pg.AllRows(ctx, tx, func() ([]calendar.Day, error) {
		return pg.Column[calendar.Day](ctx, tx, `
			select day from orderly.days d where table_name = $1 and (day, change_seq) not in (
				select day, change_seq from orderly.published_days where table_name = $1 and settings = $2)
			  and not `+inEditedMonth+` and not `+isKept+` and not `+isRetired+`
			order by day`, m.name, m.settings)
	})
}

// Publish brings a day up to date, unless another worker has.
func (m *Mirror) Publish(ctx context.Context, day calendar.Day) error {
	err := m.locked(ctx, func(lock pgx.Tx) error {
		// This is read before the rows, so a load in between leaves the day due.
		var changeSeq int64
		var done bool
		err := lock.QueryRow(ctx, `
			select d.change_seq, (p.change_seq, p.settings) is not distinct from (d.change_seq, $3::text)
			from orderly.days d left join orderly.published_days p using (table_name, day)
			where table_name = $1 and day = $2`, m.name, day, m.settings).Scan(&changeSeq, &done)
		if err != nil {
			return err
		}
		if done && !m.unsure[day] {
			return nil
		}
		if written, err := m.write(ctx, lock, day); err != nil || !written {
			return err
		}
		_, err = lock.Exec(ctx, `
			insert into orderly.published_days (table_name, day, change_seq, settings) values ($1, $2, $3, $4)
			on conflict (table_name, day) do update set change_seq = $3, settings = $4`, m.name, day, changeSeq, m.settings)
		return err
	})
	if err != nil {
		m.unsure[day] = true
	}
	return err
}

// Tidy clears the temporary files that a crash left. Publish does so too.
func (m *Mirror) Tidy(ctx context.Context) error {
	return m.locked(ctx, func(lock pgx.Tx) error { return m.outbox.Clear(ctx, lock) })
}

func (m *Mirror) locked(ctx context.Context, work func(lock pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, m.db, func(tx pgx.Tx) error {
		if err := pg.Lock(ctx, tx, "the mirror of "+m.name); err != nil {
			return err
		}
		return work(tx)
	})
}
