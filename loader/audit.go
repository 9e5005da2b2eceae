package loader

import (
	"context"
	"fmt"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
)

// Difference is a day on which a table is not what the files say.
type Difference struct {
	Table          string // the table, one of its summaries, or orderly.days
	Day            calendar.Day
	Missing, Extra int64   // rows
	Files          []int64 // the ids in the rows that differ
}

// Audit compares the whole table, and its summaries, with the staged files. The
// stored rows of the files in standIns take the place of those files. byPath
// holds the ids of all the files, in the order of their paths.
//
// It shares nothing with Promote, which it is there to check: it ranks all rows
// at once, and compares them as text.
func (s *Stage) Audit(ctx context.Context, byPath, standIns []int64) ([]Difference, error) {
	err := s.exec(ctx, hashJoins+`
		set local extra_float_digits = 3;
		create temp table orderly_expected on commit drop as select {declared} from {stage} with no data`)
	if err != nil {
		return nil, err
	}
	if _, err := s.tx.Exec(ctx, s.table.sql(`insert into orderly_expected `+s.expectedRows()), byPath, standIns); err != nil {
		return nil, fmt.Errorf("reckon the table: %w", err)
	}
	if err := s.exec(ctx, `create index on orderly_expected ({day}); analyze orderly_expected`); err != nil {
		return nil, err
	}

	differences, err := s.compare(ctx, s.table.name,
		s.table.sql(`select {day}, row({declared})::text, _file_id from orderly_expected`),
		s.table.sql(`select {day}, row({declared})::text, _file_id from {table}`))
	if err != nil {
		return nil, err
	}
	counts, err := pg.Structs[Difference](ctx, s.tx, s.table.sql(`
		select 'orderly.days', day, greatest(sum(rows), 0)::bigint, greatest(-sum(rows), 0)::bigint, null::bigint[]
		from (select _day, count(*) from orderly_expected group by 1
		      union all select day, -rows from orderly.days where table_name = $1) counts (day, rows)
		where day <> all ($2) group by day having sum(rows) <> 0 order by day`), s.table.name, daysOf(differences))
	if err != nil {
		return nil, err
	}
	summaries, err := s.auditSummaries(ctx)
	return append(append(differences, counts...), summaries...), err
}

func (s *Stage) expectedRows() string {
	t := s.table
	rows := `
		select {declared}, false as _dropped from {stage}
		union all select {declared}, false from {table} where _file_id = any ($2)`
	wins := "true"
	if t.keyed() {
		rows += `
			union all select {declared}, true from {flags} where _fate = 'dropped'
			union all select {declared}, _dropped from {aside} where _file_id = any ($2)`
		// The union with the rows aside makes text compare as bytes.
		const ranking = `over (partition by {key} order by {version} desc nulls last, _path desc, _line desc)`
		wins = `row_number() ` + ranking + ` = 1`
		if t.cfg.ManyRowsPerKey {
			wins = `first_value(_file_id) ` + ranking + ` = _file_id`
		}
	}
	return `
		select {declared} from (
			select *, ` + wins + ` as _wins
			from (` + rows + `) candidates join unnest($1::bigint[]) with ordinality paths (_file_id, _path) using (_file_id)
		) ranked where _wins and not _dropped`
}

func (s *Stage) auditSummaries(ctx context.Context) (differences []Difference, err error) {
	t := s.table
	days, err := pg.Column[calendar.Day](ctx, s.tx, `select distinct _day from orderly_expected`)
	if err != nil {
		return nil, err
	}
	for _, summary := range t.cfg.Summaries {
		name := summary.Name.Quoted()
		found, err := s.compare(ctx, summary.Name.String(),
			`select _of_day, _row::text, null::bigint from (`+t.summaryByDay(summary, name, "orderly_expected")+`) reckoned`,
			`select day::date, row(s.*)::text, null::bigint from `+name+` s`, days)
		if err != nil {
			return nil, err
		}
		differences = append(differences, found...)
	}
	return differences, nil
}

// compare takes two queries for a day, a row as text, and a file id.
func (s *Stage) compare(ctx context.Context, table, expected, actual string, args ...any) ([]Difference, error) {
	differences, err := pg.Structs[Difference](ctx, s.tx, `
		select `+literal(table)+`, day, sum(greatest(surplus, 0))::bigint, sum(greatest(-surplus, 0))::bigint, array_remove(array_agg(distinct file), null)
		from (
			select day, file, sum(side) as surplus
			from (select *, 1 from (`+expected+`) expected union all select *, -1 from (`+actual+`) actual) sides (day, content, file, side)
			group by day, content collate "C", file having sum(side) <> 0
		) unmatched group by day order by day`, args...)
	if err != nil {
		return nil, fmt.Errorf("compare %s: %w", table, err)
	}
	return differences, nil
}

func daysOf(differences []Difference) []calendar.Day {
	days := []calendar.Day{}
	for _, d := range differences {
		days = append(days, d.Day)
	}
	return days
}
