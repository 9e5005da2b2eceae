package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

func summaryNames(cfg *config.Table) []string {
	names := []string{}
	for _, s := range cfg.Summaries {
		names = append(names, s.Name.Quoted())
	}
	return names
}

// Summaries builds each summary that is new or changed, or all of them. One
// that is no longer configured stays as it is, and is no longer kept up.
func Summaries(ctx context.Context, t table.Table, all bool) (warnings []string, err error) {
	if err := t.Exec(ctx, "use time zone", t.Config.Timezone.String()); err != nil {
		return nil, err
	}
	for _, s := range t.Config.Summaries {
		lost, err := defineSummary(ctx, t, s, all)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, lost...)
	}
	retired, err := table.Column[string](ctx, t, "retire summaries", t.Name, summaryNames(t.Config))
	for _, name := range retired {
		warnings = append(warnings, fmt.Sprintf("summary %s is no longer configured: its table stays, and is no longer kept up", name))
	}
	return warnings, err
}

func defineSummary(ctx context.Context, t table.Table, s config.Summary, force bool) (warnings []string, err error) {
	query := summary.For(t, s, s.Name, "").SQL("summary of no rows") // includes the columns' types too
	var ours, current bool
	err = t.Row(ctx, "find summary", t.Name, s.Name.String(), s.Name.Quoted(), query).Scan(&ours, &current)
	exists := !errors.Is(err, pgx.ErrNoRows)
	switch {
	case exists && err != nil:
		return nil, err
	case exists && !ours:
		return nil, notOurs(s.At, s.Name)
	case current && !force:
		return nil, nil
	}

	if exists {
		warnings, err = replaceSummary(ctx, t, s)
	} else {
		err = addSummary(ctx, t, s)
	}
	if err != nil {
		return nil, err
	}
	return warnings, t.Exec(ctx, "record summary", t.Name, s.Name.String(), s.Name.Quoted(), query)
}

func addSummary(ctx context.Context, t table.Table, s config.Summary) error {
	if err := createSchema(ctx, t, s.Name.Schema); err != nil {
		return err
	}
	for _, statement := range []string{"create summary", "index summary"} {
		if err := summary.For(t, s, s.Name, "").Exec(ctx, statement); err != nil {
			return fmt.Errorf("create summary %s: %w", s.Name, err)
		}
	}
	if err := access.Derived(ctx, t, s.Name.Quoted()); err != nil {
		return err
	}
	return summary.Fill(ctx, t, s, s.Name, nil)
}

func replaceSummary(ctx context.Context, t table.Table, s config.Summary) (warnings []string, err error) {
	into := table.Unique(s.Name, "new")
	if err := summary.For(t, s, into, "").Exec(ctx, "create summary"); err != nil { // the old index is carried over
		return nil, fmt.Errorf("create summary %s: %w", s.Name, err)
	}
	next, err := beginReplacement(ctx, t, s.Name, into, table.Layout{})
	if err != nil {
		return nil, err
	}
	if next.wasPublished {
		if err := t.On(into.Quoted()).Exec(ctx, "stop logging"); err != nil {
			return nil, err
		}
	}
	if err := summary.Fill(ctx, t, s, into, nil); err != nil {
		return nil, err
	}
	if err := keepRetired(ctx, t, s, into); err != nil {
		return nil, err
	}
	return next.finish(ctx, func() error { return nil })
}

// keepRetired copies the rows of retired days, which cannot be reckoned again, into a summary's replacement.
func keepRetired(ctx context.Context, t table.Table, s config.Summary, into config.Name) error {
	var hasAny bool
	if err := t.On(s.Name.Quoted()).Row(ctx, "has retired rows", t.Name).Scan(&hasAny); err != nil || !hasAny {
		return err
	}
	had, err := table.Column[string](ctx, t, "columns", s.Name.Quoted())
	if err != nil {
		return err
	}
	has, err := table.Column[string](ctx, t, "columns", into.Quoted())
	if err != nil {
		return err
	}
	var common []string
	for _, name := range had {
		if slices.Contains(has, name) {
			common = append(common, table.Quote(name))
		}
	}
	const ofRetired = "summary %s has rows of retired days, which cannot be reckoned again"
	if mayBeRenamed := len(common) < len(had) && len(common) < len(has); mayBeRenamed {
		return s.At.Errorf(ofRetired+", and would both lose and gain a column: if one has a new name, rename it in the database first; if not, make one change at a time", s.Name)
	}
	parts := table.Parts{Rows: s.Name.Quoted(), Name: into.Quoted(), Select: strings.Join(common, ", ")}
	err = t.With(parts).Exec(ctx, "keep retired summary", t.Name)
	if pg.Code(err) == pgerrcode.DatatypeMismatch || pg.BadData(err) {
		return s.At.Errorf(ofRetired+" and do not fit its new types (%s): change those in the database first", s.Name, pg.Message(err))
	}
	return err
}
