// Package decode reads an exported file into the rows of a table, in
// PostgreSQL's binary COPY form.
//
// Package format splits the file into cells and package value encodes each
// one. This package decides which cell feeds which column, and what becomes of
// a row or a file that is at fault.
package decode

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/hold"
)

// FetchedWhole is the size up to which Read fetches a file before it visits any row.
const FetchedWhole = input.SmallFile

// WithReserve has Read call reserve as it unpacks a file, and before it takes much
// memory in order to. An error from reserve ends the reading.
func WithReserve(ctx context.Context, reserve func(bytes int64) error) context.Context {
	return input.WithReserve(ctx, reserve)
}

// Known reports whether path has the extension of a zip archive or of a format
// that can be read, in any case, plain or with that of a compression.
func Known(path string) bool { return format.Known(path) }

// HeaderKey is the same for headers that differ only in case, spacing and punctuation.
func HeaderKey(header string) string { return record.Key(header) }

// File is one version of a stored file.
type File struct {
	Path string // as in the manifest; it tells the source, and is used for from_path and messages
	Size int64
	// Open streams length bytes from offset. It is called again, maybe before
	// the first stream is closed, to look ahead and for ranges of Parquet.
	Open    func(offset, length int64) (io.ReadCloser, error)
	Repairs map[int64]Repair // by line
	// MayBeEmpty gives no rows for a file that is, or unpacks to, zero bytes. Else that is a failed export.
	MayBeEmpty bool

	// Without Compute, the columns that have `sql` are null.
	Compute       Compute
	Recognize     Recognize // may be nil
	Erasures      Erasures
	RetiredBefore *calendar.Day // the first day that is not retired; nil if none is
	Orders        *ErasedOrders // Read fills it in, for MustReread
}

// Report is what is worth telling about a file besides its rows.
type Report struct {
	Unused   []string     // headers, top-level JSON keys or Parquet columns that no declared column reads, and that are not ignored
	Added    []string     // under `on_new_column: add`, the columns that those make. Their values are read only if the table has them.
	Warnings []string     // without the path, so that equal ones can be grouped
	Skipped  int64        // lines that `skip_matching` left out
	Sections Sections     // as far as they were read, even if visit ended that
	Doubts   []hold.Doubt // those that the file raises by itself

	// These let the caller compare a file with the one before it.
	Lacking []string // the columns for which it has no field, in some section or in all
	Filled  []string // the columns, of those read from fields, that have a value in some row
	Ending  Ending
}

// Ending is how a plain or compressed CSV file ends. It is the only evidence of whether
// such a file is whole, as the format has no end marker. It is zero for any other file.
type Ending = record.Ending

// Rejection says that a file's content is at fault, so reading it again will
// not help. Section, Line and Column are zero where they do not apply.
type Rejection struct {
	Path     string
	Section  string
	Line     int64 // within the section
	Column   string
	Reason   string
	NeedsKey bool // the same content may load with other keys
}

func (r *Rejection) Error() string {
	place := r.Path
	if r.Section != "" {
		place += ": " + r.Section
	}
	if r.Line > 0 {
		place += fmt.Sprintf(": line %d", r.Line)
	}
	if r.Column != "" {
		place += ": column " + r.Column
	}
	return place + ": " + r.Reason
}

// Read streams the file's rows in line order, except that those which are Stored may come early.
// The row and its bytes are valid only during visit. A *Rejection may follow any number of rows; an error from
// the store, the database, visit or ctx is never turned into one.
func Read(ctx context.Context, table *config.Table, file File, visit func(*Row) error) (Report, error) {
	source := format.NewFile(ctx, file.Path, file.Size, file.Open, table.SourceOf(file.Path).Read.PGP)
	defer source.Close()
	var stopped error // an error of Compute, visit or ctx, which is never the content's fault
	if compute := file.Compute; compute != nil {
		file.Compute = func(column config.Column, rows int, inputs [][]byte) (values []byte, failures map[int]error, _ error) {
			values, failures, stopped = compute(column, rows, inputs)
			return values, failures, stopped
		}
	}
	d := newDecoder(table, file, source)
	rows := 0
	err := d.run(func(row *Row) error {
		rows++
		if rows%cancelInterval == 0 {
			stopped = ctx.Err()
		}
		if stopped == nil {
			stopped = visit(row)
		}
		return stopped
	})
	isContentsFault := source.Failure() == nil && ctx.Err() == nil
	switch {
	case source.Untrusted != nil && isContentsFault:
		return Report{}, Reject(file.Path, source.Untrusted)
	case stopped != nil:
		return Report{Sections: d.sections}, stopped
	case source.Failure() != nil:
		return Report{}, source.Failure()
	case ctx.Err() != nil:
		return Report{}, ctx.Err()
	case err != nil:
		return Report{}, Reject(file.Path, err)
	}
	return d.report(), nil
}

// cancelInterval is how many rows may pass between looks at the context.
const cancelInterval = 1024

// Reject words an error of package format as the rejection of a file.
func Reject(path string, err error) *Rejection {
	rejection := &Rejection{Path: path, Reason: err.Error()}
	if fault, ok := errors.AsType[*record.Error](err); ok {
		rejection.Section, rejection.Line, rejection.Column = fault.Section, fault.Line, fault.Column
		rejection.NeedsKey = fault.Setting == format.KeySetting
	}
	// The message is stored in PostgreSQL, and may quote a corrupt file.
	rejection.Column, rejection.Reason = storable(rejection.Column), storable(rejection.Reason)
	return rejection
}
