package ingest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/mirror"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/manifest"
)

// followName takes the records of a table that was renamed in both the database and the settings to its new name.
// The caller holds the lock.
func followName(ctx context.Context, r *run, tx pgx.Tx) error {
	former, err := r.table.FormerName(ctx, tx)
	if err != nil || former == "" {
		return err
	}
	if err := manifest.For(former, manifest.Settings{}).Lock(ctx, tx); err != nil {
		return err
	}
	if err := r.book.TakeOver(ctx, tx, former); err != nil {
		return err
	}
	r.total.warnings.general("the table was renamed from " + former + ", and orderly's records of it have followed")
	return r.table.FollowName(ctx, tx, former)
}

// giveUpDropped comes before a table is created. If the table was dropped by hand, creating it again forgets
// its files. That needs --allow-mass-delete, unless they can all load again. The caller holds the lock.
func giveUpDropped(ctx context.Context, r *run, tx pgx.Tx) error {
	sources, err := r.table.FilesOfDroppedTable(ctx, tx)
	if err != nil || sources == nil {
		return err
	}
	lost, err := lostContents(ctx, r.within(tx), tx)
	switch {
	case err != nil:
		return err
	case len(lost) > 0 && !r.options.AllowMassDelete:
		return config.Errorf("%s was dropped, and the rows of %s cannot load again (%s): restore the database from a backup, put the files back, or give those rows up with `%s`",
			r.cfg.Name, words.Count(len(lost), "file"), firstFew(lost), hold.Command("sync --allow-mass-delete", r.cfg.Argument()))
	case len(lost) > 0:
		r.total.warnings.general("the table had been dropped, and the rows of " + firstFew(lost) + " are given up")
	}
	return mirror.Keep(ctx, tx, r.cfg, sources)
}

// lostContents names the contents that had rows stored, and that the source cannot give again.
func lostContents(ctx context.Context, r *run, tx pgx.Tx) (names []string, err error) {
	stored, err := r.book.Rankings(ctx, tx)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	found, err := takeInventory(ctx, r, tx)
	if err != nil {
		return nil, err
	}
	for _, f := range found.withRows {
		isOverwritten := f.IsNew() && (f.StandsRejected() || r.accumulates(f))
		if f.isMissing() || isOverwritten {
			names = append(names, f.path())
		}
	}
	for _, former := range found.formers {
		names = append(names, former.Path+"@"+former.StoredETag)
	}
	return names, nil
}
