package carry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/table"
)

// Warnings say in what the carried rows of the files may differ from rows that are read again.
func (s *Spool) Warnings(files []int64) (warnings []string) {
	now := s.Table
	about := func(names []string, format string) {
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	var removed, retyped []string
	for _, c := range s.was.Columns {
		switch i := now.Index(c.Name); {
		case i < 0:
			removed = append(removed, c.Name)
		case slices.Contains(now.Key, c.Name) && c.Type != now.Columns[i].Type:
			retyped = append(retyped, fmt.Sprintf("%s from %s to %s", c.Name, c.Type, now.Columns[i].Type))
		}
	}
	about(retyped, "the key's type changed (%s), and carried rows are not read again: a key that was stored otherwise than its file spelled it, such as 007 as 7, no longer matches that order in other files")
	if was := s.was.Timezone.String(); was != now.Timezone.String() {
		warnings = append(warnings, fmt.Sprintf("timezone changed from %s to %s, and carried rows are not read again: their times stay as they were read in %[1]s", was, now.Timezone))
	}
	about(removed, "carried rows have given up their values of %s for good")
	about(s.Null, "carried rows have null in %s, for which nothing was stored")
	about(s.KeptValues, "carried rows keep their stored values of %s, whose inputs were not stored")
	about(s.KeptRules, "carried rows keep their verdicts in place of %s, whose inputs were not stored")
	hasErased := func(id int64) bool { return s.Files[id].Erased > 0 }
	if len(now.Key) > 0 && !s.ErasedCompete && slices.ContainsFunc(files, hasErased) {
		warnings = append(warnings, "carried rows that were erased lack the new key or version, so other versions of their orders may show again")
	}
	return warnings
}

// Altered is a carried row that had been through the table's triggers, and that they changed again.
type Altered struct {
	File, Line int64
	Column     string
}

// FindAltered looks at the new table once the files are carried, and returns nil if no trigger has changed a row again.
func (s *Spool) FindAltered(ctx context.Context, t table.Table, files []int64) (*Altered, error) {
	firstAltered := s.firstAlteredColumn()
	if firstAltered == "" {
		return nil, nil
	}
	if err := s.listLines(ctx, t, files); err != nil {
		return nil, err
	}
	var found Altered
	err := t.With(table.Parts{Query: firstAltered}).Row(ctx, "row that a trigger changed again").Scan(&found.File, &found.Line, &found.Column)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return &found, err
}

// firstAlteredColumn returns the SQL that names the first column in which a row of the table differs from
// the spool. It compares only the columns whose values a cast leaves equal, and returns "" if there are none.
func (s *Spool) firstAlteredColumn() string {
	isExact := func(c config.Column) bool {
		return slices.Contains([]config.Kind{config.Integer, config.Bigint, config.Numeric}, c.Type.Kind)
	}
	var cases string
	for i, was := range s.Columns {
		at := s.Table.Index(was.Name)
		if at < 0 || !s.Takes(was.Name) {
			continue
		}
		now := s.Table.Columns[at]
		staysEqual := now.Type == was.Type || isExact(was) && isExact(now)
		if !staysEqual {
			continue
		}
		differs := "is distinct from"
		hasNulls := func(source *config.Table) bool { return len(source.NullsOf(&source.Columns[at])) > 0 }
		if now.Type.Kind == config.Text && s.Table.AnySource(hasNulls) { // the settings, not a trigger, may have made it null
			differs = "<>"
		}
		spooled := nameOf(i) + "::" + was.Type.SQL() + "::" + now.Type.SQL()
		cases += fmt.Sprintf(" when %s %s %s then %s", table.Quote(now.Name), differs, spooled, table.Literal(now.Name))
	}
	if cases == "" {
		return ""
	}
	return "case" + cases + " end"
}

// listLines fills a temp table that says which line of the files has which row of the spool.
func (s *Spool) listLines(ctx context.Context, t table.Table, files []int64) error {
	if err := t.Exec(ctx, "create carried lines"); err != nil {
		return err
	}
	sink := t.On("orderly_carried").Sink("copy whole rows")
	for _, id := range files {
		for _, m := range s.membersOf(id) {
			sink.Tuples = sink.Row(4).Int8(id).Int8(int64(m.line)).Day(m.day).Int4(m.number)
			if err := sink.Spill(ctx); err != nil {
				return err
			}
		}
	}
	return sink.Flush(ctx)
}
