package upgrade

import (
	"context"

	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// originPool gives out each origin once.
type originPool struct {
	Files
	reserved lines // the old origins of visible rows
	taken    lines
	spares   map[int64][]int64 // further ids for the path of each file
}

// lines has some lines of each file.
type lines map[int64]*table.Bitmap

// add adds a line, and reports whether it was not there.
func (l lines) add(p index.Place) bool {
	if l.has(p) {
		return false
	}
	if l[p.File] == nil {
		l[p.File] = &table.Bitmap{}
	}
	l[p.File].Add(p.Line)
	return true
}

func (l lines) has(p index.Place) bool { return l[p.File] != nil && l[p.File].Has(p.Line) }

func newOriginPool(files Files) *originPool {
	return &originPool{Files: files, reserved: lines{}, taken: lines{}, spares: map[int64][]int64{}}
}

// reserveOld reserves the old origins of a day's visible rows, so that as few rows of the table as possible have
// to change.
func (o *originPool) reserveOld(day *index.Day) error {
	for i := range day.Rows {
		if row := &day.Rows[i]; row.Visible > 0 {
			o.reserved.add(day.Origin(row))
		}
	}
	return nil
}

// takeOld takes a row's old origin, and reports false if another row has taken it first.
func (o *originPool) takeOld(oldOrigin index.Place) bool { return o.taken.add(oldOrigin) }

// take returns an unused origin for a row that a file has on a line. If need be, that is under another id for the
// file's path.
func (o *originPool) take(ctx context.Context, source index.Place) (index.Place, error) {
	if !o.reserved.has(source) && o.taken.add(source) {
		return source, nil
	}
	for i := 0; ; i++ {
		if i == len(o.spares[source.File]) {
			id, err := o.NewOrigin(ctx, o.Paths[source.File])
			if err != nil {
				return index.Place{}, err
			}
			o.spares[source.File] = append(o.spares[source.File], id)
		}
		if origin := (index.Place{File: o.spares[source.File][i], Line: source.Line}); o.taken.add(origin) {
			return origin, nil
		}
	}
}
