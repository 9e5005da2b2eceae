package rank

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// candidatesAtOnce is about how many are ranked at a time. Fewer would take less memory, but each time their days are unpacked.
const candidatesAtOnce = 150_000

// verdict is what the contest decided for one candidate.
type verdict struct {
	number   int32
	siblings uint16 // what index.Row.Siblings is to be, if it wins
	inTable  bool   // before the batch
	wins     bool
	isRecord bool // it is of a record under `each`, whose siblings Offer counts
	keyStays bool // some candidate of its key wins
}

// contest ranks the keys in the temp table of candidates.
type contest struct {
	*offer.Offers
	table table.Table
	files index.Files // of the days that it has looked at
	order index.Order

	verdicts map[calendar.Day][]verdict
	moves    map[Route][]pgtype.TID

	finder  index.Finder
	losers  []order       // scratch space
	written []*stage.File // likewise
}

// pickWinners ranks the keys whose winner may have changed. In a table without a key there are none.
func pickWinners(ctx context.Context, offers *offer.Offers) (*contest, error) {
	c := &contest{
		Offers:   offers,
		table:    offers.Staged.Table,
		files:    offers.Files,
		verdicts: map[calendar.Day][]verdict{},
		moves:    map[Route][]pgtype.TID{},
	}
	if !c.table.Keyed {
		return c, nil
	}
	keys, err := findCandidates(ctx, offers)
	if err != nil {
		return nil, fmt.Errorf("look up keys: %w", err)
	}
	if keys == 0 {
		return c, nil
	}
	if err := c.run(ctx, keys); err != nil {
		return nil, fmt.Errorf("pick the winners: %w", err)
	}
	return c, nil
}

// run reads the candidates in the order of their keys, and ranks some at a time. There are about so many keys.
func (c *contest) run(ctx context.Context, keys int64) error {
	c.order = c.files.Order()
	var sorted sorted
	candidates := make([]candidate, 0, min(2*keys, 2*candidatesAtOnce))
	read := func(f table.Fields) {
		const version = 8 // the field, which the key follows
		sorted.take(f, version)
		candidates = append(candidates, candidate{
			key:         sorted.key.number,
			content:     f.Int8(0),
			location:    Location(f.Int4(1)),
			month:       f.Day(2),
			tid:         f.TID(3),
			day:         f.Day(4),
			origin:      index.Place{File: f.Int8(5), Line: f.Int8(6)},
			Offer:       Offer{Version: sorted.version.number, Dropped: f.Bool(7)},
			unversioned: f[version] == nil,
		})
	}
	rankSome := func(done bool) error {
		if !done && len(candidates) < candidatesAtOnce {
			return nil
		}
		whole := len(candidates)
		for !done && whole > 0 && candidates[whole-1].key == sorted.key.number {
			whole-- // more of the last key may follow
		}
		err := c.rank(ctx, candidates[:whole])
		candidates = slices.Delete(candidates, 0, whole)
		return err
	}
	return c.table.Stream(ctx, "candidates by key", read, rankSome)
}

func (c *contest) rank(ctx context.Context, candidates []candidate) error {
	byDay := map[calendar.Day][]*candidate{}
	for i := range candidates {
		byDay[candidates[i].day] = append(byDay[candidates[i].day], &candidates[i])
	}
	if err := c.load(ctx, calendar.Days(byDay)); err != nil {
		return err
	}
	for date, onDay := range byDay {
		c.identify(c.Days.Get(date), onDay)
	}
	rule := RuleOf(c.table, c.order)
	if err := c.findLesserSources(ctx, rule, candidates); err != nil {
		return err
	}
	var verdicts []Verdict
	for group, offers := range competitors(candidates) {
		verdicts = rule.Judge(verdicts[:0], offers)
		decide(rule, group, offers, verdicts)
		group = slices.DeleteFunc(group, func(r *candidate) bool { return r.out() })
		c.noteContests(rule, group, rule.Leader(offers))
	}
	for sameKey := range byKey(candidates) {
		c.record(sameKey)
		if c.Witness.Seeking() {
			c.noteMeetings(sameKey)
		}
	}
	return nil
}

