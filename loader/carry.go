package loader

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/carry"
	"github.com/orderly/orderly/loader/internal/table"
	"github.com/orderly/orderly/loader/internal/upgrade"
)

// Spool has the stored rows of some files, so that they outlast a rebuild.
type Spool struct {
	// Settings and Table are what to load its rows under.
	Settings *config.Table
	Table    *Table

	rows *carry.Spool
}

// Spool sets the stored rows of the files aside, whatever settings or release
// wrote them. erases says whether the table has ever had an erasure. The caller
// holds the table's lock, and goes on to Rebuild in tx.
func (t *Table) Spool(ctx context.Context, tx pgx.Tx, files []int64, erases bool, old OldFiles) (*Spool, error) {
	format, err := t.Format(ctx, tx)
	if err != nil {
		return nil, err
	}
	rows, err := carry.Fill(ctx, t.named(tx), files, erases, func(standing table.Table) (err error) {
		if format < Format {
			_, err = upgrade.From(ctx, standing, format, old)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Spool{Settings: rows.Table, Table: New(rows.Table, false), rows: rows}, nil
}

// Read is decode.Read for a file's stored rows, into a Stage of s.Table.
func (s *Spool) Read(ctx context.Context, into *Stage, id int64, file decode.File, visit func(*decode.Row) error) error {
	return s.rows.Read(ctx, into.output, id, file, visit)
}

// Lost returns how many rows a file should have had stored, but had not.
func (s *Spool) Lost(id int64) int64 { return s.rows.Files[id].Lost }

// Review returns the warnings about files that have been carried, which are given by id with their paths. It fails
// with a *decode.Rejection if a trigger has changed a row for the second time.
func (s *Spool) Review(ctx context.Context, tx pgx.Tx, paths map[int64]string) (warnings []string, err error) {
	ids := slices.Collect(maps.Keys(paths))
	open, err := table.Open(ctx, tx, s.Settings, false)
	if err != nil || !open.AltersRows {
		return s.rows.Warnings(ids), err
	}
	altered, err := s.rows.FindAltered(ctx, open, ids)
	if err == nil && altered != nil {
		err = &decode.Rejection{Path: paths[altered.File], Line: altered.Line, Column: altered.Column,
			Reason: "a BEFORE INSERT trigger changes the value, which has been through the triggers before: disable it for the rebuild"}
	}
	return append(s.rows.Warnings(ids), "carried rows that were in the table went through its BEFORE INSERT triggers a second time"), err
}
