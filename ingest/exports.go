package ingest

import (
	"slices"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/manifest"
)

// An export is a delivery, or a file that is in none. It loads or fails as a whole.

// byExport groups the files that load or fail as one: the parts of each delivery, and each other file by
// itself. The groups are in the order of their first files.
func byExport(files []*file) (groups [][]*file) {
	at := map[*plan.Delivery]int{}
	for i, f := range files {
		if n, found := at[f.Delivery]; found {
			groups[n] = append(groups[n], f)
			continue
		}
		if f.Delivery != nil {
			at[f.Delivery] = len(groups)
		}
		groups = append(groups, slices.Clip(files[i:i+1])) // spares an allocation for each lone file
	}
	return groups
}

// stopWholeExports stops all the parts of each delivery of which one has stopped.
// They follow the part that is in the worst state.
func stopWholeExports(files []*file) {
	for _, parts := range byExport(files) {
		culprit := slices.MaxFunc(parts, func(a, b *file) int { return severity(a) - severity(b) })
		for _, f := range parts {
			if f != culprit && culprit.state != planned {
				f.stopWith(culprit)
			}
		}
		culprit.bystander = false
	}
}

// severity orders files by how bad their state is.
func severity(f *file) int {
	switch {
	case f.failedForGood():
		return int(failed) + 1
	case f.state == rejected && f.bystander:
		return int(blocked)
	}
	return int(f.state)
}

// stopWith stops a file because of another part of its delivery.
func (f *file) stopWith(culprit *file) {
	switch {
	case culprit.state != rejected:
		f.state = culprit.state
		f.cause = culprit.cause
		f.hold = culprit.hold
		f.bystander = true
	case f.state == rejected: // it has a reason of its own
	case f.corrected(): // its entry has to be written again, or it would go on giving the old reason
		f.state = rejected
		f.cause = f.rejection(0, "it waits for another part of its delivery, which is rejected")
		f.bystander = true
	default:
		f.state = blocked
	}
}

// rowCounts are those of a file or a whole delivery.
type rowCounts struct{ good, bad, read int64 }

func storedCounts(f manifest.File) rowCounts {
	return rowCounts{good: f.StoredRows, bad: f.RowsBad, read: f.RowsRead}
}

func (c rowCounts) plus(other rowCounts) rowCounts {
	return rowCounts{good: c.good + other.good, bad: c.bad + other.bad, read: c.read + other.read}
}

func (c rowCounts) minus(other rowCounts) rowCounts {
	return rowCounts{good: c.good - other.good, bad: c.bad - other.bad, read: c.read - other.read}
}

// rowCountsOf returns what a file or delivery has stored, and what it would have after the attempt.
func rowCountsOf(parts []*file) (before, after rowCounts) {
	if d := parts[0].Delivery; d != nil { // parts has only those that need work
		for i := range d.Parts {
			before = before.plus(storedCounts(d.Parts[i].File))
		}
	} else {
		before = storedCounts(parts[0].File)
	}
	after = before
	for _, f := range parts {
		if f.Action == plan.Load || f.Action == plan.Remove {
			after = after.minus(storedCounts(f.File))
		}
		if f.tally != nil {
			after = after.plus(rowCounts{good: f.tally.Good(), bad: f.tally.Bad, read: f.tally.Read})
		}
	}
	return before, after
}
