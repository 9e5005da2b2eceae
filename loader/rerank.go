package loader

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/loader/internal/index"
)

// Rerank gives stored files new ranks, by id, and brings the table in line with what then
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
	before, err := index.AllFiles(ctx, open)
	if err != nil {
		return Change{}, err
	}
	after := maps.Clone(before)
	upgrading := false
	withdrawal := Withdrawal{Files: map[int64][]calendar.Day{}, Regrouped: map[int64]Position{}}
	var ids []int64
	var spelled [][]byte
	for id, old := range before {
		rank, changes := ranks[id]
		if !changes {
			continue
		}
		upgrading = upgrading || old.Rank == ""
		file := *old
		file.Rank = rank
		after[id] = &file
		withdrawal.Files[id] = nil
		withdrawal.Regrouped[id] = Position{Delivery: file.Delivery, Rank: rank}
		ids = append(ids, id)
		spelled = append(spelled, []byte(rank))
	}
	reordered := open.Shares && !maps.Equal(before.Order(), after.Order())
	// Earlier formats compared a text version by its bytes alone, and with `each` ranked the rows of a record one by one.
	ranksRecords := open.Keyed && open.Each
	hasNewRule := hasTextVersion(t.cfg) || ranksRecords || len(t.cfg.Sources) > 1
	rankedOtherwise := upgrading && hasNewRule
	if !reordered && !rankedOtherwise {
		return Change{}, open.Exec(ctx, "rank memberships", ids, spelled)
	}
	promoted, err := s.Promote(ctx, withdrawal, nil)
	return promoted.Change, err
}

func hasTextVersion(cfg *config.Table) bool {
	return cfg.Version != "" && cfg.Columns[cfg.Index(cfg.Version)].Type.Kind == config.Text
}
