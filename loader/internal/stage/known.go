package stage

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// To leave a row out is only a guess that it is stored: it goes by a part of
// the digest, and the table's lock is not held. Offer looks again, by the whole
// digest and under the lock, and has the batch start over if the guess was wrong.

// knownBytes bounds the memory for guessing. Beyond it the days that were
// fetched first are forgotten, and any more of their rows are sent.
const knownBytes = 56 << 20

// knownRows fetches the stored rows of each day when a file first comes to it.
// The goroutines that decode files share it.
type knownRows struct {
	output     *Output
	anyCleared bool
	prefix     []byte // of the digests of inputs

	ahead sync.WaitGroup // for days that are fetched before they are needed

	mu    sync.Mutex
	days  map[calendar.Day]*atomic.Pointer[knownDay] // to nil if it has no rows, or is forgotten
	queue []*atomic.Pointer[knownDay]                // in the order fetched
	bytes int
}

// knownDay has the rows of a day that have passed the rules.
type knownDay struct {
	byDigest   index.HashTable
	tags       []uint32       // by number, of the hash of each row that is in byDigest; else zero
	duplicates map[int32]int  // by the first of identical rows, how many more there are
	takenBy    []atomic.Int32 // the last export that had the row, where a second copy in it is a duplicate
	sentBy     []atomic.Int32 // the first cleared file that has sent the row
	bytes      int

	lateDay
}

// newKnownRows returns nil unless a row that has passed the rules once need not be sent again.
func newKnownRows(o *Output, sources []Source) *knownRows {
	t := o.Table
	// A bad row withholds its whole order, which takes the key of every row.
	withholds := t.Many && t.Config.MaxBadRows != config.Tolerance{}
	if !t.PureRules || withholds || t.Each {
		return nil
	}
	return &knownRows{
		output: o, anyCleared: slices.ContainsFunc(sources, func(s Source) bool { return s.Cleared }), prefix: inputsPrefix(t.Config),
		days: map[calendar.Day]*atomic.Pointer[knownDay]{},
	}
}

func (k *knownRows) of(ctx context.Context, date calendar.Day) *atomic.Pointer[knownDay] {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.days[date] != nil {
		return k.days[date]
	}
	known := new(atomic.Pointer[knownDay])
	k.days[date] = known
	_ = k.output.Use(func(t table.Table) error { // Copy reports it
		day, err := k.fetch(ctx, t, date)
		if err != nil {
			return fmt.Errorf("look up the stored rows: %w", err)
		}
		known.Store(day)
		return nil
	})
	if day := known.Load(); day != nil {
		for k.bytes += day.bytes; k.bytes > knownBytes && len(k.queue) > 0; k.queue = k.queue[1:] {
			k.bytes -= k.queue[0].Swap(nil).bytes
		}
		k.queue = append(k.queue, known)
	}
	return known
}

func (k *knownRows) fetch(ctx context.Context, t table.Table, date calendar.Day) (*knownDay, error) {
	days := index.NewDays(t)
	if err := days.Load(ctx, []calendar.Day{date}); err != nil {
		return nil, err
	}
	var numbers []int32
	for number, row := range days.Numbers(date) {
		// Replaced rows pile up, and seldom come again unless their own files are read again.
		mayComeAgain := !row.Replaced || k.anyCleared
		if mayComeAgain && !row.Remembered && row.Passed && row.Edit == index.Untouched {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	size := days.Size(date)
	digests := index.NewDigests(t, date, size, 0)
	if err := digests.LoadFrom(ctx, t, numbers[0]); err != nil {
		return nil, err
	}
	day := &knownDay{byDigest: index.HashTable{}.Reset(len(numbers)), tags: make([]uint32, size), duplicates: map[int32]int{}}
	if !t.Keyed || t.Many {
		day.takenBy = make([]atomic.Int32, size)
	}
	if k.anyCleared {
		day.sentBy = make([]atomic.Int32, size)
	}
	if t.ComputesLate {
		day.lateDay = lateDay{digests: digests, byInputs: index.HashTable{}.Reset(len(numbers))}
	}
	for _, number := range numbers {
		hash := digests.Rows[number].Hash()
		if slot := day.byDigest.Find(hash, nil); slot.Taken() {
			day.duplicates[slot.Number]++
		} else {
			slot.Put(hash, number)
			day.tags[number] = index.TagOf(hash)
		}
		day.addInputs(number)
	}
	day.bytes = 8*(len(day.byDigest)+len(day.byInputs)) + 4*(len(day.tags)+len(day.takenBy)+len(day.sentBy)) + 32*len(digests.Inputs)
	return day, nil
}

// guesser guesses for one file.
type guesser struct {
	position, export int32 // of the file in the batch, and of the first in its delivery; both from 1
	cleared          bool

	fetch      func(calendar.Day) *atomic.Pointer[knownDay]
	duplicates map[duplicateKey]int // how many the file has repeated
	next       int                  // the number after that of the row which it found last
}

type duplicateKey struct {
	date  calendar.Day
	first int32
}

// guessers returns one for each source, or nil for one that sends every row.
func (k *knownRows) guessers(ctx context.Context, sources []Source) []*guesser {
	guessers := make([]*guesser, len(sources))
	var export int32
	for i, source := range sources {
		if i == 0 || source.Delivery == "" || source.Delivery != sources[i-1].Delivery {
			export = int32(i + 1)
		}
		if k != nil && !source.Whole {
			fetch := k.fetcher(ctx, source.Size > decode.FetchedWhole)
			guessers[i] = &guesser{position: int32(i + 1), export: export, cleared: source.Cleared, fetch: fetch, duplicates: map[duplicateKey]int{}}
		}
	}
	return guessers
}

// fetcher returns `of` for one file, which then takes the lock once for each day. For a
// large file it also has the next day fetched meanwhile, up or down as the file goes.
func (k *knownRows) fetcher(ctx context.Context, isLarge bool) func(calendar.Day) *atomic.Pointer[knownDay] {
	days := map[calendar.Day]*atomic.Pointer[knownDay]{}
	return index.Remember(func(date calendar.Day) *atomic.Pointer[knownDay] {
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

// leavesOut reports whether a stored row is left for the file to repeat. Of a row
// that is to be written again, the first file that has it sends a copy.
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

// takes is leavesOut for a row that has been found.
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
