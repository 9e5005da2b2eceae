package respell

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// findPers looks for the files that come to replace others, since a key that is
// among `replaces_per` is respelled. Any day may then get another owner.
func (w *Work) findPers(ctx context.Context) error {
	cfg := w.table.Config
	isPer := func(c config.Column) bool { return slices.Contains(cfg.ReplacesPer, c.Name) }
	if !slices.ContainsFunc(textKeys(cfg), isPer) {
		return nil
	}
	days, err := stored.AllDays(ctx, w.table)
	if err != nil {
		return err
	}
	if !slices.Contains(days, table.NoDay) { // where a snapshot without rows has its holding
		days = append(days, table.NoDay)
	}
	holders, err := stored.Holders(ctx, w.table, days)
	w.pers = map[int64]string{}
	for id, holder := range holders {
		if per := stored.PerOf(cfg, holder.Path); per != holder.Per {
			w.pers[id] = per
			w.days = days
		}
	}
	return err
}

func (w *Work) movePers(day *restage.Day) {
	for i, holding := range day.Holdings {
		if per, moves := w.pers[holding.File]; moves {
			day.Holdings[i].Per = per
		}
	}
}
