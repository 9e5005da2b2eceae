// Package arrivals records what the manifest cannot say of single files: when a
// new one last came, how each delivery stands, and the lists that name their parts.
// It works in the caller's transaction.
package arrivals

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
)

// Book is the record of one table. Its value is the table's name, as in the table_name columns.
type Book string

// Delivery is the state of a delivery at the moment it was read. One that is not recorded has only its name.
type Delivery struct {
	Name     string `json:"name"`
	Revision int64  `json:"revision"`
	List     string `json:"list"` // the ETag of the list with which it last loaded
	Wait
}

// Wait says why a delivery is incomplete. It is zero for a complete one.
type Wait struct {
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"` // when its quiet time ends, if only that is lacking
	Part   string    `json:"part,omitempty"` // a path by which to look at it again
}

// Deliveries returns the recorded deliveries under a folder, by name. The folder ends with a slash, or is
// empty for all.
func (b Book) Deliveries(ctx context.Context, tx pgx.Tx, folder string) (map[string]Delivery, error) {
	all := map[string]Delivery{}
	var d Delivery
	var until *time.Time
	rows, _ := tx.Query(ctx, `
		select name, revision, list_etag, coalesce(reason, ''), until, coalesce(part, '') from orderly.deliveries
		where table_name = $1 and starts_with(name || '/', $2)`, b, folder)
	_, err := pgx.ForEachRow(rows, []any{&d.Name, &d.Revision, &d.List, &d.Reason, &until, &d.Part}, func() error {
		d.Until = time.Time{}
		if until != nil {
			d.Until = *until
		}
		all[d.Name] = d
		return nil
	})
	return all, err
}

const fromJSON = `jsonb_to_recordset($2) d (name text, revision bigint, list text, reason text, until timestamptz, part text)`

// Overtaken returns those of the deliveries that another worker has acted on
// since they were read. The caller holds the table's lock.
func (b Book) Overtaken(ctx context.Context, tx pgx.Tx, seen []Delivery) ([]string, error) {
	return pg.Column[string](ctx, tx, `
		select d.name from `+fromJSON+`
		where d.revision <> coalesce((select revision from orderly.deliveries where table_name = $1 and name = d.name), 0)`, b, seen)
}

// Record writes how the deliveries stand, but for those that were overtaken, and
// raises their revisions if their parts were acted on. The caller holds the table's lock.
func (b Book) Record(ctx context.Context, tx pgx.Tx, deliveries []Delivery, actedOn bool) error {
	_, err := tx.Exec(ctx, `
		insert into orderly.deliveries as was (table_name, name, revision, list_etag, reason, since, until, part)
		select $1, name, revision + $3::boolean::integer, list, reason, case when reason is not null then clock_timestamp() end, until, part
		from `+fromJSON+`
		on conflict (table_name, name) do update
		set (revision, list_etag, reason, since, until, part) = (excluded.revision, excluded.list_etag, excluded.reason,
		    case when excluded.reason is not null then coalesce(was.since, excluded.since) end, excluded.until, excluded.part)
		where was.revision + $3::boolean::integer = excluded.revision`, b, deliveries, actedOn)
	return err
}

// Forget deletes deliveries of which nothing is left, but for those that were overtaken.
func (b Book) Forget(ctx context.Context, tx pgx.Tx, deliveries []Delivery) error {
	_, err := tx.Exec(ctx, `
		delete from orderly.deliveries where table_name = $1 and (name, revision) in (select name, revision from `+fromJSON+`)`, b, deliveries)
	return err
}

// Defer records the files that stand alone and wait to settle, each as a delivery that is its own part. It
// deletes such records for the other paths or, if paths is nil, for the rest of the mount. They serve only
// messages and DueParts.
func (b Book) Defer(ctx context.Context, tx pgx.Tx, mount string, paths []string, waits []Wait) error {
	_, err := tx.Exec(ctx, `
		with waits as (select * from `+fromJSON+`),
		settled as (
			delete from orderly.deliveries
			where table_name = $1 and name = part and starts_with(name, $3) and (name = any ($4) or $4 is null) and name not in (select part from waits))
		insert into orderly.deliveries as was (table_name, name, revision, list_etag, reason, since, until, part)
		select $1, part, 0, '', reason, clock_timestamp(), until, part from waits order by part
		on conflict (table_name, name) do update
		set (reason, since, until, part) = (excluded.reason, coalesce(was.since, excluded.since), excluded.until, excluded.part)`,
		b, append([]Wait{}, waits...), mount, paths)
	return err
}

// Pending is an export that has not loaded: an incomplete delivery, or content that is held.
type Pending struct {
	Name   string    `json:"name"`
	Kind   string    `json:"kind,omitempty"` // of a hold
	Reason string    `json:"reason"`
	Since  time.Time `json:"since,omitzero"`
}

// Waiting returns the deliveries that were incomplete when last looked at.
func (b Book) Waiting(ctx context.Context, tx pgx.Tx) ([]Pending, error) {
	return pg.Structs[Pending](ctx, tx, `select name, '', reason, since from orderly.deliveries where table_name = $1 and reason is not null order by name`, b)
}

// DueParts returns a part of each delivery whose quiet time has ended, and each file that has settled.
func (b Book) DueParts(ctx context.Context, tx pgx.Tx, now time.Time) ([]string, error) {
	return pg.Column[string](ctx, tx, `select part from orderly.deliveries where table_name = $1 and reason is not null and until <= $2`, b, now)
}
