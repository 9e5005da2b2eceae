// Package status judges how each table is doing (judge.go), for `orderly status`,
// the status page, the metrics and `notify`, and reads the details that the first
// two show. It writes nothing and needs no running worker.
package status

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/manifest/arrivals"
)

// Pending is a delivery that waits, or content that is held.
type Pending = arrivals.Pending

// Report is a table's health with the details. Its JSON is that of `orderly status --json`.
type Report struct {
	Health
	Figures
	LastDay  Arrivals `json:"last_24h"`
	RowsLate int64    `json:"rows_late"` // read by the runs of the last seven days
	Days     []Day    `json:"days"`      // those with rows, in order
	Problems
	Runs     []Run     `json:"runs"`      // the last few, the newest first
	LastLoad *Load     `json:"last_load"` // the last run that loaded a file
	Waiting  []Pending `json:"waiting"`
	Held     []Pending `json:"held"`
	Warnings []string  `json:"warnings"` // of content that went while it was held or rejected, and of unused files
	Unsent   int64     `json:"unsent"`   // messages of `notify`

	HasDay  bool    `json:"-"` // a table without a day has no Days and no Chart
	Chart   Chart   `json:"-"`
	Replica Replica `json:"-"`
}

// Judge returns the health of each table. It costs no more with more files.
func Judge(ctx context.Context, tx pgx.Tx, tables []*config.Table) ([]Health, error) {
	s, err := openSchema(ctx, tx)
	if err != nil {
		return nil, err
	}
	all, err := s.facts(ctx, tables)
	healths := make([]Health, len(all))
	for i, f := range all {
		healths[i] = judge(tables[i], f, Replica{})
	}
	return healths, err
}

// Watcher reads the same tables again and again. What costs more with more
// files, it reads only after a change. It is safe for concurrent use.
type Watcher struct {
	tables []*config.Table
	memos  []memos
}

type memos struct {
	figures  Memo[Figures]
	bySource Memo[map[string]Files]
	days     Memo[[]Day]
	problems Memo[Problems]
}

// NewWatcher returns a watcher of the tables. It reads nothing yet.
func NewWatcher(tables []*config.Table) *Watcher {
	return &Watcher{tables: tables, memos: make([]memos, len(tables))}
}

// Read returns a report on each table, which the caller must not change. replica
// is by table.
func (w *Watcher) Read(ctx context.Context, db pg.Beginner, replica map[string]Replica) ([]Report, error) {
	return w.read(ctx, db, replica, true)
}

// Check is Read for only the Health, Figures and Replica.
func (w *Watcher) Check(ctx context.Context, db pg.Beginner, replica map[string]Replica) ([]Report, error) {
	return w.read(ctx, db, replica, false)
}

func (w *Watcher) read(ctx context.Context, db pg.Beginner, replica map[string]Replica, detailed bool) ([]Report, error) {
	return pg.Get(ctx, db, func(tx pgx.Tx) (reports []Report, err error) {
		s, err := openSchema(ctx, tx)
		if err != nil {
			return nil, err
		}
		all, err := s.facts(ctx, w.tables)
		if err != nil {
			return nil, err
		}
		for i, table := range w.tables {
			r := newReport(table, all[i], replica[table.Name.String()])
			if s.exists {
				details := reader{schema: s, table: table, known: all[i], memos: &w.memos[i]}
				if err := details.fill(ctx, &r, detailed); err != nil {
					return nil, err
				}
			}
			r.Chart = NewChart(r.Days, calendar.Of(all[i].Now, table.Timezone))
			reports = append(reports, r)
		}
		return reports, nil
	})
}

// newReport returns a report without figures or details. Its lists and maps are
// empty and not nil, so that they are never null in JSON.
func newReport(table *config.Table, f facts, replica Replica) Report {
	return Report{
		Health:   judge(table, f, replica),
		Figures:  Figures{DeadLetters: map[string]int64{}},
		Days:     []Day{},
		Problems: Problems{Listed: []Problem{}},
		Runs:     []Run{},
		Waiting:  []Pending{},
		Held:     []Pending{},
		Warnings: []string{},
		Unsent:   replica.Unsent.Messages,
		HasDay:   table.HasDay(),
		Replica:  replica,
	}
}

// reader reads the figures and details of one table.
type reader struct {
	schema
	table *config.Table
	known facts
	memos *memos
}

func (r reader) fill(ctx context.Context, report *Report, detailed bool) (err error) {
	if report.Figures, err = recall(ctx, r, &r.memos.figures, r.figures); err != nil || !detailed {
		return err
	}
	if err := r.fillSources(ctx, report); err != nil {
		return err
	}
	if report.Days, err = recall(ctx, r, &r.memos.days, r.days); err != nil {
		return err
	}
	if report.Problems, err = recall(ctx, r, &r.memos.problems, r.problems); err != nil {
		return err
	}
	if report.RowsLate, err = r.rowsLate(ctx, report.Table); err != nil {
		return err
	}
	if report.LastDay, err = r.arrivals(ctx, report.Table); err != nil {
		return err
	}
	if report.Runs, err = r.runs(ctx, report.Table); err != nil {
		return err
	}
	if report.LastLoad, err = r.lastLoad(ctx, report.Table); err != nil {
		return err
	}
	if report.Waiting, err = r.waiting(ctx); err != nil {
		return err
	}
	if rows := r.known.UnusedRows; rows > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf("about %s are stored only for files that are gone, which is more than the table has: `%s` removes them, and changes no row",
			words.Count(rows, "row"), hold.Command("purge --unused", r.table.Argument())))
	}
	return r.fillHolds(ctx, report)
}

// waiting returns the incomplete deliveries and unsettled files, of those sources whose settings wait for them.
func (r reader) waiting(ctx context.Context) ([]Pending, error) {
	if !slices.ContainsFunc(r.known.sources, source.isWaiting) {
		return []Pending{}, nil
	}
	all, err := arrivals.Book(r.table.Name.String()).Waiting(ctx, r.tx)
	return slices.DeleteFunc(all, func(p Pending) bool { return !r.table.SourceOf(p.Name).MayWait() }), err
}

// recall returns what memo has, or calls read if the table has changed since.
func recall[T any](ctx context.Context, r reader, memo *Memo[T], read func(context.Context, string) (T, error)) (T, error) {
	anew := func() (T, error) { return read(ctx, r.table.Name.String()) }
	if !r.countsChanges {
		return anew()
	}
	return memo.at(r.known.Changes, anew)
}
