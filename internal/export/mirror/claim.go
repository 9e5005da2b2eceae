package mirror

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/tempfile"
)

// The mirror has a record of whose it is, and a stamp that changes whenever the table has. The
// database has that stamp too, unless it was restored from a backup or another has written since.
//
// A restored database and a copy for staging look alike. So a copy may write only while it has the
// settings of the original, and only until that shows by a stamp of its own that it is still there.

const recordPath = "_orderly.json"

// record is what the mirror says of itself.
type record struct {
	Table    string `json:"table"`    // for people
	ID       string `json:"id"`       // as in orderly.tables
	Database string `json:"database"` // a digest of the server and name of the one that owns it
	Settings string `json:"settings"` // the owner's fingerprint
	Stamp    string `json:"stamp"`
}

// state is what the database says of the mirror.
type state struct {
	record              // as this database would write it, if it were the owner
	Previous     string // the stamp before
	IsOurStamp   bool   // this database noted the stamp, and did not come by it in a copy
	WroteHere    bool   // it has published to this location
	IsOutOfStamp bool   // the table has changed since the stamp was made
}

// standing is how the two compare.
type standing uint8

const (
	current  standing = iota
	diverged          // it is the table's, but any object may differ from what orderly.published_days says
	foreign           // it may have the last copy of another table's rows
	shared            // the database of which this is a copy is writing to it, or may be
)

func standingOf(ours state, theirs *record, hasDays bool) standing {
	switch {
	case theirs == nil && hasDays && !ours.WroteHere:
		return foreign
	case theirs == nil && ours.WroteHere && ours.Stamp == "": // an earlier format kept no record
		return current
	case theirs == nil:
		return diverged
	case theirs.ID != ours.ID:
		return foreign
	}
	isCopy := theirs.Database != ours.Database
	isOurStamp := ours.WroteHere && (theirs.Stamp == ours.Stamp || theirs.Stamp == ours.Previous)
	hasBeenOvertaken := !isOurStamp && ours.IsOurStamp
	switch {
	case isCopy && (hasBeenOvertaken || theirs.Settings != ours.Settings):
		return shared
	case isOurStamp:
		return current
	}
	return diverged
}

// look returns nil for a mirror without a record.
func (m *Mirror) look(ctx context.Context, tx pgx.Tx) (ours state, theirs *record, s standing, err error) {
	if ours, err = m.readState(ctx, tx); err != nil {
		return ours, nil, s, err
	}
	var content bytes.Buffer
	found, err := m.outbox.Get(ctx, recordPath, &content)
	if err != nil {
		return ours, nil, s, err
	}
	if found && json.Unmarshal(content.Bytes(), &theirs) != nil {
		theirs = &record{}
	}
	var days []calendar.Day
	if theirs == nil {
		days, err = m.listDays(ctx)
	}
	return ours, theirs, standingOf(ours, theirs, len(days) > 0), err
}

// thisDatabase is the same after a restore in place, and on a standby.
const thisDatabase = `left(encode(sha256(convert_to((select system_identifier from pg_control_system()) || ' ' || current_database(), 'UTF8')), 'hex'), 16)`

func (m *Mirror) readState(ctx context.Context, tx pgx.Tx) (s state, err error) {
	s.Table = m.name
	err = tx.QueryRow(ctx, `
		select t.id::text, here, fingerprint, coalesce(stamp, ''), coalesce(previous, ''),
		       coalesce(database = here, false), coalesce(location in ($2, ''), false), t.change_seq is distinct from m.change_seq
		from orderly.tables t join orderly.settings using (table_name) left join orderly.mirrors m using (table_name),
		     (select `+thisDatabase+`) this (here)
		where table_name = $1`, m.name, m.table.Publish).
		Scan(&s.ID, &s.Database, &s.Settings, &s.Stamp, &s.Previous, &s.IsOurStamp, &s.WroteHere, &s.IsOutOfStamp)
	return s, err
}

func (m *Mirror) refusal(s standing) error {
	whose := "was written by another table or database"
	if s == shared {
		whose = "belongs to the database of which this one is a copy"
	}
	return config.Errorf("%s %s, and was left as it is: give `publish` another location or, if this table has taken that one's place, run `%s`",
		m.table.Publish, whose, hold.Command("sync --accept-mirror", m.table.Argument()))
}

// Claim readies the mirror for Publish, and fails if it is another's. With accept it takes that over,
// and keeps the days of which it may have the last copy. It warns if this database is a copy.
func (m *Mirror) Claim(ctx context.Context, accept bool) (warnings []string, err error) {
	var next record
	var isUpToDate bool
	err = m.locked(ctx, func(lock pgx.Tx) error {
		ours, theirs, s, err := m.look(ctx, lock)
		if err != nil {
			return err
		}
		if s >= foreign && !accept {
			return m.refusal(s)
		}
		if s != current {
			if err := m.startOver(ctx, lock, s); err != nil {
				return err
			}
		}
		if next = ours.record; theirs != nil && theirs.Database != ours.Database && !accept {
			next.Database = theirs.Database
			warnings = []string{fmt.Sprintf("this database is a copy of the one that owns the mirror: take `publish` out of its settings or, if it has taken that one's place, run `%s`",
				hold.Command("sync --accept-mirror", m.table.Argument()))}
		}
		isUpToDate = theirs != nil && next == *theirs && !ours.IsOutOfStamp && s == current
		if isUpToDate && ours.IsOurStamp {
			return nil
		}
		if !isUpToDate {
			next.Stamp = rand.Text()
		}
		return m.noteStamp(ctx, lock, next.Stamp, theirs)
	})
	if err != nil || isUpToDate {
		return warnings, err
	}
	// The database has the stamp first, so that a crash just here is not taken for a restore.
	return warnings, m.locked(ctx, func(lock pgx.Tx) error { return m.writeRecord(ctx, lock, next) })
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

// writeRecord takes the stamp that the database has by now, which may be another worker's.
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

// startOver has every day written again or deleted, but for those of another's mirror that have rows which the table lacks.
func (m *Mirror) startOver(ctx context.Context, lock pgx.Tx, s standing) error {
	days, err := m.listDays(ctx)
	if err != nil {
		return err
	}
	for i := 0; i < len(days) && s == foreign; i++ {
		difference, err := m.compare(ctx, days[i])
		if err == nil && difference.Extra > 0 {
			_, err = lock.Exec(ctx, `insert into orderly.kept_days values ($1, $2, '', '') on conflict do nothing`, m.name, days[i])
		}
		if err != nil {
			return err
		}
	}
	if _, err := lock.Exec(ctx, `delete from orderly.published_days where table_name = $1`, m.name); err != nil {
		return err
	}
	return m.MakeDue(ctx, lock, days)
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
