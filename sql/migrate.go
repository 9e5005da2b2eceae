package sql

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
)

// Migrate brings the orderly schema up to date, wholly or not at all. Any
// number of workers may call it at once.
// It works in tx, which must be READ COMMITTED.
func Migrate(ctx context.Context, tx pgx.Tx) error {
	names, err := fs.Glob(files, "migrations/*.sql") // numbered from 1 without gaps
	if err != nil {
		return err
	}
	version, err := schemaVersion(ctx, tx, len(names))
	if err != nil || version == len(names) {
		return err
	}
	// The lock is the transaction's, since a session's would not survive a pooler.
	if _, err := tx.Exec(ctx, `select pg_advisory_xact_lock(hashtextextended('orderly migrations', 0))`); err != nil {
		return fmt.Errorf("wait for another worker's migration: %w", err)
	}
	if version, err = schemaVersion(ctx, tx, len(names)); err != nil {
		return err
	}
	for ; version < len(names); version++ {
		if err := apply(ctx, tx, version+1, names[version]); err != nil {
			return fmt.Errorf("set up schema orderly: %w", err)
		}
	}
	return nil
}

// Version counts the migrations that the database has had, and reports whether Migrate has nothing to do.
func Version(ctx context.Context, tx pgx.Tx) (version int, current bool, err error) {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return 0, false, err
	}
	version, err = schemaVersion(ctx, tx, len(names))
	return version, version == len(names), err
}

func apply(ctx context.Context, tx pgx.Tx, version int, name string) error {
	text, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	if version == 1 {
		text = append([]byte(Statement("schema")), text...)
	}
	if _, err := tx.Exec(ctx, string(text)); err != nil {
		return err
	}
	// The id does not come from its sequence, which a dry run could not roll back.
	_, err = tx.Exec(ctx, `insert into orderly.migrations (id, version_id, is_applied) select max(id) + 1, $1, true from orderly.migrations`, version)
	return err
}

// schemaVersion counts the migrations that the database has had, and refuses more than are known.
func schemaVersion(ctx context.Context, tx pgx.Tx, known int) (version int, err error) {
	var started bool
	err = tx.QueryRow(ctx, `select exists (select from pg_tables where schemaname = 'orderly' and tablename = 'migrations')`).Scan(&started)
	if err != nil || !started {
		return 0, err
	}
	if err := tx.QueryRow(ctx, `select coalesce(max(version_id), 0) from orderly.migrations`).Scan(&version); err != nil {
		return 0, err
	}
	if version > known {
		return 0, fmt.Errorf("a newer orderly has upgraded this database (schema version %d, this program knows %d): upgrade this one too", version, known)
	}
	return version, nil
}
