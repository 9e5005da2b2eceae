package offer

import (
	"cmp"
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/stage"
)

// sharing says which stored rows a file may have. Files are matched in this order.
type sharing uint8

const (
	apart   sharing = iota // only those that no other file contains
	shares                 // any that the rest of its delivery does not
	borrows                // any at all, as it is a former content
)

func (r *recorder) sharingOf(file *stage.File) sharing {
	switch {
	case file.Former:
		return borrows
	case r.table.Keyed || file.Replaces != "":
		return shares
	}
	return apart
}

// scopesOf gives a scope, by its mount, to each source whose files may share rows with no other source's. Whether
// a row is replaced, and whether it is an order by itself, follows from its best source. So all the files that
// contain a row must agree on that.
func scopesOf(cfg *config.Table) map[string]uint16 {
	scopes := map[string]uint16{}
	for i, source := range cfg.Sources {
		if source.Replaces != "" || source.Read.Each != "" && cfg.ManyRowsPerKey {
			scopes[source.Mount] = uint16(i + 1)
		}
	}
	return scopes
}

// scopesOn returns the scope of each row of a day, or nil if the table has only one.
func (r *recorder) scopesOn(ctx context.Context, date calendar.Day) ([]uint16, error) {
	if len(r.scopes) == 0 {
		return nil, nil
	}
	formers, err := index.FormerMemberships(ctx, r.table, date)
	mounts := map[int64]string{} // of the files that may have been the last best source of a remembered row
	for _, m := range formers {
		mounts[m.ID] = m.Mount
	}
	for id, file := range r.Staged.Files {
		mounts[id] = file.Mount
	}
	scopes := make([]uint16, r.Days.Size(date))
	scopeOf := index.MemoLast(func(file int64) uint16 { return r.scopes[cmp.Or(r.order[file].Mount, mounts[file])] })
	for number, file := range r.Days.BestFiles(date) {
		scopes[number] = scopeOf(file)
	}
	return scopes, err
}

// takeRowsOfOthers leaves free only the rows that no file contains any more.
func (r *recorder) takeRowsOfOthers(m *index.Matcher, date calendar.Day) {
	for number, row := range r.Days.Numbers(date) {
		m.SetTaken(number, !row.Remembered)
	}
	for _, withdrawn := range r.Withdrawn[date] {
		if _, returns := r.Withdrawal.Regrouped[withdrawn.ID]; returns {
			continue
		}
		for number := range withdrawn.Rows(r.Days.Size(date)) {
			m.SetTaken(number, false)
		}
	}
}

// beginExport leaves free all the rows but those of the delivery's parts that the batch does not read.
func (r *recorder) beginExport(ctx context.Context, m *index.Matcher, date calendar.Day, delivery string) (err error) {
	m.ReleaseAll()
	var unread []index.Membership
	if r.partial[delivery] {
		unread, err = index.MembershipsOf(ctx, r.table, date, delivery)
	}
	for _, regrouped := range r.regroupedOn(date) {
		if delivery != "" && regrouped.Delivery == delivery {
			unread = append(unread, regrouped)
		}
	}
	for _, part := range unread {
		for number := range part.Rows(r.Days.Size(date)) {
			m.SetTaken(number, true)
		}
	}
	return err
}
