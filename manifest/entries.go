package manifest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/sql"
)

var (
	recordEntries = sql.Statement("record_entries")
	recordLineage = sql.Statement("record_lineage")
)

// Entry is the verdict on a file that was read.
type Entry struct {
	ID             int64    `json:"id"`
	Path           string   `json:"path"`
	ETag           string   `json:"etag"`
	Size           int64    `json:"size"`
	Status         Status   `json:"status"`
	Rows           int64    `json:"rows"`
	Days           []string `json:"days"`
	Error          string   `json:"error,omitempty"`
	Repairs        string   `json:"repairs"` // the digest of those applied
	Shape          string   `json:"shape"`   // Record fills it in
	HasDeadLetters bool     `json:"-"`       // dead letters were drafted

	// Provisional is set for a rejection that other rows may have had a part in. It
	// is recorded under no shape, so every sweep tries the file again.
	Provisional bool `json:"provisional,omitempty"`

	// Succeeds is the id of the path's stored content, if it has one. That is retired, unless it Accumulates.
	Succeeds    int64 `json:"succeeds"`
	Accumulates bool  `json:"-"`
	Load        int64 `json:"load"`     // the id of the load that brought the content; see loads.go
	NamedBy     int64 `json:"named_by"` // how many stored rows have it as their origin; Record fills it in

	Traits
	Rank []byte `json:"rank"`

	// These mean the same as in File.
	Written  time.Time `json:"written,omitzero"`
	Delivery string    `json:"delivery"`
	Modified time.Time `json:"modified,omitzero"`
	RowsRead int64     `json:"rows_read"`
	RowsBad  int64     `json:"rows_bad"`
	Parts    string    `json:"parts,omitempty"`
}

// Changes is what a batch did about the files that it claimed.
type Changes struct {
	Read     []Entry
	Present  []string // paths seen in the source with their content unchanged
	Vanished []string // paths gone from the source, whose rows stay
	Removed  []string // paths whose rows were removed
	Held     []string // paths whose content is held

	Parts      []Entry         // of the parts that were not read, only ID, Delivery and Modified
	Regrouped  []Entry         // of the files that rank elsewhere unread, only ID, Delivery and Rank
	Remembered map[int64]int64 // by their ids, the stored contents that stay for an undo, with the loads that replace them
	Formers    []int64         // the ids of former contents whose rows were removed

	Origins map[int64]int64 // as CountOrigins takes them
}

