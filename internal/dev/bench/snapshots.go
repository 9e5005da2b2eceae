package main

import (
	"context"
	"fmt"
	"time"
)

// snapshots is all the orders of some days, exported each night.
type snapshots struct {
	rows, days   int
	changedEvery int // each night, one order in so many changes; zero for none
}

// nights has the files from one night up to another. Each has its date in its name.
func (s snapshots) nights(from, to int) dataset {
	data := dataset{name: fmt.Sprintf("nights %d to %d of %+v", from, to, s), key: orderedKeys}
	for night := from; night < to; night++ {
		orders := edited(newOrders(0, s.rows, firstDay, s.days), func(o order) order {
			for earlier := 0; earlier < night && s.changedEvery > 0; earlier++ {
				if (int(o.number)+earlier)%s.changedEvery == 0 {
					o = o.amended()
				}
			}
			return o
		})
		data.files = append(data.files, file{"snapshot-" + firstDay.AddDate(1, 0, night).Format(time.DateOnly), orders})
	}
	return data
}

// nightByNight uploads and loads each file in turn, and returns the database.
func (b *bench) nightByNight(ctx context.Context, source string, j job, data dataset) (database, error) {
	return b.template(ctx, func(ctx context.Context, db database) (used usage, err error) {
		for night, f := range data.files {
			if err := b.put(ctx, source, data.key, f, asCSV); err != nil {
				return used, err
			}
			if used, err = b.syncing(j, 1)(ctx, db); err != nil {
				return used, err
			}
			if err := db.vacuumIfDue(ctx, night); err != nil {
				return used, err
			}
		}
		return used, nil
	})
}