// load fetches the days that the batch has not been to, and ranks their files.
func (c *contest) load(ctx context.Context, days []calendar.Day) error {
	loaded := c.Days.Loaded()
	days = slices.DeleteFunc(days, func(day calendar.Day) bool {
		_, found := slices.BinarySearch(loaded, day)
		return found
	})
	if len(days) == 0 {
		return nil
	}
	more, err := index.FilesOn(ctx, c.table, days)
	if err != nil {
		return err
	}
	maps.Copy(more, c.files)
	c.files = more
	c.order = more.Order()
	return c.Days.Load(ctx, days)
}

// identify finds the stored row of each candidate of a day.
func (c *contest) identify(day *index.Day, candidates []*candidate) {
	c.finder.Reset(day)
	offeredBy := c.lastWritten(day)
	before := day
	if c.table.Many { // only there can a row that stays have been part of another order
		before = c.Days.Saved(day.Date)
	}
	for _, r := range candidates {
		r.number = c.finder.Number(r.origin, r.Dropped)
		if r.number == index.NoNumber {
			continue
		}
		row := &day.Rows[r.number]
		if r.location != Staged && !row.IsIn(r.location == Table) {
			r.number = index.NoNumber
			continue
		}
		r.Place = day.Best(row)
		r.Replaced = row.Replaced
		r.orphaned = row.Orphaned
		r.remembered = row.Remembered
		if offeredBy != nil && offeredBy[r.number] != nil {
			r.offeredBy = offeredBy[r.number].ID
		}
		rewritesVisible := r.location == Staged && row.Visible > 0
		if r.location == Table || rewritesVisible {
			r.visibleBy = before.Best(&before.Rows[r.number])
		}
	}
}

// lastWritten has, by number, the staged file that was written last of those that contain each row.
func (c *contest) lastWritten(day *index.Day) (byNumber []*stage.File) {
	isUnread := func(m index.Membership) bool { return c.Staged.Files[m.ID] == nil }
	joined := slices.DeleteFunc(slices.Clone(c.Joined[day.Date]), isUnread)
	if len(joined) == 0 {
		return nil
	}
	slices.SortFunc(joined, func(a, b index.Membership) int {
		return cmp.Or(c.Staged.Files[a.ID].Written.Compare(c.Staged.Files[b.ID].Written), a.Compare(b.File))
	})
	c.written = append(c.written[:0], make([]*stage.File, len(day.Rows))...)
	for _, m := range joined {
		file := c.Staged.Files[m.ID]
		for number := range m.Rows(len(day.Rows)) {
			c.written[number] = file
		}
	}
	return c.written
}

// decide gives a key's candidates their verdicts.
func decide(rule Rule, group []*candidate, offers []Offer, verdicts []Verdict) {
	leader := rule.Leader(offers)
	siblings := 0
	for _, offer := range offers {
		if rule.Many && rule.Supplies(leader, offer) {
			siblings++
		}
	}
	for i, r := range group {
		r.Offer = offers[i]
		r.wins = verdicts[i] == Wins
		if r.wins && siblings <= math.MaxUint16 {
			r.siblings = uint16(siblings)
		}
	}
}

// record notes the verdicts on one key's candidates, and the moves that follow.
func (c *contest) record(candidates []candidate) {
	keyStays := slices.ContainsFunc(candidates, func(r candidate) bool { return r.wins })
	for i := range candidates {
		r := &candidates[i]
		to := Nowhere // for a row that no file contains, as one that was put there by hand
		switch {
		case r.wins:
			to = Table
		case r.competes():
			to = supersededLocation(c.table, r.Replaced)
		case r.remembered:
			to = Out
		}
		goesWithTheStage := r.location == Staged && to == Table
		if to != r.location && !goesWithTheStage {
			route := Route{From: r.location, To: to, Month: r.month}
			c.moves[route] = append(c.moves[route], r.tid)
		}
		if r.number != index.NoNumber {
			c.verdicts[r.day] = append(c.verdicts[r.day], verdict{
				number:   r.number,
				siblings: r.siblings,
				inTable:  r.location == Table,
				wins:     r.wins,
				isRecord: c.table.Each && c.order[r.Place.File].Each,
				keyStays: keyStays,
			})
		}
	}
}
