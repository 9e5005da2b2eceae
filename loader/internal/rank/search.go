package rank

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// search fills the temp table of candidates with the rows, staged or stored, that may win or lose
// a key that has to be ranked. Those are the keys of the affected rows, and the staged keys
// that a stored row has too.
type search struct {
	*offer.Offers
	affected affected
	table    table.Table

	anyOutOfRange bool // some key is outside its month's key range
	anySuperseded bool // some superseded row has to be looked at
	anyDropped    bool // some superseded row that bears on a winner is dropped

	keys       int64 // at least how many are to be ranked
	anyVisible bool  // some candidate is in the table
}

// findCandidates fills the temp table of candidates. It returns about how many keys they have, and zero only if
// there are none.
func findCandidates(ctx context.Context, offers *offer.Offers) (keys int64, err error) {
	s := &search{Offers: offers, affected: findAffected(offers), table: offers.Staged.Table}
	if err := s.table.Row(ctx, "what is listed").Scan(&s.anyOutOfRange, &s.anySuperseded, &s.anyDropped); err != nil {
		return 0, err
	}
	s.anySuperseded = s.anySuperseded || s.Witness.SeeksReplaced
	steps := []func(context.Context) error{s.listStagedKeys, s.listStoredKeys, s.findVisible, s.listHiddenKeys, s.findSuperseded, s.findStaged}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return 0, err
		}
	}
	return s.keys, nil
}

// listKeys runs a statement that adds to the keys to rank.
func (s *search) listKeys(ctx context.Context, t table.Table, statement string, args ...any) error {
	keys, err := t.Count(ctx, statement, args...)
	s.keys += keys
	return err
}

// shouldScan reports whether to read relations whole, in place of looking up so many keys
// by index. Reading one page into a hash join costs about as much as two lookups.
func (s *search) shouldScan(ctx context.Context, keys int64, relations ...string) (bool, error) {
	if keys < int64(len(relations)) {
		return false, nil
	}
	var pages int64
	err := s.table.Row(ctx, "size", relations).Scan(&pages)
	return 2*pages < keys, err
}

// lookUp readies a statement that looks for so many keys in a relation.
func (s *search) lookUp(ctx context.Context, relation string, keys int64, parts table.Parts) (t table.Table, err error) {
	parts.Scan, err = s.shouldScan(ctx, keys, relation)
	return s.table.With(parts), err
}

