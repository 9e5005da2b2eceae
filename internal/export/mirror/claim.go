package mirror

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/tempfile"
)

// Claim readies the mirror for Publish, and fails if it is another's (owner.go). With
// accept it takes the mirror over, and keeps the days of which that may have the last
// copy. It warns if this database is a copy of the owner.
func (m *Mirror) Claim(ctx context.Context, accept bool) (warnings []string, err error) {
	var c claim
	err = m.locked(ctx, func(lock pgx.Tx) (err error) {
		c, err = m.claimInDatabase(ctx, lock, accept)
		return err
	})
	if err != nil || c.isUpToDate {
		return c.warnings, err
	}
	// The database commits the stamp first, so that a crash just here is not taken for a restore.
	return c.warnings, m.locked(ctx, func(lock pgx.Tx) error { return m.writeRecord(ctx, lock, c.next) })
}

// claim is what is left to do once the database has noted a claim.
type claim struct {
	next       record // what the mirror's record should be
	isUpToDate bool   // it already is
	warnings   []string
}

func (m *Mirror) claimInDatabase(ctx context.Context, lock pgx.Tx, accept bool) (claim, error) {
	found, err := m.inspect(ctx, lock)
	if err != nil {
		return claim{}, err
	}
	if found.standing.isAnothers() && !accept {
		return claim{}, m.refusal(found.standing)
	}
	if found.standing != current {
		if err := m.startOver(ctx, lock, found.standing); err != nil {
			return claim{}, err
		}
	}

	c := claim{next: found.ours.record}
	isCopy := found.theirs != nil && found.theirs.Database != found.ours.Database
	if isCopy && !accept {
		c.next.Database = found.theirs.Database // a copy that writes does not become the owner by that
		c.warnings = []string{fmt.Sprintf("this database is a copy of the one that owns the mirror: "+
			"take `publish` out of its settings or, if it has taken that one's place, run `%s`", m.acceptCommand())}
	}
	hasSameRecord := found.theirs != nil && c.next == *found.theirs
	c.isUpToDate = hasSameRecord && found.standing == current && !found.ours.hasNewerChange
	if c.isUpToDate && found.ours.madeStampHere {
		return c, nil
	}
	if !c.isUpToDate {
		c.next.Stamp = rand.Text()
	}
	return c, m.noteStamp(ctx, lock, c.next.Stamp, found.theirs)
}

func (m *Mirror) noteStamp(ctx context.Context, lock pgx.Tx, stamp string, theirs *record) error {
	var previous string
	if theirs != nil {
		previous = theirs.Stamp
	}
	_, err := lock.Exec(ctx, `
		insert into orderly.mirrors (table_name, location, stamp, previous, database, change_seq)
		select $1, $2, $3, $4, `+thisDatabase+`, change_seq from orderly.tables where table_name = $1
		on conflict (table_name) do update
		set (location, stamp, previous, database, change_seq) = ($2, $3, $4, excluded.database, excluded.change_seq)`,
		m.name, m.table.Publish, stamp, previous)
	return err
}

// writeRecord puts the record in the mirror. It gives it the stamp that the
// database has by now, which may be another worker's.
func (m *Mirror) writeRecord(ctx context.Context, lock pgx.Tx, next record) error {
	if err := lock.QueryRow(ctx, `select stamp from orderly.mirrors where table_name = $1`, m.name).Scan(&next.Stamp); err != nil {
		return err
	}
	file, err := tempfile.New()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := json.NewEncoder(file).Encode(next); err != nil {
		return err
	}
	return m.outbox.Put(ctx, lock, recordPath, file)
}

// startOver has every day written again or deleted. In a mirror that was another
// table's, it keeps the days that have rows which this table lacks.
func (m *Mirror) startOver(ctx context.Context, lock pgx.Tx, s standing) error {
	days, err := m.listDays(ctx)
	if err != nil {
		return err
	}
	if s == foreign {
		if err := m.keepDaysWithOtherRows(ctx, lock, days); err != nil {
			return err
		}
	}
	if _, err := lock.Exec(ctx, `delete from orderly.published_days where table_name = $1`, m.name); err != nil {
		return err
	}
	return m.MakeDue(ctx, lock, days)
}

func (m *Mirror) keepDaysWithOtherRows(ctx context.Context, lock pgx.Tx, days []calendar.Day) error {
	for _, day := range days {
		difference, err := m.compare(ctx, day)
		if err != nil {
			return err
		}
		if difference.Extra == 0 {
			continue
		}
		// With no path, the day waits for no file, and is kept until the user lets go of it.
		if _, err := lock.Exec(ctx, `insert into orderly.kept_days values ($1, $2, '', '') on conflict do nothing`, m.name, day); err != nil {
			return err
		}
	}
	return nil
}

// MakeDue has the days published again, also those on which the table has never had a row.
func (m *Mirror) MakeDue(ctx context.Context, tx pgx.Tx, days []calendar.Day) error {
	_, err := tx.Exec(ctx, `
		with forgotten as (delete from orderly.published_days where table_name = $1 and day = any ($2))
		insert into orderly.days (table_name, day, rows, change_seq)
		select $1, day, 0, 0 from unnest($2::date[]) new (day)
		where not exists (select from orderly.days d where (table_name, d.day) = ($1, new.day)) order by day
		on conflict do nothing`, m.name, days)
	return err
}
