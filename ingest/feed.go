package ingest

import (
	"context"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader"
)

// feed is where the rows of a run's batches come from: the source, or what a rebuild
// has set aside (carry.go). Its methods are in the order in which an attempt calls them.
type feed interface {
	// rank gives each file the rank that it is to have, and a refusal if it can have none.
	rank(files []*file)
	// identify gives each file that is to load an id which is not the origin of any stored row.
	identify(ctx context.Context, files []*file) error
	// read visits the rows of a file.
	read(ctx context.Context, stage *loader.Stage, f *file, as decode.File, visit func(*decode.Row) error) (decode.Report, error)
	// confirm fails if the run cannot go on without the files that have stopped.
	confirm(ctx context.Context, stage *loader.Stage, files []*file) error
	// regrouped returns, by id, the stored files that are to rank elsewhere unread.
	regrouped(files []*file) map[int64]loader.Position
	// remembered returns the stored contents that the files replace, and that an undo may
	// put back. It maps the id of each to the name of the export that replaces it.
	remembered(files []*file) map[int64]string
	// record writes the manifest, and sums the batch up.
	record(ctx context.Context, tx pgx.Tx, files []*file, promoted loader.Promotion) (*tally, error)
	// blame takes a file or delivery whose rows were refused, and returns the batches to attempt in its place.
	blame(parts []*file, cause error) ([]batch, error)
}

// sourceFeed reads the files in the source.
type sourceFeed struct {
	*run
	typical   map[string]int64 // rows in a recent file, by mount
	remembers bool             // its loads can be undone
}

// recall fetches what new files are compared with: the table's rows by day, and the number and typical size
// of the source's files. It has to come before any of the run's files loads.
func (s sourceFeed) recall(ctx context.Context, tx pgx.Tx, source *config.Table, files []*file) (err error) {
	if source.Replaces != "" && s.total.earlier == nil {
		if s.total.earlier, err = s.table.Rows(ctx, tx); err != nil {
			return err
		}
	}
	if facts := s.total.of(source); facts.hadFiles == nil && source.OnNewColumn == config.WarnOfNewColumn {
		had, err := s.book.HasFiles(ctx, tx, source.Mount)
		if err != nil {
			return err
		}
		facts.hadFiles = &had
	}
	if slices.ContainsFunc(files, func(f *file) bool { return f.loading() && !f.HasRows() }) {
		s.typical[source.Mount], err = s.book.TypicalRows(ctx, tx, source.Mount)
	}
	return err
}

// identify registers the paths that load for the first time, and reserves an id for each later reading.
func (s sourceFeed) identify(ctx context.Context, files []*file) error {
	added := filter(files, func(f *file) bool { return f.loading() && f.id() == 0 })
	reloaded := filter(files, func(f *file) bool { return f.loading() && f.HasRows() })
	if len(added)+len(reloaded) == 0 {
		return nil
	}
	var ids map[string]int64
	var reserved []int64
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
		ids, err = s.book.Register(ctx, tx, collect(added, (*file).path), s.options.DryRun)
		if err != nil || len(reloaded) == 0 {
			return err
		}
		reserved, err = s.book.Reserve(ctx, tx, len(reloaded), s.options.DryRun)
		return err
	})
	if err != nil {
		return err
	}
	for _, f := range added {
		f.File.ID = ids[f.path()]
		if f.id() == 0 { // another worker has just found it gone, and deleted its record
			f.stop(errOvertaken)
		}
	}
	for i, f := range reloaded {
		f.newID = reserved[i]
	}
	return nil
}

// read reads exactly the version of the file that was seen.
func (s sourceFeed) read(ctx context.Context, stage *loader.Stage, f *file, as decode.File, visit func(*decode.Row) error) (decode.Report, error) {
	d := s.sourceOf(f).Delivery
	vouchedFor := d != nil && (d.Marker != "" || d.ListedIn != "")
	as.MayBeEmpty = vouchedFor && f.Object.ETag != "" // a file without an ETag is unreadable
	as.Open = func(offset, length int64) (io.ReadCloser, error) { return s.store.Read(ctx, f.Object, offset, length) }
	return decode.Read(ctx, s.sourceOf(f).WithAdded(stage.Added()), as, visit)
}

// confirm lets each file be rejected or fail by itself.
func (sourceFeed) confirm(context.Context, *loader.Stage, []*file) error { return nil }

// accumulates reports whether a file's stored content goes on counting beside its new content, as under
// `on_overwrite: accumulate`.
func (r *run) accumulates(f *file) bool { return r.sourceOf(f).Accumulates && f.HasRows() && f.IsNew() }

// newOrigin lets the loader ask for a file id for rows that it writes without reading a file.
func (r *run) newOrigin(tx pgx.Tx) loader.NewOrigin {
	return func(ctx context.Context, path string) (int64, error) {
		return r.book.NewOrigin(ctx, tx, path, r.options.DryRun)
	}
}
