package status

import (
	"context"
	"fmt"
	"time"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
)

const maxRuns = 8

// Run is part of a row of orderly.runs.
type Run struct {
	ID            int64      `json:"id"`
	Trigger       string     `json:"trigger"`
	Status        string     `json:"status"`
	StartedAt     time.Time  `json:"started_at"`
	FinishedAt    *time.Time `json:"finished_at"`
	FilesLoaded   int64      `json:"files_loaded"`
	FilesRejected int64      `json:"files_rejected"`
	RowsRead      int64      `json:"rows_read"`
	RowsInserted  int64      `json:"rows_inserted"`
	RowsDeleted   int64      `json:"rows_deleted"`
	RowsLate      int64      `json:"rows_late"`
	Warnings      []string   `json:"warnings"`
	Error         string     `json:"error,omitempty"`
}

const runColumns = `id, trigger, status, started_at, finished_at, files_loaded, files_rejected,
	rows_read, rows_inserted, rows_deleted, rows_late, warnings, coalesce(error, '')`

// These two make PostgreSQL use an index on the table's name and the id. Given
// `table_name = $1`, it would go back through the runs of all tables by their id.
const (
	ofTable     = ` table_name between $1 and $1 `
	newestFirst = ` order by table_name desc, id desc `
)

// didSomething is the condition of the index runs_eventful.
const didSomething = ` (status in ('failed', 'interrupted') or files_loaded + files_rejected + files_removed + rows_inserted + rows_deleted > 0) `

// runs returns the last run, and the last few that did something. Others fill any room that is left.
func (s schema) runs(ctx context.Context, table string) ([]Run, error) {
	return pg.Structs[Run](ctx, s.tx, `
		with last as (select id from orderly.runs where`+ofTable+newestFirst+`limit $2),
		     eventful as (select id from orderly.runs where`+ofTable+`and`+didSomething+newestFirst+`limit $2)
		select `+runColumns+` from orderly.runs where id = any (array(
			select id from (table last union table eventful) either
			order by id = (select max(id) from last) desc, id in (table eventful) desc, id desc limit $2))
		order by id desc`, table, maxRuns)
}

// Arrivals counts new and changed files, and the rows in them.
type Arrivals struct {
	Files int64 `json:"files"`
	Rows  int64 `json:"rows"`
}

func (a Arrivals) String() string {
	if a.Files == 0 {
		return "no new or changed file"
	}
	return words.Count(a.Files, "file") + ", " + words.Count(a.Rows, "row")
}

// arrivals counts the files that loaded in the last 24 hours.
func (s schema) arrivals(ctx context.Context, table string) (a Arrivals, err error) {
	err = s.tx.QueryRow(ctx, s.with+`
		select coalesce(sum(files), 0), coalesce(sum(rows), 0) from arrivals
		where table_name = $1 and loaded_at > now() - interval '24 hours'`, table).Scan(&a.Files, &a.Rows)
	return a, err
}

// Load is a run that loaded files.
type Load struct {
	Run
	Paths []string `json:"-"` // the last few that loaded while it ran
}

// lastLoad returns the last run that loaded a file, or nil if there is none on record.
func (s schema) lastLoad(ctx context.Context, table string) (*Load, error) {
	loads, err := queryOptional[Load](ctx, s, `
		select `+runColumns+`, array(
			select path from files f
			where table_name = $1 and etag is not null and loaded_at between started_at and coalesce(finished_at, 'infinity')
			order by loaded_at desc, f.id desc limit least(files_loaded, 3))
		from (select * from orderly.runs where`+ofTable+`and files_loaded > 0`+newestFirst+`limit 1) last`, table)
	if err != nil || len(loads) == 0 {
		return nil, err
	}
	return &loads[0], nil
}

// Summary says when the load was, and what it did.
func (l Load) Summary() string {
	return fmt.Sprintf("%s, by %s: %s, %s read, %d inserted, %d deleted", Stamp(l.StartedAt), l.Trigger,
		words.Count(l.FilesLoaded, "file"), words.Count(l.RowsRead, "row"), l.RowsInserted, l.RowsDeleted)
}

// Files names a few of its files.
func (l Load) Files() string { return NameAFew(l.Paths, l.FilesLoaded) }

func (s schema) rowsLate(ctx context.Context, table string) (rows int64, err error) {
	err = s.tx.QueryRow(ctx, `
		select coalesce(sum(rows_late), 0) from orderly.runs
		where table_name = $1 and rows_late > 0 and finished_at > now() - interval '7 days'`, table).Scan(&rows)
	return rows, err
}
