package rank

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Explained is a row that one line of a file gives for a key, with its verdict.
type Explained struct {
	Offer
	Verdict     Verdict
	Path        string
	VersionText *string
	Row         json.RawMessage
}

// Explain returns every line of every file that has the key, the greatest first.
// The transaction must see one snapshot throughout.
func Explain(ctx context.Context, t table.Table, key []string) ([]Explained, error) {
	byDay := map[calendar.Day][]Explained{} // each at its origin
	err := t.Query(ctx, "rows of a key", func(f table.Fields) {
		origin := index.Place{File: f.Int8(4), Line: f.Int8(5)}
		stored := Explained{Row: slices.Clone(f[2]), Offer: Offer{Version: f.Int8(0), Place: origin, Dropped: f.Bool(6)}}
		if f[1] != nil {
			stored.VersionText = new(string(f[1]))
		}
		byDay[f.Day(3)] = append(byDay[f.Day(3)], stored)
	}, key)
	if err != nil {
		return nil, err
	}

	var all []Explained
	files := index.Files{}
	err = index.EachDay(ctx, t, calendar.Days(byDay), func(day *index.Day) error {
		memberships, err := index.Memberships(ctx, t, day.Date, nil)
		for _, m := range memberships {
			files[m.ID] = m.File
		}
		all = append(all, sourcesOf(day, memberships, byDay[day.Date])...)
		return err
	})
	if err != nil || len(all) == 0 {
		return nil, err
	}

	rule := RuleOf(t, files.Order())
	slices.SortStableFunc(all, func(a, b Explained) int { return rule.Compare(b.Offer, a.Offer) })
	offers := make([]Offer, len(all))
	for i := range all {
		offers[i] = all[i].Offer
	}
	for i, verdict := range rule.Judge(nil, offers) {
		all[i].Verdict = verdict
	}
	return all, nil
}

// sourcesOf repeats some stored rows of a day for each line that has them.
func sourcesOf(day *index.Day, memberships []index.Membership, stored []Explained) (found []Explained) {
	var finder index.Finder
	finder.Reset(day)
	byNumber := map[int32][]Explained{}
	for _, s := range stored {
		number := finder.Number(s.Place, s.Dropped)
		byNumber[number] = append(byNumber[number], s)
	}
	greatest := map[int32]*index.File{}
	for _, m := range memberships {
		for number, place := range m.Rows(len(day.Rows)) {
			for _, s := range byNumber[number] {
				greatest[number] = cmp.Or(greatest[number], m.File)
				isBelowOwner := index.Replaceable(m.Replaces, s.Dropped) && !m.SameExport(greatest[number])
				s.Place = place
				s.Path = m.Path
				s.Replaced = day.Rows[number].Replaced || isBelowOwner
				found = append(found, s)
			}
		}
	}
	return found
}
