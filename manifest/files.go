package manifest

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/sql"
)

var filesQuery = sql.Statement("files")

// atPaths chooses from orderly.files the paths in $2, but not their former contents.
const atPaths = `table_name = $1 and path = any ($2) and former = 0`

// underFolder chooses the paths under the folder $2, which ends with a slash.
const underFolder = `path > $2 and path < left($2, -1) || '0'`

// Status is what a manifest entry says of a file's content.
type Status string

// The values of orderly.manifest.status.
const (
	Loaded   Status = "loaded"
	Missing  Status = "missing"
	Rejected Status = "rejected"
)

// File is the state of one path at the moment it was read.
type File struct {
	ID       int64 // zero until the file is registered
	Path     string
	Revision int64

	StoredETag string // the content whose rows are stored, if any
	StoredRows int64

	ReadETag string // the content last read, if any
	ReadSize int64
	Status   Status // of that content; empty if it has no entry
	Reshaped bool   // the settings changed since it was read
	Repaired bool   // its repairs changed since it was read

	HeldBack bool // it vanished in a mass delete that was held back

	Written    time.Time      // the store's time for the stored content when it first loaded; zero if not known
	Rank       fileorder.Rank // set only by Contents
	LoadedETag string         // StoredETag, or what that was before the table was emptied
	Load       int64          // the load that brought that content; see loads.go
	Remembered bool           // it is a former content that does not count
	Former     bool           // it is a former content of its path, and only ID, Revision and the stored content are set

	// Of a part of a delivery:
	Delivery          string    // the delivery that its stored rows rank with
	Modified          time.Time // the store's time for it when its delivery last loaded; zero if not known
	RowsRead, RowsBad int64     // in the stored content
	Parts             string    // the digest of the parts beside which it was rejected
}

// Covers reports whether reading this content again would change nothing.
func (f File) Covers(etag string) bool {
	wasRead := f.Status != "" && etag != "" && f.ReadETag == etag
	return wasRead && !f.Reshaped && !f.Repaired
}

// Files returns the known files among paths, or all when paths is nil.
func (b *Book) Files(ctx context.Context, tx pgx.Tx, paths []string) (map[string]File, error) {
	return b.files(ctx, tx, "", paths)
}

// FilesIn returns the known files under a folder, which is empty or ends with a slash.
func (b *Book) FilesIn(ctx context.Context, tx pgx.Tx, folder string) (map[string]File, error) {
	return b.files(ctx, tx, folder, nil)
}

func (b *Book) files(ctx context.Context, tx pgx.Tx, folder string, paths []string) (map[string]File, error) {
	files := make(map[string]File, len(paths))
	var f File
	var shape pgtype.Text
	var modified, written pgtype.Timestamptz
	rows, _ := tx.Query(ctx, filesQuery, b.table, folder, paths)
	_, err := pgx.ForEachRow(rows,
		[]any{
			&f.ID, &f.Path, &f.Revision, &f.StoredETag, &f.StoredRows, &f.ReadETag, (*string)(&f.Status), &shape, &f.Repaired, &f.HeldBack,
			&f.LoadedETag, &f.Delivery, &modified, &f.RowsRead, &f.RowsBad, &f.Parts, &written, &f.ReadSize, &f.Load,
		},
		func() error {
			f.Modified, f.Written = modified.Time, written.Time
			f.Reshaped = shape.Valid && shape.String != b.settings.shapeOf(f.Path)
			files[f.Path] = f
			return nil
		})
	return files, err
}

// HasFiles reports whether any file under a mount has rows stored.
func (b *Book) HasFiles(ctx context.Context, tx pgx.Tx, mount string) (has bool, err error) {
	err = tx.QueryRow(ctx, `select exists (select from orderly.files where table_name = $1 and etag is not null and ($2 = '' or `+underFolder+`))`,
		b.table, mount).Scan(&has)
	return has, err
}

// Formers returns the contents that `on_overwrite: accumulate` has kept, the oldest first.
func (b *Book) Formers(ctx context.Context, tx pgx.Tx) (formers []File, err error) {
	f := File{Former: true, Status: Missing}
	rows, _ := tx.Query(ctx, `select id, path, revision, etag from orderly.files where table_name = $1 and former <> 0 and etag is not null order by id`, b.table)
	_, err = pgx.ForEachRow(rows, []any{&f.ID, &f.Path, &f.Revision, &f.StoredETag}, func() error {
		formers = append(formers, f)
		return nil
	})
	return formers, err
}

