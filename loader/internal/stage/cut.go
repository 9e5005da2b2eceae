package stage

// sampled is how many digests each one in a chunk's sample stands for.
const sampled = 64

// Cutter ends a run's batches early, between two files or deliveries, where the next batch can do better:
//
//   - Where the files pass from months that exist to new ones, or back. Only a batch that keeps to new months can attach them.
//   - Where the batch keeps sending the same rows, as a first load of many snapshots does. The next finds those stored.
type Cutter struct {
	// Each cut wastes the files that were read ahead, so each doubles the repeats that a batch may send.
	doublings int
}

// cut is a Cutter's view of one batch. A nil one never cuts.
type cut struct {
	*Cutter
	fresh     *Fresh
	leavesOut bool // the next batch would not send the rows that this one stores

	sample       map[uint64]bool // from the digests of the rows that were sent
	repeats      int64           // about how many rows were sent more than once
	freshBytes   int64           // sent to fresh months
	hasOldMonths bool            // some rows were sent for months that cannot be fresh
}

func (c *Cutter) begin(batch *copier) *cut {
	if c == nil {
		return nil
	}
	return &cut{Cutter: c, fresh: batch.Fresh, leavesOut: batch.known != nil && batch.Table.Shares, sample: map[uint64]bool{}}
}

// see takes in a chunk that the batch sends.
func (c *cut) see(next chunk) {
	if c == nil {
		return
	}
	c.hasOldMonths = c.hasOldMonths || next.hasOldMonths
	for to, rows := range next.rows {
		if to.relation == intoFreshMonth {
			c.freshBytes += int64(len(*rows))
		}
	}
	for _, hash := range next.sample {
		if c.sample[hash] {
			c.repeats += sampled
		}
		c.sample[hash] = true
	}
}

// comesBefore reports whether to leave the rest of the files to the next batch. first is their first chunk.
func (c *cut) comesBefore(first chunk, rest []Source) bool {
	const fewRepeats = 16_000
	switch {
	case c == nil:
		return false
	case c.leavesOut && c.repeats > fewRepeats<<c.doublings:
		c.doublings++
		return true
	case c.fresh.db == nil || c.fresh.output.Table.Hidden:
		return false
	case c.hasOldMonths:
		return first.hasNewMonths && !first.hasOldMonths && sizeOf(rest) >= freshBytes
	}
	return first.hasOldMonths && c.freshBytes >= freshBytes
}
