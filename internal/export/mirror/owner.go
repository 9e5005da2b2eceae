package mirror

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
)

// The mirror has a record that says whose it is. The record has a stamp: a random
// text that is replaced whenever the table has changed. The database has the same
// stamp, unless it was restored from a backup or another has written since.
//
// A restored database and a copy for staging look alike. So a copy may write only
// while it has the settings of the original, and only until the original shows,
// by writing a stamp of its own, that it is still in use.

const recordPath = "_orderly.json"

// record is what the mirror says of itself.
type record struct {
	Table    string `json:"table"`    // for people
	ID       string `json:"id"`       // as in orderly.tables
	Database string `json:"database"` // a digest of the server and name of the database that owns it
	Settings string `json:"settings"` // the owner's fingerprint
	Stamp    string `json:"stamp"`
}

// state is what the database says of the mirror.
type state struct {
	record                // as this database would write it, if it were the owner
	previousStamp  string // what the mirror had when the stamp was made, and still has after a crash
	madeStampHere  bool   // this database made the stamp, and did not come by it in a copy
	publishedHere  bool   // it has published to this location
	hasNewerChange bool   // the table has changed since the stamp was made
}

// standing is how the mirror's record compares with the database's state.
type standing uint8

const (
	current  standing = iota // the mirror is as this database left it
	diverged                 // it is the table's, but any object may differ from what orderly.published_days says
	foreign                  // it may have the last copy of another table's rows
	shared                   // the database of which this is a copy is writing to it, or may be
)

// isAnothers reports whether the mirror may be written only after `sync --accept-mirror`.
func (s standing) isAnothers() bool { return s == foreign || s == shared }

// standingOf compares the database's state with the mirror's record.
func standingOf(ours state, theirs record) standing {
	if theirs.ID != ours.ID {
		return foreign
	}
	isCopy := theirs.Database != ours.Database
	hasOurStamp := ours.publishedHere && (theirs.Stamp == ours.Stamp || theirs.Stamp == ours.previousStamp)
	hasBeenOvertaken := ours.madeStampHere && !hasOurStamp
	switch {
	case isCopy && (hasBeenOvertaken || theirs.Settings != ours.Settings):
		return shared
	case hasOurStamp:
		return current
	}
	return diverged
}

// standingWithoutRecord is standingOf for a mirror that has no record.
func standingWithoutRecord(ours state, hasDays bool) standing {
	switch {
	case hasDays && !ours.publishedHere:
		return foreign
	case ours.publishedHere && ours.Stamp == "": // an earlier format wrote no record
		return current
	}
	return diverged
}

// inspection is what the database and the mirror say of each other.
type inspection struct {
	ours     state
	theirs   *record // nil if the mirror has none
	standing standing
}

func (m *Mirror) inspect(ctx context.Context, tx pgx.Tx) (inspection, error) {
	ours, err := m.readState(ctx, tx)
	if err != nil {
		return inspection{}, err
	}
	theirs, err := m.readRecord(ctx)
	if err != nil {
		return inspection{}, err
	}
	if theirs != nil {
		return inspection{ours: ours, theirs: theirs, standing: standingOf(ours, *theirs)}, nil
	}
	days, err := m.listDays(ctx)
	return inspection{ours: ours, standing: standingWithoutRecord(ours, len(days) > 0)}, err
}

// readRecord returns nil if the mirror has no record. One that is not valid JSON
// counts as an empty record, which is that of no table here.
func (m *Mirror) readRecord(ctx context.Context) (theirs *record, err error) {
	var content bytes.Buffer
	found, err := m.outbox.Get(ctx, recordPath, &content)
	if err != nil {
		return nil, err
	}
	if found && json.Unmarshal(content.Bytes(), &theirs) != nil {
		theirs = &record{}
	}
	return theirs, nil
}

// thisDatabase is the SQL for a digest of the server and the database's name. It
// is the same after a restore in place, and on a standby.
const thisDatabase = `left(encode(sha256(convert_to((select system_identifier from pg_control_system()) || ' ' || current_database(), 'UTF8')), 'hex'), 16)`

func (m *Mirror) readState(ctx context.Context, tx pgx.Tx) (s state, err error) {
	s.Table = m.name
	err = tx.QueryRow(ctx, `
		select t.id::text, here, fingerprint, coalesce(stamp, ''), coalesce(previous, ''),
		       coalesce(database = here, false), coalesce(location in ($2, ''), false), t.change_seq is distinct from m.change_seq
		from orderly.tables t join orderly.settings using (table_name) left join orderly.mirrors m using (table_name),
		     (select `+thisDatabase+`) this (here)
		where table_name = $1`, m.name, m.table.Publish).
		Scan(&s.ID, &s.Database, &s.Settings, &s.Stamp, &s.previousStamp, &s.madeStampHere, &s.publishedHere, &s.hasNewerChange)
	return s, err
}

// refusal returns the error for a mirror that is another's.
func (m *Mirror) refusal(s standing) error {
	whose := "was written by another table or database"
	if s == shared {
		whose = "belongs to the database of which this one is a copy"
	}
	return config.Errorf("%s %s, and was left as it is: give `publish` another location or, if this table has taken that one's place, run `%s`",
		m.table.Publish, whose, m.acceptCommand())
}

func (m *Mirror) acceptCommand() string {
	return hold.Command("sync --accept-mirror", m.table.Argument())
}
