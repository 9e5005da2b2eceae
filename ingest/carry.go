package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/erasure"
	"github.com/orderly/orderly/objstore"
)

// This file is `reingest --rebuild --keep-missing`. It sets aside, in a spool, the stored rows of
// each content that it may be unable to read, and leaves that content in the manifest. The sweep
// into the new table then treats those files as any sync would. Whatever the sweep has not replaced
// or removed is carried: it loads from the spool.

// errCarryMore has a rebuild start over, and set more files aside.
var errCarryMore = errors.New("the sweep left out files whose rows were not set aside")

// carrier remembers what earlier attempts at a rebuild with --keep-missing have found out.
type carrier struct {
	unread map[int64]bool // the files that an attempt expected to load, and could not
}

func (c *carrier) build(ctx context.Context, r *run, tx pgx.Tx, found inventory) error {
	mayCarry, expected := c.divide(r, found)
	spooled := slices.Concat(mayCarry, found.remembered)
	spool, err := setAside(ctx, r, tx, spooled)
	if err != nil {
		return err
	}
	return refill(ctx, planner{r, toCarry}, tx, spooled, func() error {
		loaded := map[string]bool{}
		for _, path := range r.total.loaded {
			loaded[path] = true
		}
		if unread := filter(expected, func(f *file) bool { return !loaded[f.path()] }); len(unread) > 0 {
			for _, f := range unread {
				c.unread[f.id()] = true
			}
			return errCarryMore
		}
		files, err := filesToCarry(ctx, r, tx, mayCarry, loaded)
		if err == nil && len(files) > 0 {
			err = carry(ctx, *r, tx, spool, files)
		}
		if err != nil {
			return err
		}
		return carryRemembered(ctx, r, tx, spool, found.remembered)
	})
}

// divide returns the ids of the contents that may have to be carried, and the files that are expected to load from the source.
func (c *carrier) divide(r *run, found inventory) (mayCarry []int64, expected []*file) {
	for _, f := range found.withRows {
		deliveryStands := f.Delivery != nil && f.Delivery.Stands()
		keepsStoredRows := f.File.Status == manifest.Rejected || f.Waits() || deliveryStands
		cannotBeRead := !f.Present() || keepsStoredRows || c.unread[f.id()]
		if cannotBeRead || r.accumulates(f) {
			mayCarry = append(mayCarry, f.id())
		} else {
			expected = append(expected, f)
		}
	}
	for _, former := range found.formers {
		mayCarry = append(mayCarry, former.ID)
	}
	return mayCarry, expected
}

// setAside copies the stored rows of the contents into a spool. It returns nil if there are no contents.
func setAside(ctx context.Context, r *run, tx pgx.Tx, contents []int64) (*loader.Spool, error) {
	if len(contents) == 0 {
		return nil, nil
	}
	erases, err := erasure.For(r.cfg).Ever(ctx, tx)
	if err != nil {
		return nil, err
	}
	old, err := r.oldFiles(ctx, tx)
	if err != nil {
		return nil, err
	}
	return r.table.Spool(ctx, tx, contents, erases, old)
}

// filesToCarry returns a file for each of the contents that the sweep has neither replaced
// nor removed. loaded has the paths that the sweep read.
func filesToCarry(ctx context.Context, r *run, tx pgx.Tx, ids []int64, loaded map[string]bool) (files []*file, err error) {
	contents, sizes, err := r.book.Contents(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	states, err := r.arrivals.Deliveries(ctx, tx, "")
	if err != nil {
		return nil, err
	}
	deliveries := map[string]*plan.Delivery{}
	for i, content := range contents {
		if loaded[content.Path] && !content.Former {
			continue
		}
		unit := plan.Unit{File: content, Object: objstore.Object{Path: content.Path, ETag: content.StoredETag, Size: sizes[i]}, Action: plan.Load}
		if name := content.Delivery; name != "" && !content.Remembered {
			if deliveries[name] == nil {
				deliveries[name] = &plan.Delivery{Delivery: states[name]}
				deliveries[name].Name = name
			}
			unit.Delivery = deliveries[name]
			unit.Delivery.Parts = append(unit.Delivery.Parts, unit)
		}
		files = append(files, &file{Unit: unit})
	}
	return files, nil
}

// carry loads the files from the spool, in a copy of the run.
func carry(ctx context.Context, r run, tx pgx.Tx, spool *loader.Spool, files []*file) error {
	r.cfg, r.table = spool.Settings, spool.Table
	names := map[int64]string{}
	for _, f := range files {
		names[f.id()] = contentName(f)
		r.total.warnings.about(contentName(f), "not read again; the stored rows were carried into the new settings")
		if lost := spool.Lost(f.id()); lost > 0 {
			r.total.warnings.about(contentName(f), words.Count(lost, "row")+" had been deleted by hand, and could not be carried")
		}
	}
	if err := (planner{&r, toCarry}).loadAll(ctx, spoolFeed{&r, spool}, files); err != nil {
		return err
	}
	warnings, err := spool.Review(ctx, tx, names)
	if rejection, ok := errors.AsType[*decode.Rejection](err); ok {
		return config.Errorf("%s: %s", notCarried, rejection)
	}
	r.total.warnings.general(warnings...)
	return err
}

// rememberedToCarry returns the ids of the former contents that an undo may still need.
func rememberedToCarry(ctx context.Context, r *run, tx pgx.Tx) ([]int64, error) {
	format, err := r.table.Format(ctx, tx)
	if err != nil {
		return nil, err
	}
	if isDropped := format == 0; isDropped {
		return nil, r.book.ForgetLoads(ctx, tx)
	}
	remembered, err := r.book.Remembered(ctx, tx)
	return idsOf(remembered), err
}

// carryRemembered carries the former contents that an undo may still need. If one of their rows does not fit
// the new settings, the rebuild goes on, and earlier runs can no longer be undone.
func carryRemembered(ctx context.Context, r *run, tx pgx.Tx, spool *loader.Spool, ids []int64) error {
	files, err := filesToCarry(ctx, r, tx, ids, nil)
	if err != nil || len(files) == 0 {
		return err
	}
	err = pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
		inner := r.within(tx)
		inner.cfg, inner.table, inner.journal = spool.Settings, spool.Table, &journal{}
		return planner{inner, toCarry}.loadAll(ctx, spoolFeed{inner, spool}, files)
	})
	if _, isRefused := errors.AsType[*config.Error](err); !isRefused {
		return err
	}
	r.total.warnings.general("no earlier run can be undone any more, as a former content does not fit the new settings")
	return r.book.ForgetLoads(ctx, tx)
}

// contentName names a file in a message, with the ETag if it is a former content.
func contentName(f *file) string {
	if f.File.Former {
		return f.path() + "@" + f.File.StoredETag
	}
	return f.path()
}
