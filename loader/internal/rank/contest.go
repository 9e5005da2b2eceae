package rank

import (
	"context"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// rival is one copy of a row whose key is ranked.
type rival struct {
	key     int64 // the same for the rivals of one key
	content int64 // a hash of its values, but for the version

	where    stored.Where
	day, in  calendar.Day // in is the month that the table has it in
	tid      table.TID
	label    stored.Place // unless it is kept
	number   int32
	competes bool // it stands for its stored row, which some file holds

	// Offer has the row's greatest holder or, if that is another, the one by which it wins.
	Offer
	shownAs     stored.Place // before the batch
	lesser      stored.Place // a replaced holder of a row that is not replaced, if that matters
	unversioned bool         // its version is null
	offeredBy   int64        // the batch's file that was written last, of those that hold it
	keyShows    bool         // some rival of its key wins
	wins        bool
	siblings    uint16
}

// contest ranks the keys in the temp table of rivals, some thousands at a time,
// and notes the verdicts in the stored rows.
type contest struct {
	*offer.Offers
	table  table.Table
	moves  *moveList
	rivals []rival
	losers []order // scratch space
}

func (c *contest) run(ctx context.Context) error {
	var sorted Sorted
	return c.table.Stream(ctx, "rivals by key", func(f table.Fields) {
		sorted.Take(f, 8)
		c.rivals = append(c.rivals, rival{
			key: sorted.Key, Offer: Offer{Version: sorted.Version}, content: f.Int8(0),
			where: stored.WhereOf(f[1]), in: f.Day(2), tid: f.TID(3), day: f.Day(4),
			label: stored.Place{File: f.Int8(5), Line: f.Int8(6)}, number: f.Int4(7), unversioned: f[8] == nil,
		})
	}, func(done bool) error {
		whole := len(c.rivals)
		for !done && whole > 0 && c.rivals[whole-1].key == c.rivals[len(c.rivals)-1].key {
			whole-- // more of the last key may follow
		}
		err := c.rank(ctx, c.rivals[:whole])
		c.rivals = slices.Delete(c.rivals, 0, whole)
		return err
	})
}

func (c *contest) rank(ctx context.Context, rivals []rival) error {
	if len(rivals) == 0 {
		return nil
	}
	byDay := map[calendar.Day][]*rival{}
	for i := range rivals {
		byDay[rivals[i].day] = append(byDay[rivals[i].day], &rivals[i])
	}
	days := calendar.Days(byDay)
	order, err := stored.LoadOrder(ctx, c.table, days)
	if err == nil {
		err = c.Days.Load(ctx, days)
	}
	if err != nil {
		return err
	}
	for _, date := range days {
		if err := c.Days.Edit(date, func(day *stored.Day) error { return c.identify(ctx, day, byDay[date]) }); err != nil {
			return err
		}
	}

	rule := RuleOf(c.table, order)
	if err := c.findLesserHolders(ctx, rule, rivals); err != nil {
		return err
	}
	var verdicts []Verdict
	for group, offers := range keysOf(rivals) {
		verdicts = rule.Judge(verdicts[:0], offers)
		decide(rule, group, offers, verdicts)
		group = slices.DeleteFunc(group, func(r *rival) bool { return r.out() })
		c.noteContests(rule, group, rule.Leader(offers))
	}
	for sameKey := range byKey(rivals) {
		shows := slices.ContainsFunc(sameKey, func(r rival) bool { return r.wins })
		for i := range sameKey {
			sameKey[i].keyShows = shows
		}
		if c.Witness.Seeking() {
			c.noteMeetings(sameKey)
		}
	}

	for _, date := range days {
		if err := c.Days.Edit(date, func(day *stored.Day) error { return noteVerdicts(day, byDay[date]) }); err != nil {
			return err
		}
	}
	return c.moves.sink.Spill(ctx)
}

// byKey yields all the rivals of each key.
func byKey(rivals []rival) iter.Seq[[]rival] {
	return func(yield func([]rival) bool) {
		for start, end := 0, 0; start < len(rivals); start = end {
			for end < len(rivals) && rivals[end].key == rivals[start].key {
				end++
			}
			if !yield(rivals[start:end]) {
				return
			}
		}
	}
}

// keysOf yields the competing rivals of each key, and their offers, followed by any more.
func keysOf(rivals []rival) iter.Seq2[[]*rival, []Offer] {
	return func(yield func([]*rival, []Offer) bool) {
		var group []*rival
		var offers []Offer
		for sameKey := range byKey(rivals) {
			group, offers = group[:0], offers[:0]
			for i := range sameKey {
				if r := &sameKey[i]; r.competes {
					group, offers = append(group, r), append(offers, r.Offer)
				}
			}
			for _, r := range group {
				if r.lesser != (stored.Place{}) {
					offers = append(offers, Offer{Version: r.Version, Place: r.lesser, Replaced: true})
				}
			}
			if len(group) > 0 && !yield(group, offers) {
				return
			}
		}
	}
}

// decide gives a key's rivals their verdicts.
func decide(rule Rule, group []*rival, offers []Offer, verdicts []Verdict) {
	leader, siblings := rule.Leader(offers), 0
	for _, offer := range offers {
		if rule.Many && rule.Supplies(leader, offer) {
			siblings++
		}
	}
	for i, r := range group {
		r.Offer = offers[i]
		if r.wins = verdicts[i] == Wins; r.wins && siblings <= stored.MaxRun {
			r.siblings = uint16(siblings)
		}
	}
}

func noteVerdicts(day *stored.Day, rivals []*rival) error {
	for _, r := range rivals {
		if r.number < 0 || int(r.number) >= len(day.Rows) {
			continue
		}
		row := &day.Rows[r.number]
		row.KeyShows = row.KeyShows || r.keyShows
		if r.wins {
			row.Winner, row.WinsAmong = r.Place, r.siblings
		}
	}
	return nil
}
