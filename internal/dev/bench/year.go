package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// exportsKept is how many nights an export stays in the bucket.
const exportsKept = 7

// year is a rolling export under dated names, loaded night after night with `retain`. The database's clock cannot be
// moved, so each night shortens `retain` by a day, which needs --allow-mass-delete, and ages the loads by a day.
type year struct {
	rolling
	retainedDays int
	bucket       string
	db           database
}

// prepareYear plays the whole year, as both sides are parts of it: the median night of its last month, and of its sixth.
func prepareYear(ctx context.Context, b *bench) (c contest, err error) {
	y := year{
		rolling:      rolling{key: orderedKeys, rowsPerDay: b.scaled(1000)},
		retainedDays: exportDays + b.scaledSpan(60),
	}
	if y.bucket, err = b.minio.CreateBucket(ctx); err != nil {
		return c, err
	}
	if y.db, err = b.clone(ctx, b.empty); err != nil {
		return c, err
	}

	nights := b.scaledSpan(365)
	times, footprints, err := y.playAll(ctx, b, nights)
	if err != nil {
		return c, err
	}
	if len(footprints) == 0 {
		return c, errors.New("no month was retired")
	}
	b.notes = append(b.notes, footprintNote(footprints))

	rows, err := digestOrders(ctx, y.db)
	if err != nil {
		return c, err
	}
	want, err := b.reference(ctx, y.retainedAfter(nights-1))
	month := max(1, nights/12)
	monthUpTo := func(end int) side {
		return recorded(median(times[end-month:end]), rows, want)
	}
	return contest{orderly: monthUpTo(nights), baseline: monthUpTo(nights / 2)}, err
}

// playAll returns the time of each night's sync, and the footprint after each retirement.
func (y year) playAll(ctx context.Context, b *bench, nights int) (times []time.Duration, footprints []footprint, err error) {
	for night := range nights {
		used, report, err := y.play(ctx, b, night)
		if err != nil {
			return nil, nil, fmt.Errorf("night %d: %w", night+1, err)
		}
		times = append(times, used.Wall)
		// Just after a retirement, the table always has the same number of days.
		if len(report.Retired) > 0 {
			f, err := y.survey(ctx, b, night)
			if err != nil {
				return nil, nil, fmt.Errorf("night %d: %w", night+1, err)
			}
			b.logf("year: night %d: %s, %s (CPU %s)", night+1, megabytes(f.total), seconds(used.Wall), seconds(used.CPU))
			footprints = append(footprints, f)
		}
	}
	return times, footprints, nil
}

// play does all that happens in one night.
func (y year) play(ctx context.Context, b *bench, night int) (used usage, report syncReport, err error) {
	if err := b.upload(ctx, y.bucket, y.export(night), asCSV); err != nil {
		return used, report, err
	}
	if night >= exportsKept {
		if err := b.remove(ctx, y.bucket, y.export(night-exportsKept)); err != nil {
			return used, report, err
		}
	}
	j := bucketJob(y.bucket, y.key)
	j.settings = []string{retainFrom(y.oldestRetained(night))}
	j.flags = []string{allowMassDelete}
	if used, report, err = b.sync(ctx, y.db, j); err != nil {
		return used, report, err
	}
	if err := y.db.vacuumIfDue(ctx, night); err != nil {
		return used, report, err
	}
	return used, report, y.db.ageLoads(ctx)
}

// survey checks the table's rows, and measures the database.
func (y year) survey(ctx context.Context, b *bench, night int) (f footprint, err error) {
	want, err := b.reference(ctx, y.retainedAfter(night))
	if err != nil {
		return f, err
	}
	rows, err := digestOrders(ctx, y.db)
	if err != nil {
		return f, err
	}
	if err := rows.mustBe(want, "orderly"); err != nil {
		return f, err
	}
	return y.db.footprint(ctx, night+1)
}

func (y year) oldestRetained(night int) time.Time {
	return dateOfNight(night).AddDate(0, 0, -y.retainedDays)
}

// retainedAfter is the rows that the table must have after a night: those from the month of the oldest retained day on.
func (y year) retainedAfter(night int) dataset {
	oldest := y.oldestRetained(night)
	monthStart := oldest.AddDate(0, 0, 1-oldest.Day())
	fromDay := max(0, int(monthStart.Sub(firstExportDay)/day))
	name := fmt.Sprintf("day %d to night %d of %+v", fromDay, night, y.rolling)
	return dataset{name, y.key, []file{{"table", y.rows(fromDay, night)}}}
}
