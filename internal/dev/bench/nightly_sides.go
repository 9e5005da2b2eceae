package main

import (
	"context"
	"strconv"
)

// syncingNight is the side on which orderly loads one night's export, after all those before it.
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
	j.keyless = r.keyless
	j.columns = r.columns
	j.settings = settings
	loaded, err = b.template(ctx, func(ctx context.Context, db database) (usage, error) {
		for earlier := range night {
			if err := b.upload(ctx, source, r.export(earlier), asCSV); err != nil {
				return usage{}, err
			}
			if err := b.passNight(ctx, db, j, r, earlier); err != nil {
				return usage{}, err
			}
		}
		return usage{}, nil
	})
	if err != nil {
		return loaded, j, err
	}
	return loaded, j, b.upload(ctx, source, r.export(night), asCSV)
}

// passNight loads the export that was just uploaded, and does all that happens before the next.
func (b *bench) passNight(ctx context.Context, db database, j job, r rolling, night int) error {
	if _, err := b.syncing(j, 1)(ctx, db); err != nil {
		return err
	}
	if night == 0 && r.erasures > 0 {
		if err := b.eraseCustomers(ctx, db, j, r.erasures); err != nil {
			return err
		}
	}
	if r.ages {
		if err := db.ageLoads(ctx); err != nil {
			return err
		}
	}
	return db.vacuumIfDue(ctx, night)
}

// ageLoads stands in for the passing of a day, as `undo_within` goes by the database's clock.
func (d database) ageLoads(ctx context.Context) error {
	return execute(ctx, d.url(), "update orderly.loads set loaded_at = loaded_at - interval '24 hours'")
}

// scriptingSecondNight is the side on which a script loads the second night's export into a plain table that has the first.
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

func (b *bench) eraseCustomers(ctx context.Context, db database, j job, count int) error {
	j.flags = []string{"customer_id"}
	for customer := range count {
		j.flags = append(j.flags, strconv.Itoa(customer+1))
	}
	_, _, err := b.command(ctx, db, j, "erase")
	return err
}
