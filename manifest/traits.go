package manifest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/pg"
)

// Traits are what is remembered of a stored content, to compare new content with.
type Traits struct {
	RowsDigest   string   `json:"rows_digest"`   // as quality.Tally has it
	Filled       []string `json:"filled"`        // the columns in which it has a value; nil if an earlier format loaded it
	Unread       []string `json:"unread"`        // digests of its headers that no column reads
	ClosedLength int64    `json:"closed_length"` // of its text, if that ends in a line end
}

// Described is a stored content with its traits.
type Described struct {
	ID   int64
	Path string
	Rank []byte
	Traits
	Slid bool // an overwrite of its path has taken the earliest day out, and added a later one
}

// described is a query that has to be completed with a condition. For content that an earlier format loaded,
// it gives the unread headers of all files together, as they are spelled and not as digests.
const described = `
	select id, path, rank, rows_digest, filled, coalesce(unread, (select headers from orderly.settings where table_name = $1)), closed_length, slid
	from orderly.files where table_name = $1 and etag is not null and `

// Describe returns the stored contents among the ids.
func (b *Book) Describe(ctx context.Context, tx pgx.Tx, ids []int64) (map[int64]Described, error) {
	all := make(map[int64]Described, len(ids))
	if len(ids) == 0 {
		return all, nil
	}
	found, err := pg.Structs[Described](ctx, tx, described+`id = any ($2)`, b.table, ids)
	for _, d := range found {
		all[d.ID] = d
	}
	return all, err
}

// WithRowsDigests returns the present contents whose rows have one of the digests, from the greatest rank
// down.
func (b *Book) WithRowsDigests(ctx context.Context, tx pgx.Tx, digests []string) ([]Described, error) {
	return pg.Structs[Described](ctx, tx, described+`rows_digest = any ($2) and former = 0 order by rank desc`, b.table, digests)
}

// NearestBelow returns the greatest stored content that has rows, ranks below the
// ceiling and has a path that fits. It returns nil if there is none.
func (b *Book) NearestBelow(ctx context.Context, tx pgx.Tx, ceiling fileorder.Rank, fits func(path string) bool) (*Described, error) {
	below := []byte(ceiling)
	for limit := 4; ; limit *= 8 { // as a rule one of the first fits
		found, err := pg.Structs[Described](ctx, tx, described+`rows > 0 and rank < $2 order by rank desc, id desc limit $3`, b.table, below, limit)
		if err != nil {
			return nil, err
		}
		for i := range found {
			if fits(found[i].Path) {
				return &found[i], nil
			}
		}
		if len(found) < limit {
			return nil, nil
		}
		below = found[limit-1].Rank
	}
}

// NoteSlid sets Described.Slid. The caller holds the lock.
func (b *Book) NoteSlid(ctx context.Context, tx pgx.Tx, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `update orderly.files set slid = true where id = any ($1)`, ids)
	return err
}

// NoteRowsDigests records the RowsDigest of contents that an earlier format loaded, by id. The caller holds
// the lock.
func (b *Book) NoteRowsDigests(ctx context.Context, tx pgx.Tx, digests map[int64]string) error {
	_, err := tx.Exec(ctx, `update orderly.files set rows_digest = value from jsonb_each_text($1) where id = key::bigint`, digests)
	return err
}

// Neighbour is a file that has rows stored.
type Neighbour struct {
	Path    string
	Missing bool
}

// InFolder returns up to limit of the files with stored rows that lie directly in a folder, the greatest path
// first. The folder ends with a slash, or is empty for the source's own.
func (b *Book) InFolder(ctx context.Context, tx pgx.Tx, folder string, limit int) ([]Neighbour, error) {
	within := `$2 = ''`
	if folder != "" {
		within = underFolder
	}
	return pg.Structs[Neighbour](ctx, tx, `
		select path, exists (select from orderly.manifest m where (m.table_name, m.path, m.status) = ($1, f.path, 'missing'))
		from orderly.files f
		where table_name = $1 and `+within+` and former = 0 and etag is not null and strpos(substr(path, length($2) + 1), '/') = 0
		order by path desc limit $3`, b.table, folder, limit)
}
