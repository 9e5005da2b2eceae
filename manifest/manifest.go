// Package manifest keeps the record of what has been processed: entries,
// lineage, runs and dead letters.
//
// Everything here works in the caller's transaction and never commits, so the
// record and the rows that it describes change together. The package is part
// of how orderly works; programs that embed orderly need only package ingest.
package manifest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
)

// Book is one table's part of the manifest, as seen under one set of settings.
type Book struct {
	table    string
	settings Settings
}

// For returns the book of the named table.
func For(table string, settings Settings) *Book {
	return &Book{table: table, settings: settings}
}

// Lock takes the table's one lock until tx ends. Whoever changes the table or
// its book holds it.
func (b *Book) Lock(ctx context.Context, tx pgx.Tx) error {
	return pg.Lock(ctx, tx, "table "+b.table)
}

// TakeOver gives all of orderly's records of a renamed table the book's name. The caller holds the locks of both.
func (b *Book) TakeOver(ctx context.Context, tx pgx.Tx, former string) error {
	// The records are in the tables that have a table_name column. A user's superseded rows may
	// have such a column too, but they are told apart by their columns that start with an underscore.
	relations, err := pg.Column[string](ctx, tx, `
		select format('orderly.%I', relname) from pg_class c join pg_attribute on attrelid = c.oid
		where relnamespace = 'orderly'::regnamespace and relkind = 'r' and attnum > 0
		group by relname having bool_or(attname = 'table_name') and not bool_or(starts_with(attname, '_'))
		order by 1`)
	if err != nil {
		return err
	}
	var batch pgx.Batch
	for _, relation := range relations {
		// What was noted under the new name before now gives way, unless it is a log.
		if relation != "orderly.runs" && relation != "orderly.changes" {
			batch.Queue(`delete from `+relation+` where table_name = $1`, b.table)
		}
		batch.Queue(`update `+relation+` set table_name = $1 where table_name = $2`, b.table, former)
	}
	return tx.SendBatch(ctx, &batch).Close()
}
