package loader

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/loader/internal/stored"
)

// Rerank gives stored files new ranks, by id, and has the table show what then
// wins. It reads no file. The caller holds the table's lock.
func (t *Table) Rerank(ctx context.Context, tx pgx.Tx, ranks map[int64]fileorder.Rank) (Change, error) {
	if len(ranks) == 0 {
		return Change{}, nil
	}
	s, err := t.Stage(ctx, tx)
	if err != nil {
		return Change{}, err
	}
	open := s.output.Table
	before, err := stored.AllHolders(ctx, open)
	if err != nil {
		return Change{}, err
	}
	after, upgrading := maps.Clone(before), false
	positions, replaced := map[int64]Position{}, map[int64][]calendar.Day{}
	for id, h := range before {
		if rank, changes := ranks[id]; changes {
			upgrading = upgrading || h.Rank == ""
			h.Rank = rank
			after[id], positions[id], replaced[id] = h, Position{Delivery: h.Delivery, Rank: rank}, nil
		}
	}
	reordered := !maps.Equal(stored.OrderOf(before), stored.OrderOf(after))
	// Earlier formats compared a text version by its bytes alone.
	if open.Keeps && reordered || upgrading && hasTextVersion(t.cfg) {
		s.Regroup(positions)
		return s.Promote(ctx, replaced)
	}
	var ids []int64
	var spelled [][]byte
	for id, position := range positions {
		ids, spelled = append(ids, id), append(spelled, []byte(position.Rank))
	}
	return Change{}, open.Exec(ctx, "rank holdings", ids, spelled)
}

func hasTextVersion(cfg *config.Table) bool {
	return cfg.Version != "" && cfg.Columns[cfg.Index(cfg.Version)].Type.Kind == config.Text
}
