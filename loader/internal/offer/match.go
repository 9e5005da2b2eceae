package offer

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/runs"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// matchedDay has the stored row for each staged hash of one day.
type matchedDay struct {
	size       int // how many numbers the day has now
	files      []matchedFile
	duplicates [][]int32 // as index.Matcher gives them, in a table where files share no rows
}

type matchedFile struct {
	*stage.File
	packed []byte
}

// match is a hash without its digests, and with the number of its row.
type match struct {
	number, rows int32
	line         int64
	siblings     uint16

	added, sent, repeat, dropped, warned bool
}

var matchCounting = runs.Counting{0, 1}

func recordOf(number int32, added bool, h *stage.RowHash) runs.Record {
	flags := runs.Flags(added, h.Sent, h.Repeat, h.Dropped, h.Warned)
	return runs.Record{int64(number), h.Line, flags, int64(h.Rows), int64(h.Siblings)}
}

func (f matchedFile) matches() iter.Seq[*match] {
	return func(yield func(*match) bool) {
		for r, count := range runs.Unpack(f.packed, matchCounting) {
			m := match{
				number: int32(r[0]), line: r[1], rows: int32(r[3]), siblings: uint16(r[4]),
				added: runs.Flag(r[2], 0), sent: runs.Flag(r[2], 1), repeat: runs.Flag(r[2], 2), dropped: runs.Flag(r[2], 3), warned: runs.Flag(r[2], 4),
			}
			for range count {
				if !yield(&m) {
					return
				}
				m.number += min(m.number, 1) // zero does not count up
				m.line++
			}
		}
	}
}

// match numbers the hashes that the files have on a day, of which so many were sent.
func (r *recorder) match(ctx context.Context, date calendar.Day, files []*stage.File, sent int) (matchedDay, error) {
	matched := matchedDay{size: r.Days.Size(date)}
	if len(files) == 0 {
		return matched, nil
	}
	if err := r.Staged.FetchHashes(ctx, date, files); err != nil {
		return matched, err
	}
	digests, err := index.LoadDigests(ctx, r.table, date, matched.size, sent+1)
	if err != nil {
		return matched, err
	}
	scopes, err := r.scopesOn(ctx, date)
	if err != nil {
		return matched, err
	}
	m := index.NewMatcher(digests, r.Days.Numbers(date), scopes, sent+1)
	files = slices.SortedStableFunc(slices.Values(files), func(a, b *stage.File) int { return cmp.Compare(r.sharingOf(a), r.sharingOf(b)) })
	anyApart := r.sharingOf(files[0]) == apart
	if anyApart {
		r.takeRowsOfOthers(m, date)
	}
	for i, file := range files {
		startsExport := i == 0 || !file.SameExport(files[i-1].File)
		switch sharing := r.sharingOf(file); {
		case sharing == borrows:
			m.ReleaseAll()
		case sharing == shares && startsExport && r.countsDuplicates():
			if err := r.beginExport(ctx, m, date, file.Delivery); err != nil {
				return matched, err
			}
		}
		m.Scope = r.scopes[file.Mount]
		packed, err := r.matchFile(m, file, date)
		if err != nil {
			return matched, err
		}
		matched.files = append(matched.files, matchedFile{file, packed})
	}
	matched.size = len(digests.Rows)
	if anyApart {
		matched.duplicates = m.Duplicates()
	}
	if r.table.Auditing {
		return matched, nil
	}
	return matched, r.digests.Add(ctx, digests)
}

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

// scopesOf numbers the sources whose files share rows with no other's, by their mounts. Whether a row is replaced,
// and whether it is an order by itself, follows from its best source. So all that contain it must agree on that.
func scopesOf(cfg *config.Table) map[string]uint16 {
	scopes := map[string]uint16{}
	for i, source := range cfg.Sources {
		if source.Replaces != "" || source.Read.Each != "" && cfg.ManyRowsPerKey {
			scopes[source.Mount] = uint16(i + 1)
		}
	}
	return scopes
}

// scopesOn returns that of each row of a day, or nil if there are none.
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
	scopeOf := index.Remember(func(file int64) uint16 { return r.scopes[cmp.Or(r.order[file].Mount, mounts[file])] })
	for number, file := range r.Days.BestFiles(date) {
		scopes[number] = scopeOf(file)
	}
	return scopes, err
}

// countsDuplicates reports whether identical rows each count. With one row per key, only one of them could win.
func (r *recorder) countsDuplicates() bool { return !r.table.Keyed || r.table.Many }

func (r *recorder) matchFile(m *index.Matcher, file *stage.File, date calendar.Day) ([]byte, error) {
	packer, takes := runs.NewPacker(matchCounting, nil), r.countsDuplicates()
	for h := range r.Staged.Hashes(file, date) {
		number, added := m.Match(&h.Digest, &h.Inputs, takes)
		if added && !h.Sent {
			return nil, table.ErrStartOver
		}
		if h.Sent && h.Inputs != (index.Digest{}) && h.Inputs != m.Digests.Inputs[number] {
			m.Digests.Set(number, &h.Digest, &h.Inputs)
		}
		record := recordOf(number, added, h)
		packer.Add(&record, 1)
	}
	return packer.Bytes(), nil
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
