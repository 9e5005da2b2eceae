package manifest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
)

// Holds is the record of one table's held and accepted content. Its value is the table's name, as in the
// table_name columns. It works in the caller's transaction, and whoever changes it must have the table's
// lock.
type Holds string

// All returns the content that is held, or left the source while it was held, in the order of its names.
func (b Holds) All(ctx context.Context, tx pgx.Tx) ([]hold.Hold, error) {
	rows, _ := tx.Query(ctx, `
		select name, content, kind, reason, part, h.headers, h.generation, since, h.generation is distinct from s.generation, gone
		from orderly.holds h left join orderly.settings s using (table_name)
		where table_name = $1 and not accepted order by name`, b)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[hold.Hold])
}

// Accepted returns the contents that users have accepted under the names, and the sets of headers that they
// have accepted under any name.
func (b Holds) Accepted(ctx context.Context, tx pgx.Tx, names []string) (hold.Accepted, error) {
	accepted := hold.Accepted{Contents: map[hold.Content]bool{}, Headers: map[string]bool{}}
	var content hold.Content
	var headers string
	rows, _ := tx.Query(ctx, `
		select name, content, headers from orderly.holds where table_name = $1 and accepted and (name = any ($2) or headers <> '')`, b, names)
	_, err := pgx.ForEachRow(rows, []any{&content.Name, &content.Digest, &headers}, func() error {
		accepted.Contents[content] = true
		accepted.Headers[headers] = true
		return nil
	})
	return accepted, err
}

const fromJSON = `jsonb_to_recordset($2) h (name text, digest text, kind text, reason text, part text, headers text, generation bigint)`

// Record holds contents, in place of any others of their names.
func (b Holds) Record(ctx context.Context, tx pgx.Tx, holds []hold.Hold) error {
	if len(holds) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		with earlier as (
			delete from orderly.holds was using `+fromJSON+`
			where table_name = $1 and not accepted and was.name = h.name and was.content <> h.digest)
		insert into orderly.holds as was (table_name, name, content, accepted, kind, reason, part, headers, generation)
		select $1, name, digest, false, kind, reason, part, headers, generation from `+fromJSON+`
		on conflict (table_name, name, content) do update
		set (kind, reason, part, headers, generation, gone) =
		    (excluded.kind, excluded.reason, excluded.part, excluded.headers, excluded.generation, false)
		where not was.accepted`, b, holds)
	return err
}

// RecordGone is Record for contents that have left the source already.
func (b Holds) RecordGone(ctx context.Context, tx pgx.Tx, holds []hold.Hold) error {
	if err := b.Record(ctx, tx, holds); err != nil {
		return err
	}
	return b.NoteGone(ctx, tx, holds)
}

// Accept lets contents in for good.
func (b Holds) Accept(ctx context.Context, tx pgx.Tx, holds []hold.Hold) error {
	if len(holds) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		with undone as (delete from orderly.undone where table_name = $1 and name in (select name from `+fromJSON+`))
		insert into orderly.holds (table_name, name, content, accepted, kind, reason, headers)
		select $1, name, digest, true, kind, '', headers from `+fromJSON+`
		on conflict (table_name, name, content) do update set (accepted, reason, headers) = (true, '', excluded.headers)`, b, holds)
	return err
}

// Release forgets whatever is held under the names, as other content has loaded there.
func (b Holds) Release(ctx context.Context, tx pgx.Tx, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		with undone as (delete from orderly.undone where table_name = $1 and name = any ($2))
		delete from orderly.holds where table_name = $1 and not accepted and name = any ($2)`, b, names)
	return err
}

// Forget deletes holds.
func (b Holds) Forget(ctx context.Context, tx pgx.Tx, holds []hold.Hold) error {
	return b.alter(ctx, tx, `delete from orderly.holds`, holds)
}

// NoteGone notes that held contents have left the source.
func (b Holds) NoteGone(ctx context.Context, tx pgx.Tx, holds []hold.Hold) error {
	return b.alter(ctx, tx, `update orderly.holds set gone = true`, holds)
}

func (b Holds) alter(ctx context.Context, tx pgx.Tx, statement string, holds []hold.Hold) error {
	if len(holds) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, statement+` where table_name = $1 and not accepted and (name, content) in (select name, digest from `+fromJSON+`)`, b, holds)
	return err
}

// Undone is content that an undo has taken out.
type Undone struct {
	Name string `json:"name"`
	Path string `json:"path"` // empty for a delivery as a whole
	ETag string `json:"etag"` // or then the digest of its parts
	Run  Run    `json:"run"`
}

// Undone returns what is not to load again unless it is accepted.
func (b Holds) Undone(ctx context.Context, tx pgx.Tx) ([]Undone, error) {
	return pg.Structs[Undone](ctx, tx, `select name, path, etag, run from orderly.undone where table_name = $1`, b)
}

// NoteUndone records content as undone, and takes back any acceptance of it.
func (b Holds) NoteUndone(ctx context.Context, tx pgx.Tx, undone []Undone) error {
	_, err := tx.Exec(ctx, `
		with news as (select * from jsonb_to_recordset($2) u (name text, path text, etag text, run bigint)),
		accepted as (delete from orderly.holds where table_name = $1 and accepted and (name, content) in (select name, etag from news))
		insert into orderly.undone (table_name, name, path, etag, run) select $1, * from news on conflict do nothing`, b, append([]Undone{}, undone...))
	return err
}

// HoldBack notes that the files vanished in a mass delete. The note stays until
// a file is back or removed. The caller holds the lock.
func (b *Book) HoldBack(ctx context.Context, tx pgx.Tx, paths []string) error {
	_, err := tx.Exec(ctx, `update orderly.files set held_back = true where not held_back and `+atPaths, b.table, paths)
	return err
}

// HeldBack counts the files under a mount that HoldBack has noted.
func (b *Book) HeldBack(ctx context.Context, tx pgx.Tx, mount string) (files int64, err error) {
	err = tx.QueryRow(ctx, `select count(*) from orderly.files where table_name = $1 and held_back and starts_with(path, $2)`, b.table, mount).Scan(&files)
	return files, err
}
