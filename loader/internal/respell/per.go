package respell

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/table"
)

// findPers finds the files whose index.File.Per changes, because a key that is among `replaces_per` is respelled.
// They then replace other files than before, so any day may get another owner.
func (w *Work) findPers(ctx context.Context) error {
	cfg := w.table.Config
	isPer := func(c config.Column) bool {
		return cfg.AnySource(func(source *config.Table) bool { return slices.Contains(source.ReplacesPer, c.Name) })
	}
	if !slices.ContainsFunc(textKeys(cfg), isPer) {
		return nil
	}
	days, err := index.AllDays(ctx, w.table)
	if err != nil {
		return err
	}
	if !slices.Contains(days, table.NoDay) { // where a snapshot without rows has its membership
		days = append(days, table.NoDay)
	}
	files, err := index.FilesOn(ctx, w.table, days)
	w.pers = map[int64]string{}
	for id, file := range files {
		if per := index.PerOf(cfg, file.Path); per != file.Per {
			w.pers[id] = per
			w.days = days
		}
	}
	return err
}

func (w *Work) movePers(day *restage.Day) {
	for _, m := range day.Memberships {
		if per, moves := w.pers[m.ID]; moves {
			m.Per = per
		}
	}
}
