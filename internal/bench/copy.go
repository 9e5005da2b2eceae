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

func indexedTable(key keyType) string {
	return "create table orders " + key.columns() + `;
		alter table orders add primary key (order_id);
		create index on orders (order_date)`
}

// plainCopy is the baseline for a first load: every object streamed into one COPY.
func (b *bench) plainCopy(bucket string, key keyType) func(context.Context, database) (usage, error) {
	return func(ctx context.Context, db database) (usage, error) {
		return b.timed(ctx, func() error {
			return copyInto(ctx, db, indexedTable(key), "orders", b.stream(ctx, bucket), "")
		})
	}
}

// copyInto sends CSV files to table in one COPY, in one transaction with the SQL before and after it.
func copyInto(ctx context.Context, db database, before, table string, files contents, after string) error {
	rows, feed := io.Pipe()
	defer rows.Close()
	go func() { feed.CloseWithError(writeRows(feed, files)) }()
	return connected(ctx, db.url(), func(conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, "begin; "+before); err != nil {
			return err
		}
		if _, err := conn.PgConn().CopyFrom(ctx, rows, "copy "+table+" from stdin (format csv)"); err != nil {
			return err
		}
		_, err := conn.Exec(ctx, after+"; commit")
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