func (s *search) listStagedKeys(ctx context.Context) error {
	if s.affected.staged.Len() == 0 {
		return nil
	}
	relations := s.Staged.Relations()
	if !s.affected.inFresh {
		relations = []string{s.table.Stage}
	}
	for _, relation := range relations {
		if err := s.listKeys(ctx, s.Staged.On(relation), "keys of staged rows", s.affected.staged.Args()...); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) listStoredKeys(ctx context.Context) error {
	visible, superseded := s.affected.visible, s.affected.superseded
	mayHaveOthers := s.table.Many || s.anySuperseded // else a visible row is the only stored one with its key
	for start, days := range calendar.ByMonth(visible.Days()) {
		m := s.Staged.Months[start]
		if m != nil && mayHaveOthers {
			if err := s.listKeys(ctx, s.table.On(m.Rows(s.table)), "keys of visible rows", visible.Args(days)...); err != nil {
				return err
			}
		}
	}
	if superseded.Len() == 0 {
		return nil
	}
	supersededRows := s.table.With(table.Parts{HasDropped: true})
	return s.listKeys(ctx, supersededRows, "keys of superseded rows", superseded.Args(superseded.Days(), !s.Witness.SeeksReplaced)...)
}

// findVisible looks in the table for the listed keys, and for the staged ones if it may have any.
func (s *search) findVisible(ctx context.Context) error {
	wanted := s.keys
	var staged []string
	if mayBeThere := s.stagedKeysInRange(); mayBeThere > 0 {
		wanted += mayBeThere
		staged = s.Staged.Relations()
	}
	if wanted == 0 || len(s.Staged.Months) == 0 {
		return nil
	}
	var months []string
	for _, m := range s.Staged.Months {
		months = append(months, m.Relation)
	}
	scan, err := s.shouldScan(ctx, wanted, months...)
	switch {
	case err != nil:
		return err
	case scan:
		whole := s.table.With(table.Parts{Relations: staged, Unless: s.ObsoleteVisible.Len() > 0})
		return s.listVisible(ctx, whole, "candidates in the table", s.table.Name)
	}
	return s.probeMonths(ctx, staged, wanted)
}

// probeMonths looks for each wanted key in only those months that may have it.
func (s *search) probeMonths(ctx context.Context, staged []string, wanted int64) error {
	probes, err := s.planProbes(ctx, staged, wanted)
	if err != nil {
		return err
	}
	for _, keys := range probes {
		m := s.Staged.Months[keys.Day]
		if m == nil {
			continue // the user has detached it
		}
		month, err := s.lookUp(ctx, m.Relation, keys.Rows, table.Parts{Rows: m.Rows(s.table)})
		if err != nil {
			return err
		}
		if err := s.listVisible(ctx, month, "candidates in a month", m.Start); err != nil {
			return err
		}
	}
	return nil
}

// listVisible runs a statement that finds candidates in the table. It passes over the rows that are about to be
// written again, since their staged copies compete for them. where is the statement's $9.
func (s *search) listVisible(ctx context.Context, t table.Table, statement string, where any) error {
	found, err := t.Count(ctx, statement, s.ObsoleteVisible.Args(s.ObsoleteVisible.Days(), where)...)
	s.anyVisible = s.anyVisible || found > 0
	return err
}

// stagedKeysInRange returns at most how many of the staged keys the table has.
func (s *search) stagedKeysInRange() (keys int64) {
	if s.anyOutOfRange {
		return s.Written.Len()
	}
	all := partition.NoKeys
	for _, m := range s.Staged.Months {
		all = all.Union(m.Keys())
	}
	for _, file := range s.Staged.Files {
		for _, day := range file.Days {
			if day.Keys.Overlaps(all) {
				keys += day.Sent
			}
		}
	}
	return min(keys, s.Written.Len())
}

// planProbes pairs each wanted key with the months that may have it, and counts them by month.
func (s *search) planProbes(ctx context.Context, staged []string, wanted int64) ([]table.DayCount, error) {
	fresh := slices.DeleteFunc(slices.Clone(staged), func(relation string) bool { return relation == s.table.Stage })
	if s.keys > 0 || len(fresh) > 0 {
		if err := s.addOrdinals(ctx, fresh); err != nil {
			return nil, err
		}
	}
	listed, err := s.lookUp(ctx, s.table.OutOfRange, wanted, table.Parts{})
	if err != nil {
		return nil, err
	}
	b := s.Staged.Months.Buckets()
	return table.Structs[table.DayCount](ctx, listed, "plan probes", len(staged) > 0, b.Ends, b.Numbers, b.Months, b.Highs, s.anyOutOfRange)
}

// addOrdinals lists the keys once more, and those of some fresh months too, this time with their ordinals.
// Only the worker can work out an ordinal, and it has sent them only for the rows in the stage.
func (s *search) addOrdinals(ctx context.Context, fresh []string) error {
	keys := table.NewKeyReader(s.table.Config).Alone()
	sink := s.table.On(s.table.Keys).Sink("copy whole rows")
	add := func(f table.Fields) {
		row, _ := keys.Append(sink.Row(len(keys)+1), f)
		sink.Tuples = row.Int8(keys.Ordinal(f))
	}
	flush := func(bool) error { return sink.Flush(ctx) }
	return s.table.With(table.Parts{Relations: fresh}).Stream(ctx, "keys without ordinals", add, flush)
}

// listHiddenKeys lists the staged keys that a dropped row may have taken or,
// where replaced rows still count, that any superseded row has.
func (s *search) listHiddenKeys(ctx context.Context) error {
	mayBeHidden := s.anyDropped || s.table.ByDay && s.anySuperseded
	if !mayBeHidden || s.Written.Len() == 0 {
		return nil
	}
	superseded, err := s.lookUp(ctx, s.table.Superseded, s.Written.Len(), table.Parts{Relations: s.Staged.Relations()})
	if err != nil {
		return err
	}
	return s.listKeys(ctx, superseded, "keys with hidden rows")
}

// findSuperseded finds the superseded rows of the keys listed so far. Those of a key that is
// merely staged still lose to the rows in the table, as nothing has affected either.
func (s *search) findSuperseded(ctx context.Context) error {
	if s.keys == 0 || !s.anySuperseded {
		return nil
	}
	superseded, err := s.lookUp(ctx, s.table.Superseded, s.keys, table.Parts{WithReplaced: s.Witness.SeeksReplaced})
	if err != nil {
		return err
	}
	return superseded.Exec(ctx, "superseded candidates")
}

// findStaged finds the staged rows of the keys that are listed or have a candidate.
func (s *search) findStaged(ctx context.Context) error {
	if s.anyVisible {
		if err := s.listKeys(ctx, s.table, "keys of candidates"); err != nil {
			return err
		}
	}
	if s.keys == 0 {
		return nil
	}
	stage := s.table.With(table.Parts{Rows: s.table.Stage, HasDropped: true, Scan: true})
	if err := stage.Exec(ctx, "staged candidates", table.NoDay); err != nil {
		return err
	}
	for start, m := range calendar.InOrder(s.Staged.Fresh.Months) {
		scan, err := s.shouldScan(ctx, s.keys, m.Relation)
		if err != nil {
			return err
		}
		if err := s.table.With(table.Parts{Rows: m.Relation, Scan: scan || !m.Indexed}).Exec(ctx, "staged candidates", start); err != nil {
			return err
		}
	}
	return nil
}
