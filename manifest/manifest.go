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
