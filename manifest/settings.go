package manifest

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// Settings identifies the configuration that a worker holds for a table.
type Settings struct {
	Source   string
	Shape    string    // changes when files must be read again
	Digest   string    // changes when workers must not run side by side
	LoadedAt time.Time // when the worker read them
	// Format2Shape is what formats 1 and 2 had for Shape. It is empty if they could not have these settings.
	Format2Shape string
}

// Agrees reports whether the recorded settings are the book's own.
func (b *Book) Agrees(ctx context.Context, tx pgx.Tx) (agrees bool, err error) {
	err = tx.QueryRow(ctx, `select exists (select from orderly.settings where table_name = $1 and fingerprint = $2)`,
		b.table, b.settings.Digest).Scan(&agrees)
	return agrees, err
}

// Adopt records the book's settings as the table's. It refuses a new source
// unless acceptSource is set, and refuses to undo a change that was made
// after this worker read its own settings. The caller holds the lock.
func (b *Book) Adopt(ctx context.Context, tx pgx.Tx, acceptSource bool) error {
	var source, digest string
	var age time.Duration // ages compare safely across two clocks; times do not
	err := tx.QueryRow(ctx, `select source, fingerprint, clock_timestamp() - changed_at from orderly.settings where table_name = $1`,
		b.table).Scan(&source, &digest, &age)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
	case err != nil || digest == b.settings.Digest:
		return err
	case 0 <= age && age < time.Since(b.settings.LoadedAt): // below zero, the server's clock was set back
		return b.outdated()
	case source != b.settings.Source && !acceptSource:
		return config.Errorf("source changed from %s to %s: if it holds the same files, run `orderly sync --accept-source`",
			source, b.settings.Source)
	}
	_, err = tx.Exec(ctx, `
		insert into orderly.settings as was (table_name, source, shape, fingerprint, changed_at)
		values ($1, $2, $3, $4, clock_timestamp())
		on conflict (table_name) do update
		set source = $2, shape = $3, fingerprint = $4, changed_at = excluded.changed_at, generation = was.generation + 1`,
		b.table, b.settings.Source, b.settings.Shape, b.settings.Digest)
	if err == nil && b.settings.Format2Shape != "" {
		_, err = tx.Exec(ctx, renameShape, b.table, b.settings.Format2Shape, b.settings.Shape)
	}
	if err == nil && source != "" && source != b.settings.Source { // a copy has other times, and is no rewrite
		_, err = tx.Exec(ctx, `update orderly.files set modified = null where table_name = $1 and modified is not null`, b.table)
	}
	return err
}

// renameShape spares the files that an earlier format read under the same settings from being read again.
const renameShape = `
	with entries as (update orderly.manifest set shape = $3 where table_name = $1 and shape = $2)
	update orderly.files set shape = $3 where table_name = $1 and shape = $2`

// Recorded returns the Source, Shape and Digest that were last adopted. They are empty if none were.
func (b *Book) Recorded(ctx context.Context, tx pgx.Tx) (s Settings, err error) {
	err = tx.QueryRow(ctx, `select source, shape, fingerprint from orderly.settings where table_name = $1`, b.table).Scan(&s.Source, &s.Shape, &s.Digest)
	if errors.Is(err, pgx.ErrNoRows) {
		return s, nil
	}
	return s, err
}

const nextGeneration = `update orderly.settings set generation = generation + 1 where table_name = $1`

// Generation rises whenever the settings change, or a file loads or goes. Held content is then judged again.
func (b *Book) Generation(ctx context.Context, tx pgx.Tx) (generation int64, err error) {
	err = tx.QueryRow(ctx, `select generation from orderly.settings where table_name = $1`, b.table).Scan(&generation)
	return generation, err
}

// NextGeneration is for one who changes the stored rows without Record. The caller holds the lock.
func (b *Book) NextGeneration(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, nextGeneration, b.table)
	return err
}

func (b *Book) outdated() error {
	return config.Errorf("another worker has loaded %s with newer settings: restart this one with the current configuration", b.table)
}

// NoteHeaders remembers headers that no column reads, and returns those that
// were not known before. The caller holds the lock.
func (b *Book) NoteHeaders(ctx context.Context, tx pgx.Tx, headers []string) ([]string, error) {
	if len(headers) == 0 {
		return nil, nil
	}
	return pg.Column[string](ctx, tx, `
		with new as (
			select unnest($2::text[]) as header
			except select unnest(headers) from orderly.settings where table_name = $1
		), noted as (
			update orderly.settings set headers = headers || array(select header from new)
			where table_name = $1 and exists (select from new)
		)
		select header from new order by 1`, b.table, headers)
}
