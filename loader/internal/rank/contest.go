package rank

import (
	"cmp"
	"context"
	"iter"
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

// rivalsAtOnce is about how many are in memory. Each time, the days that they are on are unpacked.
const rivalsAtOnce = 150_000

// rival is a row, staged or stored, whose key is ranked.
type rival struct {
	key         int64 // the same for the rivals of one key
	content     int64 // a hash of its values, but for the version
	unversioned bool

	location   Location
	day, month calendar.Day // month is as in Route
	tid        pgtype.TID
	origin     index.Place

	// From the index:
	number               int32 // of its stored row, or index.NoNumber
	orphaned, remembered bool
	// Offer has the row's best source or, if that is another, the one by which it wins.
	Offer
	lesser    index.Place // a source that is replaced, of a row that is not, if that matters
	visibleBy index.Place // its best source before the batch, if the table had it
	offeredBy int64       // the batch's file that was written last, of those that contain it

	wins     bool
	siblings uint16
}

func (r *rival) competes() bool { return r.number != index.NoNumber && !r.orphaned }

// verdict is what the contest decided for one rival.
type verdict struct {
	number   int32
	siblings uint16 // what index.Row.Siblings is to be, if it wins
	inTable  bool   // before the batch
	wins     bool
	isRecord bool // it is of a record under `each`, whose siblings Offer counts
	keyStays bool // some rival of its key wins
}

// contest ranks the keys in the temp table of rivals.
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

// run is for about so many keys.
func (c *contest) run(ctx context.Context, keys int64) error {
	c.order = c.files.Order()
	var sorted sorted
	rivals := make([]rival, 0, min(2*keys, 2*rivalsAtOnce))
	return c.table.Stream(ctx, "rivals by key", func(f table.Fields) {
		const version = 8
		sorted.take(f, version)
		rivals = append(rivals, rival{
			key: sorted.key.number, content: f.Int8(0), unversioned: f[version] == nil,
			location: Location(f.Int4(1)), month: f.Day(2), tid: f.TID(3), day: f.Day(4), origin: index.Place{File: f.Int8(5), Line: f.Int8(6)},
			Offer: Offer{Version: sorted.version.number, Dropped: f.Bool(7)},
		})
	}, func(done bool) error {
		if !done && len(rivals) < rivalsAtOnce {
			return nil
		}
		whole := len(rivals)
		for !done && whole > 0 && rivals[whole-1].key == sorted.key.number {
			whole-- // more of the last key may follow
		}
		err := c.rank(ctx, rivals[:whole])
		rivals = slices.Delete(rivals, 0, whole)
		return err
	})
}

func (c *contest) rank(ctx context.Context, rivals []rival) error {
	byDay := map[calendar.Day][]*rival{}
	for i := range rivals {
		byDay[rivals[i].day] = append(byDay[rivals[i].day], &rivals[i])
	}
	if err := c.load(ctx, calendar.Days(byDay)); err != nil {
		return err
	}
	for date, onDay := range byDay {
		c.identify(c.Days.Get(date), onDay)
	}
	rule := RuleOf(c.table, c.order)
	if err := c.findLesserSources(ctx, rule, rivals); err != nil {
		return err
	}
	var verdicts []Verdict
	for group, offers := range competitors(rivals) {
		verdicts = rule.Judge(verdicts[:0], offers)
		decide(rule, group, offers, verdicts)
		group = slices.DeleteFunc(group, func(r *rival) bool { return r.out() })
		c.noteContests(rule, group, rule.Leader(offers))
	}
	for sameKey := range byKey(rivals) {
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
	c.files, c.order = more, more.Order()
	return c.Days.Load(ctx, days)
}

// identify finds the stored row of each rival of a day.
func (c *contest) identify(day *index.Day, rivals []*rival) {
	c.finder.Reset(day)
	offeredBy := c.lastWritten(day)
	before := day
	if c.table.Many { // only there can a row that stays have been part of another order
		before = c.Days.Saved(day.Date)
	}
	for _, r := range rivals {
		if r.number = c.finder.Number(r.origin, r.Dropped); r.number == index.NoNumber {
			continue
		}
		row := &day.Rows[r.number]
		if r.location != Staged && !row.IsIn(r.location == Table) {
			r.number = index.NoNumber
			continue
		}
		r.Place, r.Replaced, r.orphaned = day.Best(row), row.Replaced, row.Orphaned
		r.remembered = row.Remembered
		if offeredBy != nil && offeredBy[r.number] != nil {
			r.offeredBy = offeredBy[r.number].ID
		}
		if r.location == Table || r.location == Staged && row.Visible > 0 {
			r.visibleBy = before.Best(&before.Rows[r.number])
		}
	}
}

// lastWritten has, by number, the staged file that was written last of those that contain each row.
func (c *contest) lastWritten(day *index.Day) (byNumber []*stage.File) {
	joined := slices.DeleteFunc(slices.Clone(c.Joined[day.Date]), func(m index.Membership) bool { return c.Staged.Files[m.ID] == nil })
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

// competitors yields the rivals of each key that compete, and their offers, followed by those of their lesser sources.
func competitors(rivals []rival) iter.Seq2[[]*rival, []Offer] {
	return func(yield func([]*rival, []Offer) bool) {
		var group []*rival
		var offers []Offer
		for sameKey := range byKey(rivals) {
			group, offers = group[:0], offers[:0]
			for i := range sameKey {
				if r := &sameKey[i]; r.competes() {
					group, offers = append(group, r), append(offers, r.Offer)
				}
			}
			for _, r := range group {
				if r.lesser != (index.Place{}) {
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
		if r.wins = verdicts[i] == Wins; r.wins && siblings <= math.MaxUint16 {
			r.siblings = uint16(siblings)
		}
	}
}

// record notes the verdicts on one key's rivals, and the moves that follow.
func (c *contest) record(rivals []rival) {
	keyStays := slices.ContainsFunc(rivals, func(r rival) bool { return r.wins })
	for i := range rivals {
		r, to := &rivals[i], Nowhere // as for a row that was put there by hand
		switch {
		case r.wins:
			to = Table
		case r.competes():
			to = keptAs(c.table, r.Replaced)
		case r.remembered:
			to = Out
		}
		goesWithTheStage := r.location == Staged && to == Table
		if to != r.location && !goesWithTheStage {
			route := Route{From: r.location, To: to, Month: r.month}
			c.moves[route] = append(c.moves[route], r.tid)
		}
		if r.number != index.NoNumber {
			isRecord := c.table.Each && c.order[r.Place.File].Each
			c.verdicts[r.day] = append(c.verdicts[r.day], verdict{r.number, r.siblings, r.location == Table, r.wins, isRecord, keyStays})
		}
	}
}
