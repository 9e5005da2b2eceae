package index

import (
	"cmp"
	"context"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/loader/internal/table"
)

// File is one content of a path, as far as its rank goes. Its export is its delivery, or else itself.
type File struct {
	ID       int64
	Path     string
	Delivery string         // empty if it stands alone
	Per      string         // the same for the files of one source that agree on replaces_per
	Rank     fileorder.Rank // empty in a table that has yet to be upgraded, which goes by the bytes of the names
	Former   bool           // it is only remembered, and its rows do not count
	Source
}

// Source is what a file's source says of its rows.
type Source struct {
	Mount    string
	Replaces config.Replaces
	Each     bool
}

// SourceOf returns what the source of the file with that path says of its rows.
func SourceOf(cfg *config.Table, path string) Source {
	source := cfg.SourceOf(path)
	return Source{Mount: source.Mount, Replaces: source.Replaces, Each: source.Read.Each != ""}
}

// PerOf returns File.Per for a path: its mount, and a digest of its `replaces_per` values. cfg is that of an open
// table.
func PerOf(cfg *config.Table, path string) string {
	source := cfg.SourceOf(path)
	if len(source.ReplacesPer) == 0 {
		return source.Mount
	}
	digest := NewDigester(source).Of(decode.PathFields(source, path, source.ReplacesPer))
	return source.Mount + hex.EncodeToString(digest[:])
}

// Name returns the name of the file's export.
func (f *File) Name() string { return cmp.Or(f.Delivery, f.Path) }

// SameExport reports whether the two are one file, or parts of one delivery. Either may be nil, for none.
func (f *File) SameExport(other *File) bool {
	if f == nil || other == nil || f.Delivery != other.Delivery {
		return false
	}
	return f.Delivery != "" || f.ID == other.ID
}

// Compare orders files by rank, which keeps the parts of a delivery together. The contents
// of one path come in the order of their ids; a negative one is not yet stored.
func (f *File) Compare(other *File) int {
	return cmp.Or(
		cmp.Compare(f.Rank, other.Rank),
		cmp.Compare(f.Name(), other.Name()),
		cmp.Compare(f.Delivery, other.Delivery),
		cmp.Compare(f.Path, other.Path),
		cmp.Compare(uint64(f.ID), uint64(other.ID)))
}

// Files has files by their ids.
type Files map[int64]*File

// FilesOn returns the files that contain rows of the days.
func FilesOn(ctx context.Context, t table.Table, days []calendar.Day) (Files, error) {
	files := Files{}
	return files, t.Query(ctx, "files on days", func(f table.Fields) { files[f.Int8(0)] = fileOf(t, f) }, t.Name, days)
}

// AllFiles returns every file that contains rows, and every snapshot.
func AllFiles(ctx context.Context, t table.Table) (Files, error) {
	days, err := AllDays(ctx, t)
	if err != nil {
		return nil, err
	}
	return FilesOn(ctx, t, append(days, table.NoDay))
}

// fileOf reads the five columns with which every statement about memberships starts.
func fileOf(t table.Table, f table.Fields) *File {
	path := string(f[1])
	return &File{ID: f.Int8(0), Path: path, Delivery: string(f[2]), Per: string(f[3]), Rank: fileorder.Rank(f[4]), Source: SourceOf(t.Config, path)}
}

// Sorted returns the files from the least up.
func (files Files) Sorted() []*File { return slices.SortedFunc(maps.Values(files), (*File).Compare) }

// Standing is where a file ranks among some others.
type Standing struct {
	File   int32 // its position, from 1 up
	Export int32 // the position of the least file in its export
	Per    int32 // the position of the least file with the same File.Per
	Source
}

// Order has the standing of each file. An unknown one is the least.
type Order map[int64]Standing

// Order ranks the files.
func (files Files) Order() Order {
	order := make(Order, len(files))
	pers := map[string]int32{}
	var last *File
	var standing Standing
	for _, file := range files.Sorted() {
		standing.File++
		if !file.SameExport(last) {
			standing.Export = standing.File
		}
		if pers[file.Per] == 0 {
			pers[file.Per] = standing.File
		}
		standing.Per = pers[file.Per]
		standing.Source = file.Source
		order[file.ID] = standing
		last = file
	}
	return order
}

// Compare orders places by file, and then by line.
func (o Order) Compare(a, b Place) int {
	if a.File == b.File {
		return cmp.Compare(a.Line, b.Line)
	}
	return cmp.Compare(o[a.File].File, o[b.File].File)
}

// SameExport reports whether two places are in one file, or in parts of one delivery.
func (o Order) SameExport(a, b Place) bool {
	return a.File == b.File || o[a.File].Export == o[b.File].Export
}
