package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/define"
	"github.com/orderly/orderly/loader/internal/respell"
	"github.com/orderly/orderly/loader/internal/table"
)

// Respelled is what respelling a table's keys did.
type Respelled struct {
	respell.Outcome
	Days    Flows
	Digests map[int64]string // as Upgrade returns them, if any row has changed
}

// RespellKeys gives the stored text keys the spelling that they would get from
// their files now. The caller holds the table's lock, and has called Upgrade and
// Define. It goes on to Erase the values that have come to match the erasures.
func (t *Table) RespellKeys(ctx context.Context, tx pgx.Tx, erasures decode.Erasures) (Respelled, error) {
	layout, err := define.Existing(ctx, t.named(tx))
	if err != nil || layout == nil || layout.Conflict(t.cfg) != "" { // a rebuild respells what it carries
		return Respelled{}, err
	}
	open, err := table.Open(ctx, tx, layout.Settings(t.cfg), t.rehearsal)
	if err != nil {
		return Respelled{}, err
	}
	work, err := respell.Find(ctx, open, erasures)
	if err != nil || work.Done() {
		return Respelled{}, err
	}
	flows := Flows{}
	for !work.Done() {
		if _, err := t.restage(ctx, open, flows, work.Stage); err != nil {
			return Respelled{}, err
		}
	}
	respelled := Respelled{Outcome: work.Outcome, Days: flows}
	if err := work.Finish(ctx); err != nil || work.Rows == 0 {
		return respelled, err
	}
	respelled.Digests, err = rowsDigests(ctx, open)
	return respelled, err
}
