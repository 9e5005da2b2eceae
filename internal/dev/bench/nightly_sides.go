package main

import "context"

// vacuumEvery is in nights, and about as often as autovacuum would come.
const vacuumEvery = 5

func (b *bench) syncingNight(ctx context.Context, r rolling, night int, settings []string) (s side, err error) {
	loaded, j, err := b.beforeNight(ctx, r, night, settings)
	if err != nil {
		return s, err
	}
	s = b.loading(loaded, measuringGrowth(b.syncing(j, 1)))
	s.want, err = b.reference(ctx, r.tableAfter(night))
	return s, err
}

// beforeNight returns a database with the earlier nights, and a job whose source has this night's export as well.
// It loads them one by one, since what they leave behind is part of what is measured.
func (b *bench) beforeNight(ctx context.Context, r rolling, night int, settings []string) (loaded database, j job, err error) {
	source, err := b.minio.CreateBucket(ctx)
	if err != nil {
		return loaded, j, err
	}
	j = bucketJob(source, r.key)
	j.keyless, j.columns, j.settings = r.keyless, r.columns, settings
	syncOne := b.syncing(j, 1)
	loaded, err = b.template(ctx, func(ctx context.Context, db database) (used usage, err error) {
		for earlier := range night {
			if err := b.upload(ctx, source, r.export(earlier), asCSV); err != nil {
				return used, err
			}
			if used, err = syncOne(ctx, db); err != nil {
				return used, err
			}
			if earlier == 0 && r.erasures > 0 {
				if err := b.eraseCustomers(ctx, db, j, r.erasures); err != nil {
					return used, err
				}
			}
			if r.ages {
				if err := db.ageLoads(ctx); err != nil {
					return used, err
				}
			}
			if (earlier+1)%vacuumEvery == 0 {
				if err := db.vacuum(ctx); err != nil {
					return used, err
				}
			}
		}
		return used, nil
	})
	if err != nil {
		return loaded, j, err
	}
	return loaded, j, b.upload(ctx, source, r.export(night), asCSV)
}

// ageLoads stands in for the passing of a day, as `undo_within` goes by the database's clock.
func (d database) ageLoads(ctx context.Context) error {
	return execute(ctx, d.url(), "update orderly.loads set loaded_at = loaded_at - interval '24 hours'")
}

func (b *bench) scriptingSecondNight(ctx context.Context, r rolling, s script) (side, error) {
	first, err := b.bucket(ctx, r.export(0), asCSV)
	if err != nil {
		return side{}, err
	}
	create := indexedTable(r.key)
	switch {
	case r.manyRows:
		create = indexedLines(r.key)
	case r.keyless:
		create = indexedDays(r.key)
	}
	loaded, err := b.template(ctx, b.copying(first, script{before: create, into: "orders"}))
	if err != nil {
		return side{}, err
	}
	second, err := b.bucket(ctx, r.export(1), asCSV)
	return b.loading(loaded, measuringGrowth(b.copying(second, s))), err
}
