package main

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	mb          = 1_000_000
	notMeasured = math.MinInt64
)

// size is bytes on disk, or a change in them.
type size struct {
	Database int64
	Private  int64 // the part that is in schema orderly, with indexes and TOAST, or notMeasured
}

// measuringGrowth runs load, and also reports what that added to the database.
func measuringGrowth(load task) task {
	return func(ctx context.Context, db database) (usage, error) {
		before, err := db.size(ctx)
		if err != nil {
			return usage{}, err
		}
		used, err := load(ctx, db)
		if err != nil {
			return used, err
		}
		after, err := db.size(ctx)
		used.Growth = &size{after.Database - before.Database, after.Private - before.Private}
		return used, err
	}
}

func (d database) size(ctx context.Context) (s size, err error) {
	err = connected(ctx, d.url(), func(conn *pgx.Conn) error {
		// A backend outlives its client for a moment, and its temp tables count until it is gone.
		err := await(ctx, conn, 10*time.Millisecond, `
			select count(*) = 1 from pg_stat_activity where datname = current_database() and usename = current_user`)
		if err != nil {
			return err
		}
		return conn.QueryRow(ctx, `
			select pg_database_size(current_database()), coalesce(sum(pg_total_relation_size(oid)), 0)::bigint
			from pg_class where relnamespace = to_regnamespace('orderly') and relkind in ('r', 'm')`).Scan(&s.Database, &s.Private)
	})
	return s, err
}

// measuringPeak runs load, and also reports the most that the database and the server's temp files had grown by meanwhile.
func (b *bench) measuringPeak(load task) task {
	return func(ctx context.Context, db database) (used usage, err error) {
		err = connected(ctx, b.postgres.AdminURL(), func(conn *pgx.Conn) error {
			peak, err := peakGrowth(ctx, conn, db, func() (err error) {
				used, err = load(ctx, db)
				return err
			})
			used.Growth = &size{Database: peak, Private: notMeasured}
			return err
		})
		return used, err
	}
}

// peakGrowth polls the bytes on disk while work runs. admin must be a superuser's connection.
func peakGrowth(ctx context.Context, admin *pgx.Conn, db database, work func() error) (peak int64, err error) {
	const onDisk = `select pg_database_size($1) + (select coalesce(sum(size), 0) from pg_ls_tmpdir())::bigint`
	var before, now int64
	if err := admin.QueryRow(ctx, onDisk, db.name()).Scan(&before); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return peak, err
		case <-time.After(25 * time.Millisecond):
			if admin.QueryRow(ctx, onDisk, db.name()).Scan(&now) == nil { // a file may vanish while it is counted
				peak = max(peak, now-before)
			}
		}
	}
}
