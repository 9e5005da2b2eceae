package ingest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest/erasure"
)

// erasedRule is the name under which erased rows count among the dropped.
const erasedRule = "erased"

// readErasures brings the run's up to date, before a batch is staged.
func (r *run) readErasures(ctx context.Context, tx pgx.Tx) error {
	book := erasure.For(r.cfg)
	version, err := book.Version(ctx, tx)
	if err == nil && version != r.erasures.Version {
		r.erasures, err = book.Rules(ctx, tx)
	}
	return err
}

// confirmErasures has a batch start over if it was staged under other rules. The caller holds the lock.
func (r *run) confirmErasures(ctx context.Context, tx pgx.Tx) error {
	version, err := erasure.For(r.cfg).Version(ctx, tx)
	if err == nil && version != r.erasures.Version {
		return loader.ErrStartOver
	}
	return err
}

func (r *run) private() bool { return decode.Private(r.cfg, r.erasures.Erasures) }

// tellLess keeps the database from quoting a row of a private table, or the value of a variable.
func (r *run) tellLess(err error) error {
	if r.private() && pg.BadData(err) {
		return pg.CodeAlone(err)
	}
	return pg.Reworded(err, r.cfg.Conceal)
}

// missedOrders reports whether some file gave a row of an order before it, or
// another part of its delivery, came to the row that erases that order. Read
// again, they will not.
func missedOrders(files []*file) (missed bool) {
	for _, parts := range together(files) {
		missed = decode.Settle(collect(parts, func(f *file) *decode.Orders { return &f.orders })) || missed
	}
	return missed
}
