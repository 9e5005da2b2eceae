package loader

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
)

// Check runs the drop rules and checks on the staged rows, takes out those that
// may not load, and returns the tally of each file by id. A file for which a
// rule raises an error is discarded.
//
// One pass over the rows copies the few that any rule singles out to the flags
// table, where the unreadable ones already are. All the rest happens there.
func (s *Stage) Check(ctx context.Context) (map[int64]*decode.Tally, error) {
	tallies := make(map[int64]*decode.Tally, len(s.files))
	for id, file := range s.files {
		tally := &decode.Tally{Read: file.rows, Days: make(map[calendar.Day]int64, len(file.days))}
		for day, staged := range file.days {
			tally.Days[day] = staged.rows
		}
		tallies[id] = tally
	}
	for {
		err := pgx.BeginFunc(ctx, s.tx, func(tx pgx.Tx) error { return s.flag(ctx, tx) })
		if err == nil {
			break
		}
		if !pg.BadData(err) {
			return nil, fmt.Errorf("run the checks: %w", err)
		}
		id, raised, searchErr := s.findRaising(ctx)
		if searchErr != nil {
			return nil, searchErr
		} else if raised == nil {
			return nil, fmt.Errorf("run the checks: %s", pg.Message(err)) // no row is to blame
		}
		tallies[id].Raised = raised
		if err := s.Discard(ctx, []int64{id}); err != nil {
			return nil, err
		}
	}
	if flagged, err := s.count(ctx, tallies); err != nil || !flagged {
		return tallies, err
	}
	return tallies, s.takeOutFlagged(ctx, tallies)
}

// anyOf returns SQL that is true if test is true of any of the rules.
func anyOf(rules []config.Rule, test string) string {
	if len(rules) == 0 {
		return "false"
	}
	return "(" + join(rules, " or ", func(rule config.Rule) string { return condition(rule) + " " + test }) + ")"
}

// namesOf returns SQL for the names of the rules of which test is true.
func namesOf(rules []config.Rule, test string) string {
	return "array_remove(array[" + list(rules, func(rule config.Rule) string {
		return "case when " + condition(rule) + " " + test + " then " + literal(rule.Name) + " end"
	}) + "]::text[], null)"
}

func (s *Stage) flag(ctx context.Context, tx pgx.Tx) error {
	cfg := s.table.cfg
	if len(cfg.DropRows)+len(cfg.Checks) > 0 {
		for _, p := range s.staged() {
			ordinal := "null" // a fresh month has none
			if p == stagePart {
				ordinal = "_ordinal"
			}
			err := s.table.exec(ctx, tx, `
				insert into {flags} ({declared}, _ordinal, _part, _tid)
				select {declared}, `+ordinal+`, `+p.String()+`, ctid from {part} {alias}
				where case when {drops} then true else {fails} end`,
				"{part}", s.relation(p), "{drops}", anyOf(cfg.DropRows, "is true"), "{fails}", anyOf(cfg.Checks, "is false"))
			if err != nil {
				return err
			}
		}
	}
	// A drop rule may excuse a blank, but not a value that could not be read:
	// the rule would be judging a null that the file does not hold.
	fatal := slices.DeleteFunc(slices.Clone(cfg.Checks), func(rule config.Rule) bool { return rule.WarnOnly })
	return s.table.exec(ctx, tx, `
		update {flags} {alias} set (_dropped, _failed, _fate) = (
			select case when _excused then _drops end, _fails,
			       case when _excused then 'dropped' when _fault is not null or _fails && {errors} then 'bad' else 'loaded' end
			from (select case when _fault is distinct from 'ragged' then {drops} else '{}' end offset 0) d (_drops),
			lateral (select _drops <> '{}' and coalesce(_fault, 'blank') = 'blank') e (_excused),
			lateral (select case when _drops = '{}' and _fault is distinct from 'ragged' then {fails} else '{}' end offset 0) f (_fails))`,
		"{drops}", namesOf(cfg.DropRows, "is true"), "{fails}", namesOf(cfg.Checks, "is false"),
		"{errors}", "array["+list(fatal, func(rule config.Rule) string { return literal(rule.Name) })+"]::text[]")
}

