package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const mb = 1_000_000

// size is bytes on disk, or a change in them.
type size struct {
	Database int64
	Private  int64 // the part that is in schema orderly, with indexes and TOAST
}

// measuringGrowth is load, but it also reports what that added to the database.
func measuringGrowth(load func(context.Context, database) (usage, error)) func(context.Context, database) (usage, error) {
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

// measuringPeak is load, but it also reports the most that the database and the server's temp files had grown by meanwhile.
func (b *bench) measuringPeak(load func(context.Context, database) (usage, error)) func(context.Context, database) (usage, error) {
	return func(ctx context.Context, db database) (used usage, err error) {
		const onDisk = `select pg_database_size($1) + (select coalesce(sum(size), 0) from pg_ls_tmpdir())::bigint`
		err = connected(ctx, b.postgres.AdminURL(), func(conn *pgx.Conn) error {
			var before, now, peak int64
			if err := conn.QueryRow(ctx, onDisk, db.name()).Scan(&before); err != nil {
				return err
			}
			done := make(chan error)
			go func() {
				var err error
				used, err = load(ctx, db)
				done <- err
			}()
			for {
				select {
				case err := <-done:
					used.Growth = &size{Database: peak}
					return err
				case <-time.After(25 * time.Millisecond):
					if conn.QueryRow(ctx, onDisk, db.name()).Scan(&now) == nil { // a file may vanish while it is counted
						peak = max(peak, now-before)
					}
				}
			}
		})
		return used, err
	}
}
