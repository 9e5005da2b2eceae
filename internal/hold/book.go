package hold

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Book is one table's record, by the name in the table_name columns. It works in
// the caller's transaction, and whoever changes it holds the table's lock.
type Book string

// Content is one version of a file or a delivery.
type Content struct {
	Name   string `json:"name"`
	Digest string `json:"digest"` // a file's ETag, or the digest of a delivery's parts
}

// Hold is content that is not to load.
type Hold struct {
	Content
	Kind       Kind   `json:"kind"`
	Reason     string `json:"reason"`     // a sentence with the evidence and each way to answer
	Part       string `json:"part"`       // a path by which to look at it again
	Headers    string `json:"headers"`    // accepting it covers the Columns of later files that have the same
	Generation int64  `json:"generation"` // the table's, when it was judged

	// These are set when it is read back.
	Since time.Time `json:"-"`
	Stale bool      `json:"-"` // the settings or the stored files have changed since
	Gone  bool      `json:"-"` // it left the source without having loaded
}

// All returns what is held or went while it was, by name.
func (b Book) All(ctx context.Context, tx pgx.Tx) ([]Hold, error) {
	rows, _ := tx.Query(ctx, `
		select name, content, kind, reason, part, h.headers, h.generation, since, h.generation is distinct from s.generation, gone
		from orderly.holds h left join orderly.settings s using (table_name)
		where table_name = $1 and not accepted order by name`, b)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Hold])
}

// Accepted is what users have let in.
type Accepted struct {
	Contents map[Content]bool
	Headers  map[string]bool
}

// Accepted returns as much of that as concerns the names.
func (b Book) Accepted(ctx context.Context, tx pgx.Tx, names []string) (Accepted, error) {
	accepted := Accepted{Contents: map[Content]bool{}, Headers: map[string]bool{}}
	var content Content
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
func (b Book) Record(ctx context.Context, tx pgx.Tx, holds []Hold) error {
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

// Accept lets contents in for good.
func (b Book) Accept(ctx context.Context, tx pgx.Tx, holds []Hold) error {
	if len(holds) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		insert into orderly.holds (table_name, name, content, accepted, kind, reason, headers)
		select $1, name, digest, true, kind, '', headers from `+fromJSON+`
		on conflict (table_name, name, content) do update set (accepted, reason, headers) = (true, '', excluded.headers)`, b, holds)
	return err
}

// Release forgets whatever is held under the names, as other content has loaded there.
func (b Book) Release(ctx context.Context, tx pgx.Tx, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `delete from orderly.holds where table_name = $1 and not accepted and name = any ($2)`, b, names)
	return err
}

// Forget deletes holds.
func (b Book) Forget(ctx context.Context, tx pgx.Tx, holds []Hold) error {
	return b.alter(ctx, tx, `delete from orderly.holds`, holds)
}

// NoteGone notes that held contents have left the source.
func (b Book) NoteGone(ctx context.Context, tx pgx.Tx, holds []Hold) error {
	return b.alter(ctx, tx, `update orderly.holds set gone = true`, holds)
}

func (b Book) alter(ctx context.Context, tx pgx.Tx, statement string, holds []Hold) error {
	if len(holds) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, statement+` where table_name = $1 and not accepted and (name, content) in (select name, digest from `+fromJSON+`)`, b, holds)
	return err
}
