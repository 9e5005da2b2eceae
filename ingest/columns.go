package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
)

// This file does as `on_new_column` says. Under `add`, a batch is first applied and judged without its new columns,
// so that content which is rejected or held adds none. It is then rolled back, and tried again once the table has them.

var errNewColumns = errors.New("the table lacks some columns")

// judgeColumns rejects the files whose headers that no column reads keep them from loading: all such files
// under `reject`, and under `add` those whose columns the table cannot take.
func (r reader) judgeColumns(ctx context.Context, files []*file) error {
	added := r.stage.Added()
	room := max(config.MaxColumns-len(r.cfg.WithAdded(nil).Fields()), len(added))
	for _, f := range filter(files, func(f *file) bool { return len(f.report.Unused) > 0 }) {
		if r.cfg.OnNewColumn == config.RejectNewColumn {
			f.stop(f.rejection(0, "no column reads %s, and on_new_column is reject: declare it under `columns`, or name it in `ignore_columns`",
				quoted(f.report.Unused)))
		}
		if r.cfg.OnNewColumn != config.AddNewColumn {
			continue
		}
		merged := decode.MergeNames(added, f.report.Added)
		names := strings.Join(f.report.Added, " ")
		fitted, err := r.worker.charset.Fit(ctx, r.tx, names)
		switch {
		case err != nil:
			return err
		case fitted != names:
			f.stop(f.rejection(0, "the database's encoding cannot hold the name of a column among %s: name that header in `ignore_columns`", firstFew(f.report.Added)))
		case len(merged) > room:
			f.stop(f.rejection(0, "with %s, the table would have more than the limit of %d columns: name some in `ignore_columns`",
				firstFew(merged[len(added):]), config.MaxColumns))
		default:
			added = merged
		}
	}
	return nil
}

// newColumns returns the columns that the files would add or rename.
func (r *run) newColumns(stage *loader.Stage, files []*file) []string {
	var wanted []string
	for _, f := range filter(files, (*file).loading) {
		wanted = append(wanted, f.report.Added...)
	}
	had := stage.Added()
	merged := decode.MergeNames(had, wanted)
	if r.options.DryRun { // it renames none
		return merged[len(had):]
	}
	return slices.DeleteFunc(merged, func(name string) bool { return slices.Contains(had, name) })
}

func (r *run) addColumns(ctx context.Context, names []string) error {
	warnings, err := pg.Get(ctx, r.db, func(tx pgx.Tx) ([]string, error) {
		if err := r.lock(ctx, tx); err != nil {
			return nil, err
		}
		return r.table.AddColumns(ctx, tx, names)
	})
	if err != nil {
		return err
	}
	r.total.warnings.general(warnings...)
	if r.options.DryRun {
		for _, name := range names {
			r.total.Alterations = append(r.total.Alterations, "add column "+name)
		}
	}
	return nil
}

// confirmColumns has a batch start over if another worker has added columns since it was staged. The caller
// holds the lock.
func (r *run) confirmColumns(ctx context.Context, tx pgx.Tx, stage *loader.Stage) error {
	added, err := r.table.Added(ctx, tx)
	if err == nil && !slices.Equal(added, stage.Added()) {
		return loader.ErrStartOver
	}
	return err
}

// warnOfNewColumns warns once of each header that no column reads, naming the first file that has it. loaded
// has the files of one source that the batch has loaded.
func (s sourceFeed) warnOfNewColumns(ctx context.Context, tx pgx.Tx, w *warnings, source *config.Table, loaded []*file) error {
	if s.cfg.OnNewColumn != config.WarnOfNewColumn {
		return nil
	}
	var headers []string
	firstIn := map[string]*file{}
	for _, f := range loaded {
		for _, header := range f.report.Unused {
			header, err := s.worker.charset.Fit(ctx, tx, header)
			if err != nil {
				return err
			}
			if firstIn[header] == nil {
				headers = append(headers, header)
				firstIn[header] = f
			}
		}
	}
	news, err := s.book.NoteHeaders(ctx, tx, source.Mount, headers)
	if err != nil || len(news) == 0 {
		return err
	}
	for _, f := range loaded {
		own := slices.DeleteFunc(slices.Clone(news), func(header string) bool { return firstIn[header] != f })
		if len(own) > 0 {
			w.about(f.path(), fmt.Sprintf("new column not loaded: %s; declare it under `columns`, name it in `ignore_columns` or, "+
				"if a header was renamed, add it to that column's `from`", quoted(own)))
		}
	}
	if isFirstLoad := !*s.total.of(source).hadFiles; isFirstLoad {
		return nil
	}
	inNewContent := slices.DeleteFunc(news, func(header string) bool { return !firstIn[header].IsNew() })
	return s.book.NoteNewHeaders(ctx, tx, source.Mount, inNewContent)
}
