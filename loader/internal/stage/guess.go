package stage

import (
	"context"
	"sync/atomic"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/index"
)

// guesser guesses, for one file, which of its rows are stored already and need not be sent.
type guesser struct {
	position int32 // of the file in the batch, from 1
	export   int32 // the position of the first file of its export
	cleared  bool

	fetch      func(calendar.Day) *atomic.Pointer[knownDay]
	duplicates map[duplicateKey]int // how often the file has repeated each row
	next       int                  // the number after that of the row which it found last
}

// duplicateKey names some identical rows by their day, and the number of the first.
type duplicateKey struct {
	date  calendar.Day
	first int32
}

// guessers returns a guesser for each source, or nil for a source that sends every row.
func (k *knownRows) guessers(ctx context.Context, sources []Source) []*guesser {
	guessers := make([]*guesser, len(sources))
	var export int32
	for i, source := range sources {
		if startsExport(sources, i) {
			export = int32(i + 1)
		}
		if k != nil && !source.Whole {
			fetch := k.fetcher(ctx, source.Size > decode.FetchedWhole)
			guessers[i] = &guesser{position: int32(i + 1), export: export, cleared: source.Cleared, fetch: fetch, duplicates: map[duplicateKey]int{}}
		}
	}
	return guessers
}

// fetcher returns a function by which one file gets the stored rows of a day, and takes the shared lock only once
// for each. For a large file it also has the next day fetched meanwhile, up or down as the file goes.
func (k *knownRows) fetcher(ctx context.Context, isLarge bool) func(calendar.Day) *atomic.Pointer[knownDay] {
	days := map[calendar.Day]*atomic.Pointer[knownDay]{}
	return index.MemoLast(func(date calendar.Day) *atomic.Pointer[knownDay] {
		if days[date] != nil {
			return days[date]
		}
		days[date] = k.of(ctx, date)
		for _, step := range []calendar.Day{1, -1} {
			if isLarge && days[date-step] != nil {
				k.ahead.Go(func() { k.of(ctx, date+step) })
			}
		}
		return days[date]
	})
}

// leavesOut reports whether a row need not be sent, because a stored row is left for it to match. If that row is
// to be written again, the first file that has it sends a copy.
func (g *guesser) leavesOut(date calendar.Day, digest *index.Digest) bool {
	if g == nil {
		return false
	}
	day := g.fetch(date).Load()
	if day == nil {
		return false
	}
	number, found := g.find(day, digest.Hash())
	return found && g.takes(day, duplicateKey{date, number})
}

// find tries the next row first, as exports tend to keep their order, and a large day's hash table is in no cache.
func (g *guesser) find(day *knownDay, hash uint64) (number int32, found bool) {
	number = int32(g.next)
	if isNext := g.next < len(day.tags) && day.tags[g.next] == index.TagOf(hash); !isNext {
		slot := day.byDigest.Find(hash, nil)
		if !slot.Taken() {
			return 0, false
		}
		number = slot.Number
	}
	g.next = int(number) + 1
	return number, true
}

// takes is leavesOut for a row that has been found among the stored ones.
func (g *guesser) takes(day *knownDay, row duplicateKey) bool {
	isRepeated := day.takenBy != nil && day.takenBy[row.first].Swap(g.export) == g.export
	switch {
	case isRepeated:
		g.duplicates[row]++
		return !g.cleared && g.duplicates[row] <= day.duplicates[row.first]
	case g.cleared:
		return !g.isFirstToSend(&day.sentBy[row.first])
	}
	return true
}

// isFirstToSend claims a row for this file, unless the file or an earlier one of the batch has sent it.
func (g *guesser) isFirstToSend(sentBy *atomic.Int32) bool {
	for {
		other := sentBy.Load()
		if other != 0 && other <= g.position {
			return false
		}
		if sentBy.CompareAndSwap(other, g.position) {
			return true
		}
	}
}
