package ingest

import (
	"context"
	"errors"
)

// ExtractOptions say what to extract. The zero value takes the changed rows of
// every table that has an `extract` setting.
type ExtractOptions struct {
	// Table names the only table to extract.
	Table string
	// Full reads every row, whatever the watermark.
	Full bool
}

// Extraction is what one extract did. Its JSON is that of `orderly extract --json`.
type Extraction struct {
	Table  string `json:"table"`
	Status Status `json:"status"`

	File      string   `json:"file"`      // relative to the source; empty if nothing had changed
	Rows      int64    `json:"rows"`      // in that file
	Watermark string   `json:"watermark"` // the greatest cursor value read so far, if any
	Warnings  []string `json:"warnings"`

	Error string `json:"error,omitempty"`
	Err   error  `json:"-"`
}

// Extract exports the changed rows of live PostgreSQL tables as Parquet files
// in their sources, for Sync to load. It returns a result for each table that
// has an `extract` setting, and the error joins theirs.
func (w *Worker) Extract(context.Context, ExtractOptions) ([]Extraction, error) {
	return nil, errors.ErrUnsupported
}
