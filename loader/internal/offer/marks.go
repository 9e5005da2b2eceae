package offer

import (
	"cmp"
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// markedFile is the marks that one file left on one day, in the order of their lines.
type markedFile struct {
	*stage.File
	id      int64
	marks   []stored.Mark
	entries []stored.Entry // the stored row of each, once they are matched
}

// readMarks returns each day's files from the least up, less the rows that were refused.
func (r *recorder) readMarks(ctx context.Context, days []calendar.Day) (map[calendar.Day][]*markedFile, error) {
	byDay := map[calendar.Day][]*markedFile{}
	spilt := map[calendar.Day]map[int64]*markedFile{}
	for _, day := range days {
		for _, id := range r.filesOn[day] {
			file := &markedFile{File: r.Staged.Files[id], id: id}
			on := file.Days[day]
			file.marks, byDay[day] = make([]stored.Mark, 0, on.Marks), append(byDay[day], file)
			for _, packed := range on.Held {
				file.add(packed)
			}
			if on.Held = nil; len(file.marks) < cap(file.marks) {
				if spilt[day] == nil {
					spilt[day] = map[int64]*markedFile{}
				}
				spilt[day][id] = file
			}
		}
	}
	if len(spilt) > 0 {
		if err := r.table.Query(ctx, "read marks", func(f table.Fields) { spilt[f.Day(0)][f.Int8(1)].add(f[2]) }, calendar.Days(spilt)); err != nil {
			return nil, err
		}
	}
	for _, files := range byDay {
		slices.SortFunc(files, func(a, b *markedFile) int { return a.Compare(b.Holder) })
		for _, file := range files {
			file.heed(r.Staged)
		}
	}
	return byDay, nil
}

func (f *markedFile) add(packed []byte) {
	for len(packed) > 0 {
		f.marks = append(f.marks, stored.Mark{})
		packed = f.marks[len(f.marks)-1].Read(packed)
	}
}

// heed puts the marks in order, and in line with what the rules said of their rows.
func (f *markedFile) heed(staged *stage.Output) {
	slices.SortFunc(f.marks, func(a, b stored.Mark) int { return cmp.Compare(a.ID(), b.ID()) })
	if staged.Refused.Len() > 0 {
		f.marks = slices.DeleteFunc(f.marks, func(mark stored.Mark) bool { return staged.Refused.Has(f.id, mark.ID()) })
	}
	for i := range f.marks {
		if mark := &f.marks[i]; staged.Dropped.Has(f.id, mark.ID()) {
			mark.Digest = mark.Digest.Dropped()
		}
	}
}
