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

// readErasures brings the run's copy of the erasure rules up to date, before a batch is staged.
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

// private reports whether the table has erasures or unstored columns, so that no message may quote its rows.
func (r *run) private() bool { return decode.Private(r.cfg, r.erasures.Erasures) }

// redact keeps an error of the database from quoting a row of a private table, or the value of a variable.
func (r *run) redact(err error) error {
	if r.private() && pg.BadData(err) {
		return pg.CodeAlone(err)
	}
	return pg.Reworded(err, r.cfg.Conceal)
}

// missedOrders reports whether some file staged a row of an order before it, or another part
// of its delivery, came to the row that erases that order. Such files have to be read again,
// and will then leave the whole order out.
func missedOrders(files []*file) (missed bool) {
	for _, parts := range byExport(files) {
		orders := collect(parts, func(f *file) *decode.ErasedOrders { return &f.orders })
		if decode.MustReread(orders) { // every export needs this call, so the loop goes on
			missed = true
		}
	}
	return missed
}