// count adds the flags to the tallies, and reports whether any row must go.
func (s *Stage) count(ctx context.Context, tallies map[int64]*decode.Tally) (flagged bool, err error) {
	groups, err := pg.Structs[struct {
		File            int64
		Fate            string
		Dropped, Failed []string
		Day             *calendar.Day // of readable rows
		Rows            int64
	}](ctx, s.tx, s.table.sql(`
		select _file_id, _fate, _dropped, _failed, case when _fault is null then _day end, count(*) from {flags} group by 1, 2, 3, 4, 5`))
	for _, group := range groups {
		tally := tallies[group.File]
		if tally.Dropped == nil {
			tally.Dropped, tally.Failed = map[string]int64{}, map[string]int64{}
		}
		for _, name := range group.Dropped {
			tally.Dropped[name] += group.Rows
		}
		for _, name := range group.Failed {
			tally.Failed[name] += group.Rows
		}
		switch group.Fate {
		case "loaded":
			continue
		case "bad":
			tally.Bad += group.Rows
		case "dropped":
			tally.Left += group.Rows
		}
		if flagged = true; group.Day != nil {
			tally.Deduct(*group.Day, group.Rows)
		}
	}
	return flagged, err
}

func (s *Stage) takeOutFlagged(ctx context.Context, tallies map[int64]*decode.Tally) error {
	for _, p := range s.staged() {
		err := s.remove(ctx, p, `where ctid = any (array(select _tid from {flags} where _part = $1 and _fate <> 'loaded'))`, "", int32(p))
		if err != nil {
			return err
		}
	}
	if s.table.cfg.ManyRowsPerKey {
		return s.withholdOrders(ctx, tallies)
	}
	return nil
}

// withholdOrders takes out the rest of each order that has a bad row in the
// same file. Its dropped rows no longer compete either.
func (s *Stage) withholdOrders(ctx context.Context, tallies map[int64]*decode.Tally) error {
	const spoilt = `(_file_id, {key}) in (select _file_id, {key} from {flags} where _fate = 'bad')`
	if err := s.exec(ctx, hashJoins+`update {flags} set _fate = 'withheld' where _fate = 'dropped' and `+spoilt); err != nil {
		return err
	}
	for _, p := range s.staged() {
		err := s.remove(ctx, p, `where `+spoilt, `insert into {flags} (_file_id, _day, _fate) select _file_id, _day, 'sibling' from gone`)
		if err != nil {
			return err
		}
	}
	counts, err := pg.Structs[struct {
		File int64
		dayCount
	}](ctx, s.tx, s.table.sql(`select _file_id, _day, count(*) from {flags} where _fate = 'sibling' group by 1, 2`))
	if err != nil {
		return err
	}
	for _, count := range counts {
		tallies[count.File].Withheld += count.Rows
		tallies[count.File].Deduct(count.Day, count.Rows)
	}
	return s.exec(ctx, anyJoins)
}

// Letters returns the first bad rows of a file, at most limit of them.
func (s *Stage) Letters(ctx context.Context, file int64, limit int) ([]decode.Letter, error) {
	var letters []decode.Letter
	var letter decode.Letter
	var faults []fault
	var failed []string
	rows, _ := s.tx.Query(ctx, s.table.sql(`
		select _line, _record, _faults, _failed from {flags} where _file_id = $1 and _fate = 'bad' order by _line limit $2`), file, limit)
	_, err := pgx.ForEachRow(rows, []any{&letter.Line, &letter.Record, &faults, &failed}, func() error {
		letter.Reasons, letter.Details = nil, nil
		for _, f := range faults {
			if s.table.cfg.Index(f.Column) >= 0 { // else it is of the whole row
				f.Message = "column " + f.Column + ": " + f.Message
			}
			letter.Reasons, letter.Details = append(letter.Reasons, f.Column), append(letter.Details, f.Message)
		}
		for _, check := range s.table.cfg.Checks {
			if slices.Contains(failed, check.Name) {
				letter.Reasons, letter.Details = append(letter.Reasons, check.Name), append(letter.Details, "fails check "+check.Name+": "+check.SQL)
			}
		}
		letters = append(letters, letter)
		return nil
	})
	return letters, err
}
