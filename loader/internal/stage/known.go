package stage

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// To leave a row out is only a guess that it is stored: it goes by a part of
// the digest, and the table's lock is not held. Offer looks again, by the whole
// digest and under the lock, and has the batch start over if the guess was wrong.

// knownSlots bounds the memory for guessing, at 4 bytes each. Beyond it the days
// that were fetched first are forgotten, and any more of their rows are sent.
const knownSlots = 8 << 20

// mayLeaveOut reports whether a row that has passed the rules once need not be sent again.
func mayLeaveOut(t table.Table) bool {
	// A bad row withholds its whole order, which takes the key of every row.
	withholds := t.Many && t.Config.MaxBadRows != config.Tolerance{}
	return t.PureRules && !withholds
}

// knownRows fetches the stored rows of each day when a file first comes to it.
// The goroutines that decode files share it.
type knownRows struct {
	*Output // whose connection guards the rest, too

	days  map[calendar.Day]*knownDay
	queue []*knownDay // in the order fetched
	slots int
}

// knownDay is a set of the rows of a day, by open addressing.
type knownDay struct {
	slots atomic.Pointer[[]uint32] // nil once it is forgotten
	twins map[int]int              // by slot, how many more there are of identical rows
}

// slotOf returns the slot that has the digest or else the free one that it would
// take, and what stands for it there.
func slotOf(slots []uint32, digest *stored.Digest) (i int, short uint32) {
	start, _ := bits.Mul64(binary.BigEndian.Uint64(digest[:]), uint64(len(slots)))
	i, short = int(start), max(binary.BigEndian.Uint32(digest[8:]), 1)
	for slots[i] != 0 && slots[i] != short {
		if i++; i == len(slots) {
			i = 0
		}
	}
	return i, short
}

func (k *knownRows) of(ctx context.Context, day calendar.Day) *knownDay {
	k.connection.Lock()
	defer k.connection.Unlock()
	known := k.days[day]
	if known == nil {
		known = &knownDay{twins: map[int]int{}}
		k.days[day] = known
		if k.broken != nil {
			return known
		}
		if err := k.fetch(ctx, day, known); err != nil {
			k.broken = fmt.Errorf("look up the stored rows: %w", err)
		}
	}
	return known
}

func (k *knownRows) fetch(ctx context.Context, date calendar.Day, known *knownDay) error {
	days, dates := stored.NewDays(k.Table), []calendar.Day{date}
	if err := days.Load(ctx, dates); err != nil || days.Size(date) == 0 {
		return err
	}
	digests, err := days.LoadDigests(ctx, dates)
	if err != nil {
		return err
	}
	slots := make([]uint32, days.Size(date)*4/3+1)
	for k.slots += len(slots); k.slots > knownSlots && len(k.queue) > 0; k.queue = k.queue[1:] {
		k.slots -= len(*k.queue[0].slots.Swap(nil))
	}
	for number := range days.Passed(date) {
		if i, short := slotOf(slots, &digests[date][number]); slots[i] == 0 {
			slots[i] = short
		} else {
			known.twins[i]++
		}
	}
	known.slots.Store(&slots)
	k.queue = append(k.queue, known)
	return nil
}

// claims are the known rows of a day that one file has repeated so far.
type claims struct {
	known *knownDay // nil if the file's rows are all sent
	taken []uint64  // a bit for each slot
	twins map[int]int
}

// claim reports whether a stored row is left for the file to repeat.
func (c *claims) claim(digest stored.Digest) bool {
	if c.known == nil {
		return false
	}
	slots := c.known.slots.Load()
	if slots == nil {
		return false
	}
	i, _ := slotOf(*slots, &digest)
	if (*slots)[i] == 0 {
		return false
	}
	if c.taken == nil {
		c.taken, c.twins = make([]uint64, len(*slots)/64+1), map[int]int{}
	}
	if bit := uint64(1) << (i % 64); c.taken[i/64]&bit == 0 {
		c.taken[i/64] |= bit
		return true
	}
	c.twins[i]++
	return c.twins[i] <= c.known.twins[i]
}
