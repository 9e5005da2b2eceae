package manifest

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
)

// Name is something that the records know by a path: a file, a list, or held content.
type Name struct {
	Path     string
	Delivery string // the delivery of which it is a part, if that is recorded
	ID       int64  // its id in orderly.files, if it has one
	Stored   bool   // it has rows stored
}

// Names returns all the names under a mount, some more than once.
func (b *Book) Names(ctx context.Context, tx pgx.Tx, mount string) ([]Name, error) {
	return pg.Structs[Name](ctx, tx, `
		select path, delivery, id, stored from (
			select table_name, path, delivery, id, etag is not null from orderly.files
			union select table_name, path, '', 0, false from orderly.bad_rows
			union select table_name, path, path, 0, false from orderly.lists
			union select table_name, path, '', 0, false from orderly.kept_days where path <> ''
			union select table_name, coalesce(nullif(part, ''), name) collate "C", case when part in ('', name) then '' else name end, 0, false from orderly.holds
			union select table_name, path, coalesce(nullif(name, path), ''), 0, false from orderly.undone where path <> ''
			union select table_name, coalesce(part, name) collate "C", name, 0, false from orderly.deliveries
		) names (table_name, path, delivery, id, stored)
		where table_name = $1 and starts_with(path, $2) order by id desc, path`, b.table, mount)
}

// Remounting is what becomes of the records of a source that is no longer there.
type Remounting struct {
	Mount   string
	Names   map[string]string // the new paths and names of deliveries, by the old; empty for one that is forgotten
	Targets []string          // the mounts that they get
	IsCopy  bool              // the files are at another location now
}

// tableColumn is a column of a table in schema orderly.
type tableColumn struct{ table, column string }

// forgettableColumns are those whose rows are deleted along with a name that is forgotten.
var forgettableColumns = []tableColumn{
	{"manifest", "path"}, {"bad_rows", "path"}, {"lists", "path"}, {"holds", "name"}, {"deliveries", "name"},
}

// pathColumns are those that have a path or the name of a delivery.
var pathColumns = []tableColumn{
	{"files", "path"}, {"files", "delivery"}, {"manifest", "path"}, {"bad_rows", "path"}, {"lists", "path"}, {"kept_days", "path"},
	{"holds", "name"}, {"holds", "part"}, {"deliveries", "name"}, {"deliveries", "part"}, {"loads", "name"}, {"undone", "name"}, {"undone", "path"},
}

// Remount gives the records their new paths. The caller holds the lock.
func (b *Book) Remount(ctx context.Context, tx pgx.Tx, all []Remounting) error {
	var batch pgx.Batch
	var old, now, forgotten []string
	for _, r := range all {
		for name, next := range r.Names {
			if next == "" {
				forgotten = append(forgotten, name)
			} else {
				old, now = append(old, name), append(now, next)
			}
		}
		b.remountHealth(&batch, r)
	}
	batch.Queue(`delete from orderly.files where table_name = $1 and path = any ($2) and former = 0`, b.table, forgotten)
	for _, c := range forgettableColumns {
		batch.Queue(fmt.Sprintf(`delete from orderly.%s where table_name = $1 and %s = any ($2)`, c.table, c.column), b.table, forgotten)
	}
	// A record may take the name that another gives up. So each first gets its new name
	// with chr(1) in front, and then loses that.
	for _, c := range pathColumns {
		batch.Queue(fmt.Sprintf(`
			update orderly.%s set %s = chr(1) || _now from unnest($2::text[], $3::text[]) names (_old, _now)
			where table_name = $1 and %[2]s = _old`, c.table, c.column), b.table, old, now)
		batch.Queue(fmt.Sprintf(`
			update orderly.%s set %s = substr(%[2]s, 2) where table_name = $1 and %[2]s in (select chr(1) || unnest($2::text[]))`, c.table, c.column), b.table, now)
	}
	for _, r := range all {
		for _, mount := range r.Targets {
			batch.Queue(`
				insert into orderly.last_files (table_name, mount, loaded_at)
				select $1, $2, max(loaded_at) from orderly.files where table_name = $1 and starts_with(path, $2) having count(loaded_at) > 0
				on conflict do nothing`, b.table, mount)
			if r.IsCopy {
				batch.Queue(forgetTimes, b.table, mount)
			}
		}
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// remountHealth moves what is known of a source as a whole to its new mounts. The times of its exports move
// only if it is not split, as they say nothing of its parts.
func (b *Book) remountHealth(batch *pgx.Batch, r Remounting) {
	for _, target := range r.Targets {
		batch.Queue(`
			update orderly.settings
			set headers = headers || array(select $3 || substr(h, length($2) + 1) from unnest(headers) h where $2 <> '' and starts_with(h, $2)),
			    new_headers = jsonb_set(new_headers, array[$3::text], coalesce(new_headers -> $3::text, '[]') || coalesce(new_headers -> $2::text, '[]'))
			where table_name = $1`, b.table, r.Mount, target)
	}
	if len(r.Targets) == 1 {
		batch.Queue(`update orderly.export_days set mount = $3 where table_name = $1 and mount = $2`, b.table, r.Mount, r.Targets[0])
		batch.Queue(`
			insert into orderly.last_files (table_name, mount, loaded_at) select $1, $3, loaded_at from orderly.last_files where table_name = $1 and mount = $2
			on conflict do nothing`, b.table, r.Mount, r.Targets[0])
	}
	batch.Queue(`update orderly.settings set new_headers = new_headers - $2::text where table_name = $1`, b.table, r.Mount)
	batch.Queue(`delete from orderly.export_days where table_name = $1 and mount = $2`, b.table, r.Mount)
	batch.Queue(`delete from orderly.last_files where table_name = $1 and mount = $2`, b.table, r.Mount)
	batch.Queue(`delete from orderly.unread where table_name = $1 and starts_with(path, $2)`, b.table, r.Mount)
}
