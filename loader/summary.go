package loader

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

func (t *Table) summaryNames() []string {
	names := []string{}
	for _, summary := range t.cfg.Summaries {
		names = append(names, summary.Name.Quoted())
	}
	return names
}

// summaryOf returns the summary's query, reading rows where it names the table.
func (t *Table) summaryOf(summary config.Summary, rows string) string {
	// A WITH query stands in only for an unqualified name.
	name := t.cfg.Name
	qualified := regexp.MustCompile(fmt.Sprintf(`(?i)("%[1]s"|\b%[1]s)\.("%[2]s"|%[2]s\b)`, regexp.QuoteMeta(name.Schema), regexp.QuoteMeta(name.Table)))
	query := qualified.ReplaceAllString(strings.TrimRight(summary.SQL, "; \t\r\n"), "$2")
	return t.sql("with {alias} as not materialized ({rows}) select * from ({query}\n) summary", "{rows}", rows, "{query}", query)
}

// summaryByDay returns a query for the summary of each day in $1, from the rows
// in source. Each day is reckoned alone, so the result cannot depend on which
// days happen to be rewritten together. The columns are _of_day and _row.
func (t *Table) summaryByDay(summary config.Summary, rowType, source string) string {
	rows := t.sql(`select {declared} from {source} where {day} = _of_day`, "{source}", source)
	return fmt.Sprintf(`select _of_day, row(s.*)::%s as _row from unnest($1::date[]) _of_day, lateral (%s) s`, rowType, t.summaryOf(summary, rows))
}

// rewriteSummaries deletes the days from every summary and inserts them again.
func (t *Table) rewriteSummaries(ctx context.Context, tx pgx.Tx, days []calendar.Day) error {
	if t.hidden() || len(days) == 0 {
		return nil
	}
	for _, summary := range t.cfg.Summaries {
		if _, err := tx.Exec(ctx, `delete from `+summary.Name.Quoted()+` where day = any ($1::date[])`, days); err != nil {
			return fmt.Errorf("summary %s: %w", summary.Name, err)
		}
		if err := t.fillSummary(ctx, tx, summary, summary.Name, days); err != nil {
			return err
		}
	}
	return nil
}

// fillSummary inserts the summary of the days, or of all if days is nil.
func (t *Table) fillSummary(ctx context.Context, tx pgx.Tx, summary config.Summary, into config.Name, days []calendar.Day) error {
	days, err := pg.Column[calendar.Day](ctx, tx, `
		select day from orderly.days where table_name = $1 and rows > 0 and ($2::date[] is null or day = any ($2))`, t.name, days)
	if err != nil {
		return err
	}
	months, err := t.months(ctx, tx)
	if err != nil {
		return err
	}
	for start, days := range byMonth(days) {
		if months[start] == nil {
			continue // the user has detached it
		}
		var astray bool
		err := tx.QueryRow(ctx, t.sql(`
			with reckoned as materialized ({query}),
			written as (insert into {summary} select (_row).* from reckoned)
			select exists (select from reckoned where (_row).day is distinct from _of_day)`,
			"{query}", t.summaryByDay(summary, into.Quoted(), months[start].Relation), "{summary}", into.Quoted()), days).Scan(&astray)
		if err != nil {
			return fmt.Errorf("summary %s: %w", summary.Name, err)
		}
		if astray {
			return summary.At.Errorf("summary %s returns a day other than that of the rows it read: use `_day as day`", summary.Name)
		}
	}
	return nil
}

// defineSummaries builds each summary that is new or changed, or all of them.
// One that is no longer configured stays as it is, and is no longer kept up.
func (t *Table) defineSummaries(ctx context.Context, tx pgx.Tx, all bool) (warnings []string, err error) {
	if t.rehearsal {
		return nil, nil
	}
	if err := t.inZone(ctx, tx); err != nil {
		return nil, err
	}
	for _, summary := range t.cfg.Summaries {
		lost, err := t.defineSummary(ctx, tx, summary, all)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, lost...)
	}
	retired, err := pg.Column[string](ctx, tx, `
		update orderly.summaries set definition = null
		where table_name = $1 and definition is not null
		  and relation <> all (array(select to_regclass(unnest($2::text[]))))
		returning summary_name`, t.name, t.summaryNames())
	for _, name := range retired {
		warnings = append(warnings, fmt.Sprintf("summary %s is no longer configured: its table stays, and is no longer kept up", name))
	}
	return warnings, err
}

func (t *Table) defineSummary(ctx context.Context, tx pgx.Tx, summary config.Summary, force bool) (warnings []string, err error) {
	query := t.summaryOf(summary, t.noRows()) // holds the columns' types too
	var ours, current bool
	err = tx.QueryRow(ctx, `
		select relation is not null, coalesce(definition = $4, false) from to_regclass($3) found
		left join orderly.summaries on summary_name = $2 and table_name = $1 and relation = found
		where found is not null`, t.name, summary.Name.String(), summary.Name.Quoted(), query).Scan(&ours, &current)
	exists := !errors.Is(err, pgx.ErrNoRows)
	switch {
	case exists && err != nil:
		return nil, err
	case exists && !ours:
		return nil, notOurs(summary.At, summary.Name)
	case current && !force:
		return nil, nil
	}

	into, index := summary.Name, `create index on {summary} (day)`
	if exists {
		into, index = unique(summary.Name, "new"), "" // the old index is carried over
	}
	if err := createSchema(ctx, tx, into.Schema); err != nil {
		return nil, err
	}
	if err := t.exec(ctx, tx, `create table {summary} as {query} with no data;`+index, "{summary}", into.Quoted(), "{query}", query); err != nil {
		return nil, fmt.Errorf("create summary %s: %w", summary.Name, err)
	}
	if err := t.fillSummary(ctx, tx, summary, into, nil); err != nil {
		return nil, err
	}
	if exists {
		if warnings, err = replace(ctx, tx, summary.Name, into); err != nil {
			return nil, err
		}
	}
	_, err = tx.Exec(ctx, `
		insert into orderly.summaries (summary_name, table_name, relation, definition) values ($2, $1, $3::text::regclass, $4)
		on conflict (summary_name) do update set table_name = $1, relation = excluded.relation, definition = $4`,
		t.name, summary.Name.String(), summary.Name.Quoted(), query)
	return warnings, err
}