// Pending returns the paths whose entry was cleared or whose repairs changed.
func (b *Book) Pending(ctx context.Context, tx pgx.Tx) ([]string, error) {
	return pg.Column[string](ctx, tx, `
		select path
		from (`+filesQuery+`) f (id, path, revision, stored_etag, stored_rows, read_etag, status, shape, repaired, held_back)
		where status = '' and (stored_etag <> '' or read_etag <> '') or repaired and status <> 'missing'
		order by path`, b.table, "", []string(nil))
}

// PathsWithRowsOn returns the paths of the files that have rows, visible or superseded, on any day from first
// to last.
func (b *Book) PathsWithRowsOn(ctx context.Context, tx pgx.Tx, first, last calendar.Day) ([]string, error) {
	return pg.Column[string](ctx, tx, `
		select path from orderly.files
		where table_name = $1 and former = 0 and exists (select from unnest(days) day where day between $2 and $3)
		order by path`, b.table, first, last)
}

// newID is the SQL for the nth new file id. $1 says whether this is a rehearsal, which counts down from below
// zero.
const newID = `case when $1 then (select least(min(id), 0) from orderly.files) - n else nextval('orderly.files_id_seq') end`

// Reserve returns so many ids for readings that are to succeed others; see Entry.Succeeds.
func (b *Book) Reserve(ctx context.Context, tx pgx.Tx, count int, rehearsal bool) ([]int64, error) {
	return pg.Column[int64](ctx, tx, `select `+newID+` from generate_series(1, $2::integer) n`, rehearsal, count)
}

// Register gives ids to new paths. It belongs in a short transaction of its
// own, so that workers agree on an id without waiting for each other's loads.
// A rehearsal gets negative ids, as a sequence cannot be rolled back.
func (b *Book) Register(ctx context.Context, tx pgx.Tx, paths []string, rehearsal bool) (map[string]int64, error) {
	_, err := tx.Exec(ctx, `
		insert into orderly.files (id, table_name, path)
		select `+newID+`, $2, path
		from (select * from unnest($3::text[]) with ordinality p (path, n) order by path collate "C") sorted
		on conflict on constraint files_path do nothing`, rehearsal, b.table, paths)
	if err != nil {
		return nil, err
	}
	ids := make(map[string]int64, len(paths))
	var path string
	var id int64
	rows, _ := tx.Query(ctx, `select path, id from orderly.files where `+atPaths, b.table, paths)
	_, err = pgx.ForEachRow(rows, []any{&path, &id}, func() error {
		ids[path] = id
		return nil
	})
	return ids, err
}

// Claim takes the lock, and returns the days on which each file has rows, by its id. It leaves out the files
// whose state is no longer the one that the caller saw, as another worker got to those first. It fails if the
// table's settings have changed.
func (b *Book) Claim(ctx context.Context, tx pgx.Tx, files []File) (map[int64][]calendar.Day, error) {
	if err := b.Lock(ctx, tx); err != nil {
		return nil, err
	}
	agrees, err := b.Agrees(ctx, tx)
	if err != nil {
		return nil, err
	}
	if !agrees {
		return nil, b.outdated()
	}
	seen := make(map[int64]int64, len(files))
	ids := make([]int64, len(files))
	for i, f := range files {
		ids[i] = f.ID
		seen[f.ID] = f.Revision
	}
	claimed := make(map[int64][]calendar.Day, len(files))
	var id, revision int64
	var days []calendar.Day
	rows, _ := tx.Query(ctx, `select id, revision, days from orderly.files where id = any ($1)`, ids)
	_, err = pgx.ForEachRow(rows, []any{&id, &revision, &days}, func() error {
		if revision == seen[id] {
			claimed[id] = days
		}
		return nil
	})
	return claimed, err
}

// TypicalRows returns the median number of rows in the files of a source that loaded last, or
// zero while there are too few to tell.
func (b *Book) TypicalRows(ctx context.Context, tx pgx.Tx, mount string) (rows int64, err error) {
	err = tx.QueryRow(ctx, `
		select case when count(*) >= 3 then percentile_disc(0.5) within group (order by rows) else 0 end
		from (select rows from orderly.files where table_name = $1 and etag is not null and starts_with(path, $2)
		      order by loaded_at desc, id desc limit 20) recent`, b.table, mount).Scan(&rows)
	return rows, err
}
