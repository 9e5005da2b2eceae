package stage

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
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
	tags       []uint32       // by number, the index.TagOf of each row that is in byDigest, and else zero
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

// of returns the stored rows of a day, and fetches them if it is the first to ask.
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
		k.bytes += day.bytes
		for k.bytes > knownBytes && len(k.queue) > 0 {
			oldest := k.queue[0].Swap(nil)
			k.bytes -= oldest.bytes
			k.queue = k.queue[1:]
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
		isTrusted := row.Passed && row.Edit == index.Untouched
		if mayComeAgain && isTrusted && !row.Remembered {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	digests := index.NewDigests(t, date, days.Size(date), 0)
	if err := digests.LoadFrom(ctx, t, numbers[0]); err != nil {
		return nil, err
	}
	return k.newDay(t, digests, numbers), nil
}

// newDay makes the rows with those numbers findable by their digests.
func (k *knownRows) newDay(t table.Table, digests *index.Digests, numbers []int32) *knownDay {
	size := len(digests.Rows)
	day := &knownDay{byDigest: index.HashTable{}.Reset(len(numbers)), tags: make([]uint32, size), duplicates: map[int32]int{}}
	if t.CountsDuplicates() {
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
	day.bytes = 8 * (len(day.byDigest) + len(day.byInputs))
	day.bytes += 4 * (len(day.tags) + len(day.takenBy) + len(day.sentBy))
	day.bytes += 32 * len(digests.Inputs) // only a day with late columns keeps its digests, two for each row
	return day
}