// Record writes the changes to claimed files, with the dead letters that were
// drafted for them.
func (b *Book) Record(ctx context.Context, tx pgx.Tx, changes Changes) error {
	var batch pgx.Batch
	// An entry that loads is written with its count of origins, which spares it a second update.
	others := maps.Clone(changes.Origins)
	for i := range changes.Read {
		entry := &changes.Read[i]
		entry.Shape = b.settings.shapeOf(entry.Path)
		if entry.Status == Loaded {
			entry.NamedBy = others[entry.ID]
			delete(others, entry.ID)
		}
	}
	b.remember(&batch, changes.Remembered)
	b.recordRead(&batch, changes.Read)
	b.recordPresent(&batch, changes.Present)
	b.recordHeld(&batch, changes.Held)
	b.recordVanished(&batch, changes.Vanished)
	b.recordRemoved(&batch, changes.Removed)
	b.expireRemoved(&batch, changes.Removed, changes.Remembered)
	b.recordDeadLetters(&batch, changes.Read)
	recordParts(&batch, changes.Parts)
	recordRegrouped(&batch, changes.Regrouped)
	if len(changes.Formers) > 0 {
		batch.Queue(retireReadings+`id = any ($1)`, changes.Formers)
	}
	b.countOrigins(&batch, others)
	anyLoaded := slices.ContainsFunc(changes.Read, func(e Entry) bool { return e.Status == Loaded })
	anyWent := len(changes.Vanished)+len(changes.Removed)+len(changes.Formers) > 0
	if anyLoaded || anyWent {
		batch.Queue(nextGeneration, b.table)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

func recordParts(batch *pgx.Batch, parts []Entry) {
	if len(parts) == 0 {
		return
	}
	batch.Queue(`
		update orderly.files f set (delivery, modified) = (e.delivery, coalesce(e.modified, f.modified))
		from jsonb_to_recordset($1) e (id bigint, delivery text, modified timestamptz) where f.id = e.id`, parts)
}

func recordRegrouped(batch *pgx.Batch, files []Entry) {
	if len(files) == 0 {
		return
	}
	batch.Queue(`
		update orderly.files f set (delivery, rank) = (e.delivery, decode(e.rank, 'base64'))
		from jsonb_to_recordset($1) e (id bigint, delivery text, rank text) where f.id = e.id`, files)
}

func (b *Book) recordRead(batch *pgx.Batch, entries []Entry) {
	if len(entries) == 0 {
		return
	}
	var paths, loaded []string
	var replaced, accumulated []int64
	for _, entry := range entries {
		paths = append(paths, entry.Path)
		if entry.Status == Loaded {
			loaded = append(loaded, entry.Path)
		}
		switch {
		case entry.Status != Loaded || entry.Succeeds == 0:
		case entry.Accumulates:
			accumulated = append(accumulated, entry.Succeeds)
		default:
			replaced = append(replaced, entry.Succeeds)
		}
	}
	if len(replaced)+len(accumulated) > 0 {
		batch.Queue(retireReadings+`id = any ($1) and replaced_by is null`, replaced)
		batch.Queue(`update orderly.files set former = id, revision = revision + 1 where id = any ($1)`, accumulated)
	}
	batch.Queue(`delete from orderly.manifest where table_name = $1 and path = any ($2)`, b.table, loaded)
	batch.Queue(`delete from orderly.manifest where table_name = $1 and path = any ($2) and status = 'rejected'`, b.table, paths)
	b.notePresent(batch, paths)
	batch.Queue(recordEntries, b.table, entries)
	batch.Queue(recordLineage, b.table, entries)
	for _, entry := range entries {
		if entry.Status == Rejected {
			batch.Queue(`update orderly.files set revision = revision + 1, read_etag = $3 where `+atPaths, b.table, []string{entry.Path}, entry.ETag)
		}
	}
}

// recordPresent notes that the paths are in the source unchanged. It raises their revisions, so that a worker
// which is still reading other content, since put back, has to look again.
func (b *Book) recordPresent(batch *pgx.Batch, paths []string) {
	if len(paths) == 0 {
		return
	}
	b.notePresent(batch, paths)
	batch.Queue(`update orderly.files set revision = revision + 1 where `+atPaths, b.table, paths)
}

func (b *Book) notePresent(batch *pgx.Batch, paths []string) {
	batch.Queue(`update orderly.manifest set status = 'loaded' where table_name = $1 and path = any ($2) and status = 'missing'`, b.table, paths)
	batch.Queue(`update orderly.files set held_back = false where table_name = $1 and path = any ($2) and held_back`, b.table, paths)
}

// recordHeld notes that the paths are in the source. Held content gets no entry, so the stored content stays
// the last that was read.
func (b *Book) recordHeld(batch *pgx.Batch, paths []string) {
	if len(paths) > 0 {
		b.notePresent(batch, paths)
		b.forgetRejections(batch, paths)
	}
}

// forgetRejections deletes the rejections of paths that no longer have the rejected content. If that content
// comes back it is read again, unless its rows are the stored ones.
func (b *Book) forgetRejections(batch *pgx.Batch, paths []string) {
	batch.Queue(`
		update orderly.files f
		set revision = revision + 1,
		    read_etag = (select etag from orderly.manifest m
		                 where (m.table_name, m.path, m.etag) = (f.table_name, f.path, f.read_etag) and status <> 'rejected')
		where `+atPaths, b.table, paths)
	b.withdrawDeadLetters(batch, `select path from orderly.manifest where table_name = $1 and path = any ($2) and status = 'rejected'`, paths)
	batch.Queue(`delete from orderly.manifest where table_name = $1 and path = any ($2) and status = 'rejected'`, b.table, paths)
}

func (b *Book) recordVanished(batch *pgx.Batch, paths []string) {
	if len(paths) == 0 {
		return
	}
	b.forgetRejections(batch, paths)
	batch.Queue(`
		insert into orderly.manifest (table_name, path, etag, size, status, rows_loaded, shape)
		select table_name, path, etag, size, 'missing', rows, shape
		from orderly.files where `+atPaths+` and etag is not null
		on conflict (table_name, path, etag) do update set status = 'missing'`, b.table, paths)
	b.withdrawDeadLetters(batch, `select path from orderly.files where `+atPaths+` and etag is null`, paths)
	batch.Queue(`delete from orderly.files where `+atPaths+` and etag is null`, b.table, paths)
}

func (b *Book) recordRemoved(batch *pgx.Batch, paths []string) {
	if len(paths) == 0 {
		return
	}
	b.withdrawDeadLetters(batch, `select unnest($2::text[])`, paths)
	batch.Queue(`delete from orderly.manifest where table_name = $1 and path = any ($2)`, b.table, paths)
	batch.Queue(retireReadings+atPaths, b.table, paths)
}

// Clear deletes the entries of the paths, or all when paths is nil, as a user
// may do by hand. When the files load again, their rows are also looked for
// on the extra days.
func (b *Book) Clear(ctx context.Context, tx pgx.Tx, paths []string, extra []calendar.Day) error {
	if err := b.Lock(ctx, tx); err != nil {
		return err
	}
	var batch pgx.Batch
	batch.Queue(`delete from orderly.manifest where table_name = $1 and ($2::text[] is null or path = any ($2))`, b.table, paths)
	if len(extra) > 0 {
		batch.Queue(`
			update orderly.files set days = array(select unnest(days) union select unnest($3::date[]) order by 1)
			where `+atPaths, b.table, paths, extra)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// Reset records that no file has any rows stored. Repairs are kept. The
// caller holds the lock.
func (b *Book) Reset(ctx context.Context, tx pgx.Tx) error { return b.ResetBut(ctx, tx, nil) }

// Rejection is a file that stands rejected.
type Rejection struct {
	Path  string
	Error string
}

// Rejections returns every file that stands rejected, in the order of their paths.
func (b *Book) Rejections(ctx context.Context, tx pgx.Tx) ([]Rejection, error) {
	return pg.Structs[Rejection](ctx, tx, `
		select path, coalesce(error, '') from orderly.manifest
		where table_name = $1 and status = 'rejected' order by path`, b.table)
}
