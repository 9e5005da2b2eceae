package main

import (
	"bytes"
	"context"
	"io"
	"iter"

	"github.com/jackc/pgx/v5"
)

// contents yields whole files, and ends with the first error.
type contents = iter.Seq2[[]byte, error]

const addIndexes = "alter table orders add primary key (order_id); create index on orders (order_date)"

func createTable(key keyType) string { return "create table orders " + key.columns() }

func indexedTable(key keyType) string {
	return createTable(key) + "; " + addIndexes
}

// indexedLines is for orders of several rows, which leave no column unique.
func indexedLines(key keyType) string {
	return createTable(key) + `;
		create index on orders (order_id);
		create index on orders (order_date)`
}

// indexedDays is for rows without a key.
func indexedDays(key keyType) string {
	return createTable(key) + "; create index on orders (order_date)"
}

// script is one transaction: a COPY into a table, and the SQL before and after it.
type script struct{ before, into, after string }

// plainCopy is the baseline for a first load: every object streamed into one COPY.
func (b *bench) plainCopy(bucket string, key keyType) task {
	return b.copying(bucket, script{before: indexedTable(key), into: "orders"})
}

// copying is a timed run of a script on all of a bucket's objects.
func (b *bench) copying(bucket string, s script) task {
	return func(ctx context.Context, db database) (usage, error) {
		return b.timed(ctx, func() error { return s.run(ctx, db, b.stream(ctx, bucket)) })
	}
}

func (s script) run(ctx context.Context, db database, files contents) error {
	rows, feed := io.Pipe()
	defer rows.Close()
	go func() { feed.CloseWithError(writeRows(feed, files)) }()
	return connected(ctx, db.url(), func(conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, "begin; "+s.before); err != nil {
			return err
		}
		if _, err := conn.PgConn().CopyFrom(ctx, rows, "copy "+s.into+" from stdin (format csv)"); err != nil {
			return err
		}
		_, err := conn.Exec(ctx, s.after+"; commit")
		return err
	})
}

// writeRows leaves out each file's header.
func writeRows(w io.Writer, files contents) error {
	for content, err := range files {
		if err != nil {
			return err
		}
		_, rows, _ := bytes.Cut(content, []byte("\n"))
		if _, err := w.Write(rows); err != nil {
			return err
		}
	}
	return nil
}
