package manifest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
)

// Settings identifies the configuration that a worker has for a table.
type Settings struct {
	Sources  map[string]Source // by mount
	Digest   string            // changes when workers must not run side by side
	LoadedAt time.Time         // when the worker read them
}

// Source identifies the settings of one source.
type Source struct {
	Location string
	Shape    string // changes when its files must be read again
	// Format2Shape is what formats 1 and 2 had for Shape. It is empty if they could not have these settings.
	Format2Shape string
}

// shapeOf is empty for a path that lies in no source.
func (s Settings) shapeOf(path string) string {
	if only, isOnly := s.Sources[""]; isOnly {
		return only.Shape
	}
	return s.Sources[path[:strings.IndexByte(path, '/')+1]].Shape
}

// shapes returns the distinct shapes of all sources, sorted.
func (s Settings) shapes() (shapes []string) {
	for _, source := range s.Sources {
		shapes = append(shapes, source.Shape)
	}
	return slices.Compact(slices.Sorted(slices.Values(shapes)))
}

// Agrees reports whether the recorded settings are the book's own.
func (b *Book) Agrees(ctx context.Context, tx pgx.Tx) (agrees bool, err error) {
	err = tx.QueryRow(ctx, `select exists (select from orderly.settings where table_name = $1 and fingerprint = $2)`,
		b.table, b.settings.Digest).Scan(&agrees)
	return agrees, err
}

// Adopt records the book's settings as the table's, and returns the locations that its sources had, by mount.
// It refuses a new location unless acceptSource is set. It also refuses to undo a change that was made after
// this worker read its own settings. The caller holds the lock, and goes on to Remount the files of the
// sources that are no longer there.
func (b *Book) Adopt(ctx context.Context, tx pgx.Tx, acceptSource bool) (was map[string]string, err error) {
	var digest string
	var age time.Duration // ages compare safely across two clocks; times do not
	err = tx.QueryRow(ctx, `select sources, fingerprint, clock_timestamp() - changed_at from orderly.settings where table_name = $1`,
		b.table).Scan(&was, &digest, &age)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
	case err != nil || digest == b.settings.Digest:
		return was, err
	case 0 <= age && age < time.Since(b.settings.LoadedAt): // below zero, the server's clock was set back
		return nil, b.outdated()
	}
	var batch pgx.Batch
	locations := map[string]string{}
	for _, mount := range slices.Sorted(maps.Keys(b.settings.Sources)) {
		source := b.settings.Sources[mount]
		locations[mount] = source.Location
		if old, isKnown := was[mount]; !isKnown || old == source.Location {
			continue
		}
		if !acceptSource {
			return nil, config.Errorf("source changed from %s to %s: if it holds the same files, run `orderly sync --accept-source`", was[mount], source.Location)
		}
		batch.Queue(forgetTimes, b.table, mount)
	}
	batch.Queue(`
		insert into orderly.settings as was (table_name, sources, shape, fingerprint, changed_at) values ($1, $2, $3, $4, clock_timestamp())
		on conflict (table_name) do update
		set sources = $2, shape = $3, fingerprint = $4, changed_at = excluded.changed_at, generation = was.generation + 1`,
		b.table, locations, strings.Join(b.settings.shapes(), " "), b.settings.Digest)
	for _, source := range b.settings.Sources {
		if source.Format2Shape != "" {
			batch.Queue(renameShape, b.table, source.Format2Shape, source.Shape)
		}
	}
	return was, tx.SendBatch(ctx, &batch).Close()
}

// forgetTimes is run for the files under the mount $2 when their source has become a copy. A copy has other
// times, which must not pass for a rewrite.
const forgetTimes = `update orderly.files set modified = null where table_name = $1 and modified is not null and starts_with(path, $2)`

// renameShape spares the files that an earlier format read under the same settings from being read again.
const renameShape = `
	with entries as (update orderly.manifest set shape = $3 where table_name = $1 and shape = $2)
	update orderly.files set shape = $3 where table_name = $1 and shape = $2`

// Difference says how the recorded settings differ from the book's.
type Difference struct {
	Settings bool // in any way that is known
	Shape    bool // so that files would be read again
}

// Differs returns the zero Difference if none are recorded.
func (b *Book) Differs(ctx context.Context, tx pgx.Tx) (d Difference, err error) {
	var shapes, digest string
	err = tx.QueryRow(ctx, `select shape, fingerprint from orderly.settings where table_name = $1`, b.table).Scan(&shapes, &digest)
	if errors.Is(err, pgx.ErrNoRows) || digest == b.settings.Digest {
		return d, nil
	}
	current := b.settings.shapes()
	for _, source := range b.settings.Sources {
		current = append(current, source.Format2Shape)
	}
	d.Shape = slices.ContainsFunc(strings.Fields(shapes), func(shape string) bool { return !slices.Contains(current, shape) })
	d.Settings = d.Shape || digest != "" // a migration empties the digest, and then nothing is known
	return d, err
}

const nextGeneration = `update orderly.settings set generation = generation + 1 where table_name = $1`

// Generation rises whenever the settings change, or a file loads or goes. Held content is then judged again.
func (b *Book) Generation(ctx context.Context, tx pgx.Tx) (generation int64, err error) {
	err = tx.QueryRow(ctx, `select generation from orderly.settings where table_name = $1`, b.table).Scan(&generation)
	return generation, err
}

// NextGeneration raises the generation, for a caller that changes the stored rows without Record. The caller
// holds the lock.
func (b *Book) NextGeneration(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, nextGeneration, b.table)
	return err
}

func (b *Book) outdated() error {
	return config.Errorf("another worker has loaded %s with newer settings: restart this one with the current configuration", b.table)
}
