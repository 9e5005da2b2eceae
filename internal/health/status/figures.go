package status

import (
	"context"
	"fmt"
)

// Figures is the size of a table and of its manifest.
type Figures struct {
	Files       Files            `json:"files"`
	DeadLetters map[string]int64 `json:"dead_letters"` // the unresolved ones by reason; a row may have several
	RowsBad     int64            `json:"rows_bad"`     // unresolved dead letters, each counted once
	Rows        int64            `json:"rows"`
}

// Files counts a table's manifest entries by status.
type Files struct {
	Loaded   int64 `json:"loaded"`
	Missing  int64 `json:"missing"`
	Rejected int64 `json:"rejected"`
}

func (f Files) String() string {
	return fmt.Sprintf("%d loaded, %d missing, %d rejected", f.Loaded, f.Missing, f.Rejected)
}

const figuresQuery = `
	select files.*,
	       (select coalesce(jsonb_object_agg(reason, n), '{}') from (
	            select reason, count(*) n from dead_letters, unnest(reasons) reason
	            where table_name = $1 and unresolved group by 1) reasons),
	       (select count(*) from dead_letters where table_name = $1 and unresolved),
	       (select coalesce(sum(rows), 0) from orderly.days where table_name = $1)
	from (select count(*) filter (where status = 'loaded'), count(*) filter (where status = 'missing'),
	             count(*) filter (where status = 'rejected')
	      from orderly.manifest where table_name = $1) files`

func (s schema) figures(ctx context.Context, table string) (f Figures, err error) {
	err = s.tx.QueryRow(ctx, s.with+figuresQuery, table).Scan(&f.Files.Loaded, &f.Files.Missing, &f.Files.Rejected, &f.DeadLetters, &f.RowsBad, &f.Rows)
	return f, err
}

// fillSources counts the files of each of the table's `sources`.
func (r reader) fillSources(ctx context.Context, report *Report) error {
	if report.Sources == nil {
		return nil
	}
	files, err := recall(ctx, r, &r.memos.bySource, r.filesBySource)
	for i, s := range report.Sources {
		report.Sources[i].Files = files[s.Name]
	}
	return err
}

const filesBySourceQuery = `
	select jsonb_object_agg(name, counts) from (
		select name, jsonb_object_agg(status, n) as counts
		from (select split_part(path, '/', 1) as name, status, count(*) as n from orderly.manifest where table_name = $1 group by 1, 2) entries
		group by name) sources`

func (s schema) filesBySource(ctx context.Context, table string) (files map[string]Files, err error) {
	err = s.tx.QueryRow(ctx, filesBySourceQuery, table).Scan(&files)
	return files, err
}
