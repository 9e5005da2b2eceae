package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	pageTables = 50
	pageTarget = time.Second
)

var pageScenario = scenario{
	name:     "page",
	work:     "The status page of 50 tables and 100,000 files, just after every table has changed",
	baseline: "The same page, with no change",
	rounds:   1,
	prepare:  preparePage,
}

// recordHistory enters what a year of loading leaves in the tables that the page reads.
const recordHistory = `
	with names as (select 't' || n as name from generate_series(1, $1::integer) n),
	paths as (select name, 'old/' || n as path, n from names, generate_series(1, $2::integer) n),
	files as (
		insert into orderly.files (table_name, path, etag, read_etag, size, rows, loaded_at)
		select name, path, 'e', 'e', 1, 0, now() - n * interval '1 hour' from paths
	), entries as (
		insert into orderly.manifest (table_name, path, etag, size, status, rows_loaded, error)
		select name, path, 'e', 1, case when n % 100 = 1 then 'rejected' when n % 2 = 0 then 'missing' else 'loaded' end, 0, 'a fault' from paths
	), dead_letters as (
		insert into orderly.bad_rows (table_name, path, etag, line, reasons, details)
		select name, path, 'e', line, '{amount}', '{"is no number"}' from paths, generate_series(2, 11) line where n % 50 = 1
	), runs as (
		insert into orderly.runs (table_name, trigger, status, started_at, finished_at, files_loaded)
		select name, 'event', 'success', now() - n * interval '1 hour', now() - n * interval '1 hour', 1 from paths
	)
	insert into orderly.days (table_name, day, rows, change_seq)
	select name, current_date - n, 1000 + n, 1 from names, generate_series(1, 730) n`

func preparePage(ctx context.Context, b *bench) (contest, error) {
	bucket, err := b.minio.CreateBucket(ctx)
	var tables string
	for n := 1; n < pageTables; n++ {
		tables += fmt.Sprintf("  t%d: {source: \"s3://%s/%[1]d/\", day: day, columns: {day: date}}\n", n, bucket)
	}
	timing := func(changed bool) side {
		return b.loading(b.empty, func(ctx context.Context, db database) (used usage, err error) {
			err = b.serving(ctx, db, serveOptions{moreTables: tables}, func(s server) (err error) {
				used.Wall, err = b.timePages(ctx, s, changed)
				return err
			})
			if changed && err == nil {
				b.notes = append(b.notes, fmt.Sprintf("The slowest page took %s. The target, under %s, was %s.",
					seconds(used.Wall), pageTarget, metOrMissed(used.Wall < pageTarget)))
			}
			return used, err
		})
	}
	return contest{orderly: timing(true), baseline: timing(false)}, err
}

// timePages returns the slowest of a few views. With changed, every table changes before
// each view. Without, the first view is not counted, as it is the one that sees the new history.
func (b *bench) timePages(ctx context.Context, s server, changed bool) (slowest time.Duration, err error) {
	if err := await(ctx, s.conn, 50*time.Millisecond, `select count(*) >= $1 from orderly.runs where status = 'success'`, pageTables); err != nil {
		return 0, err
	}
	const invented = pageTables - 1 // all but orders
	filesEach := b.scaled(100_000)/invented + 1
	if _, err := s.conn.Exec(ctx, recordHistory, invented, filesEach); err != nil {
		return 0, err
	}
	if _, err := s.conn.Exec(ctx, `vacuum analyze`, pgx.QueryExecModeSimpleProtocol); err != nil {
		return 0, err
	}
	for view := range 6 {
		if changed {
			if _, err := s.conn.Exec(ctx, `update orderly.days set rows = rows + 1 where day = current_date - 1`); err != nil {
				return 0, err
			}
		}
		began := time.Now()
		if err := getPage(ctx, s.url); err != nil {
			return 0, err
		}
		if changed || view > 0 {
			slowest = max(slowest, time.Since(began))
		}
	}
	return slowest, nil
}

func getPage(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if tables := bytes.Count(page, []byte("<section id=")); tables != pageTables {
		return fmt.Errorf("the page shows %d tables, with status %d", tables, response.StatusCode)
	}
	return nil
}
