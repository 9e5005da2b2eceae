package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/respell"
	"github.com/orderly/orderly/loader/internal/schema"
	"github.com/orderly/orderly/loader/internal/table"
)

// Respelled is what respelling a table's keys did.
type Respelled struct {
	Change
	respell.Outcome
	Digests map[int64]string // as in Upgraded, if any row has changed
}

// RespellKeys gives the stored text keys the spelling that they would get from
// their files now. The caller holds the table's lock, and has called Upgrade and
// Define. It goes on to Erase the values that have come to match the erasures.
func (t *Table) RespellKeys(ctx context.Context, tx pgx.Tx, erasures decode.Erasures, newOrigin NewOrigin) (r Respelled, err error) {
	layout, err := schema.Existing(ctx, t.named(tx))
	if err != nil || layout == nil || layout.Conflict(t.cfg) != "" { // a rebuild respells what it carries
		return r, err
	}
	open, err := table.Open(ctx, tx, layout.Settings(t.cfg), t.rehearsal)
	if err != nil {
		return r, err
	}
	work, err := respell.Find(ctx, open, erasures)
	if err != nil || work.Done() {
		return r, err
	}
	if r.Change, err = t.restage(ctx, open, work, newOrigin); err != nil {
		return r, err
	}
	r.Outcome = work.Outcome
	if err := work.Finish(ctx); err != nil || work.Rows == 0 {
		return r, err
	}
	r.Digests, err = rowsDigests(ctx, open)
	return r, err
}
