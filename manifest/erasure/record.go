package erasure

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/sql"
)

var eraseEntries = sql.Statement("erase_entries")

// Outcome is what an erasure did to the stored rows, by the ids of their files.
type Outcome struct {
	Lines map[int64][]int64 // the lines on which each file had an erased row
	Good  map[int64]int64   // how many of those counted among its rows
}

// Record brings the manifest and the dead letters in line with new rules. It
// returns the paths in the source that have the data, and those that have to be
// read again because the verdict on some of their bad rows may have changed.
func (b Book) Record(ctx context.Context, tx pgx.Tx, rules decode.Erasures, computer func(path string) decode.Compute, outcome Outcome) (sources, again []string, err error) {
	files, err := b.subtractRows(ctx, tx, outcome)
	if err != nil {
		return nil, nil, err
	}
	erasedLines := map[content][]int64{}
	withData := []content{}
	for _, f := range files {
		c := content{Path: f.Path, ETag: f.ETag}
		erasedLines[c] = outcome.Lines[f.ID]
		withData = append(withData, c)
	}

	if err := b.blankRagged(ctx, tx); err != nil {
		return nil, nil, err
	}
	suspect := []content{}
	err = b.eachWithDeadLetters(ctx, tx, func(l deadLetters) error {
		found, err := b.eraseDeadLetters(ctx, tx, l, decode.File{Path: l.Path, Erasures: rules, Compute: computer(l.Path)}, erasedLines[l.content])
		if found {
			withData = append(withData, l.content)
		}
		if found || deadLettersMayHide(b.cfg.SourceOf(l.Path), rules) {
			suspect = append(suspect, l.content)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	err = tx.QueryRow(ctx, eraseEntries, b.name, withData, suspect).Scan(&sources, &again)
	return sources, again, err
}

// storedFile is a row of orderly.files.
type storedFile struct {
	ID         int64
	Path, ETag string
}

// subtractRows takes the erased rows off the counts of their files, and returns those files.
func (b Book) subtractRows(ctx context.Context, tx pgx.Tx, outcome Outcome) ([]storedFile, error) {
	ids := slices.Sorted(maps.Keys(outcome.Lines))
	good := make([]int64, len(ids))
	for i, id := range ids {
		good[i] = outcome.Good[id]
	}
	return pg.Structs[storedFile](ctx, tx, `
		with files as (
			update orderly.files f set revision = revision + 1, rows = rows - good from unnest($2::bigint[], $3::bigint[]) e (id, good)
			where f.id = e.id returning f.id, path, coalesce(etag, read_etag) as etag, rows
		), entries as (
			update orderly.manifest m set rows_loaded = f.rows from files f where (table_name, m.path, m.etag) = ($1, f.path, f.etag) and status <> 'rejected'
		), deliveries as (
			update orderly.deliveries set revision = revision + 1 where table_name = $1 -- whoever planned one without the rules looks again
		)
		select id, path, etag from files`, b.name, ids, good)
}
