package manifest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
)

// A load is the new content that one run brought of one file or delivery. It is on record for as long as it can be
// undone. For that long, the contents that it replaced are remembered: each keeps its row in orderly.files, but does not count.

// Load is a row of orderly.loads.
type Load struct {
	ID      int64  `json:"-"`
	Run     Run    `json:"-"`
	Name    string `json:"name"`
	Rewrote bool   `json:"rewrote"` // it took the place of all of its delivery
}

// AddLoads records the loads of a batch, and returns their ids by name. The caller holds the lock.
func (b *Book) AddLoads(ctx context.Context, tx pgx.Tx, run Run, loads []Load) (map[string]int64, error) {
	ids := make(map[string]int64, len(loads))
	if len(loads) == 0 {
		return ids, nil
	}
	var name string
	var id int64
	rows, _ := tx.Query(ctx, `
		insert into orderly.loads (table_name, run, name, rewrote)
		select $1, $2, name, rewrote from jsonb_to_recordset($3) l (name text, rewrote boolean) returning name, id`, b.table, run, loads)
	_, err := pgx.ForEachRow(rows, []any{&name, &id}, func() error {
		ids[name] = id
		return nil
	})
	return ids, err
}

// isExpired is a condition on orderly.loads, given `undo_within` in $2. A run is undone whole, so its loads end together.
const isExpired = `run in (select run from orderly.loads where table_name = $1 and loaded_at <= clock_timestamp() - $2::interval)`

// Loads returns the loads that can still be undone, the oldest first.
func (b *Book) Loads(ctx context.Context, tx pgx.Tx, within time.Duration) ([]Load, error) {
	return pg.Structs[Load](ctx, tx, `select id, run, name, rewrote from orderly.loads where table_name = $1 and not `+isExpired+` order by id`, b.table, within)
}

// remember turns stored contents into remembered ones. replacedBy has the load that replaces each, by its id.
func (b *Book) remember(batch *pgx.Batch, replacedBy map[int64]int64) {
	if len(replacedBy) > 0 {
		batch.Queue(`
			update orderly.files set former = id, revision = revision + 1, read_etag = etag, etag = null, held_back = false, replaced_by = value::bigint
			from jsonb_each_text($1) where id = key::bigint`, replacedBy)
	}
}

// expireRemoved is Expire for the remembered contents of the paths whose rows were removed for good, and of
// their deliveries if nothing is left of those. It spares the paths whose contents have only now been
// remembered.
func (b *Book) expireRemoved(batch *pgx.Batch, removed []string, remembered map[int64]int64) {
	if len(removed) == 0 {
		return
	}
	batch.Queue(`
		update orderly.files f set replaced_by = 0
		where table_name = $1 and replaced_by is not null and id <> all ($3) and (
			path in (select unnest($2::text[]) except select path from orderly.files where id = any ($3))
			or replaced_by in (
				select id from orderly.loads l where table_name = $1 and rewrote and name = f.delivery
				and not exists (select from orderly.files where table_name = $1 and delivery = l.name and etag is not null)))`,
		b.table, removed, append([]int64{}, slices.Collect(maps.Keys(remembered))...))
}

// Expire cuts remembered contents loose from their loads, so that ForgetDue finds them. The caller holds the
// lock.
func (b *Book) Expire(ctx context.Context, tx pgx.Tx, ids []int64) error {
	_, err := tx.Exec(ctx, `update orderly.files set replaced_by = 0 where id = any ($1) and replaced_by is not null`, ids)
	return err
}

const isWithoutLoad = `table_name = $1 and replaced_by is not null and not exists (select from orderly.loads where id = replaced_by)`

// AnyToForget reports whether ForgetDue has anything to do.
func (b *Book) AnyToForget(ctx context.Context, tx pgx.Tx, within time.Duration) (found bool, err error) {
	err = tx.QueryRow(ctx, `
		select exists (select from orderly.loads where table_name = $1 and loaded_at <= now() - $2::interval)
		    or exists (select from orderly.files where `+isWithoutLoad+`)`, b.table, within).Scan(&found)
	return found, err
}

// ForgetDue ends the loads that are too old, and returns the former contents that no load is left for.
// The caller holds the lock, and goes on to take their rows out and to Forget them.
func (b *Book) ForgetDue(ctx context.Context, tx pgx.Tx, within time.Duration) ([]int64, error) {
	if _, err := tx.Exec(ctx, `delete from orderly.loads where table_name = $1 and `+isExpired, b.table, within); err != nil {
		return nil, err
	}
	return pg.Column[int64](ctx, tx, `select id from orderly.files where `+isWithoutLoad, b.table)
}

// Forget retires former contents. It passes origins on to CountOrigins. The caller holds the lock.
func (b *Book) Forget(ctx context.Context, tx pgx.Tx, ids []int64, origins map[int64]int64) error {
	var batch pgx.Batch
	batch.Queue(retireReadings+`id = any ($1)`, ids)
	b.countOrigins(&batch, origins)
	return tx.SendBatch(ctx, &batch).Close()
}

// ForgetLoads ends all of the table's loads, for when its former contents are lost and nothing can be undone.
// The caller holds the lock.
func (b *Book) ForgetLoads(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `delete from orderly.loads where table_name = $1`, b.table)
	return err
}
