package main

import (
	"context"
	"fmt"
)

// digest stands for the content of a set of rows, in any order.
type digest string

func (d digest) mustBe(want digest, who string) error {
	if d == "" || d != want {
		return fmt.Errorf("WRONG ROWS: %s produced %q, not %q", who, d, want)
	}
	return nil
}

func digestOrders(ctx context.Context, db database) (digest, error) {
	return digestRows(ctx, db, "orders")
}

// digestRows sums a hash of each row. It hashes PostgreSQL's row hash again, because that is
// linear in the columns, so that a plain sum could miss values swapped between rows.
func digestRows(ctx context.Context, db database, from string) (digest, error) {
	return queryValue[digest](ctx, db.url(), `
		select format('%s rows, hash %s', count(*), sum(hashint8extended(hash_record_extended(row(`+columnNames+`), 0), 0)))
		from `+from)
}

// digestCSV is the digest of the rows that PostgreSQL itself reads from the files.
func (b *bench) digestCSV(ctx context.Context, key keyType, files contents) (digest, error) {
	db, err := b.clone(ctx, b.empty)
	if err != nil {
		return "", err
	}
	load := script{before: "create unlogged table orders " + key.columns(), into: "orders"}
	if err := load.run(ctx, db, files); err != nil {
		return "", err
	}
	rows, err := digestOrders(ctx, db)
	if err != nil {
		return "", err
	}
	return rows, b.drop(ctx, db)
}

// reference is what a load of the data must produce, provided that no row replaces another.
func (b *bench) reference(ctx context.Context, data dataset) (rows digest, err error) {
	if b.references[data.name] == "" {
		b.references[data.name], err = b.digestCSV(ctx, data.key, data.csv())
	}
	return b.references[data.name], err
}
