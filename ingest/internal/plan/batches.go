package plan

// Turn says when a unit is worked on. Those with the same turn go from the least rank up.
//
// What is gone comes first, so that a renamed file's rows are never in the table twice.
// Where files replace each other it comes last, so that the table never goes back to an older snapshot.
func (u *Unit) Turn(replaces bool) int {
	switch {
	case u.Present() || u.Delivery != nil && u.Delivery.AnyPresent:
		return 1
	case replaces:
		return 2
	}
	return 0
}

// Bytes returns how much the units are to read.
func Bytes(units []Unit) (bytes int64) {
	for i := range units {
		if units[i].Action == Load {
			bytes += units[i].Object.Size
		}
	}
	return bytes
}

// Batches cuts units into batches, and returns how many are in each. One ends
// before it would pass so many files or bytes, but never within a delivery.
func Batches(units []Unit, maxFiles int, maxBytes int64) (sizes []int) {
	var files int   // in the batch that is being filled
	var bytes int64 // likewise
	for len(units) > 0 {
		export := firstExport(units)
		size := Bytes(export)
		isFull := files+len(export) > maxFiles || bytes+size > maxBytes
		if files > 0 && isFull {
			sizes = append(sizes, files)
			files, bytes = 0, 0
		}
		files += len(export)
		bytes += size
		units = units[len(export):]
	}
	if files > 0 {
		sizes = append(sizes, files)
	}
	return sizes
}

// firstExport returns the first unit, with those that follow it in the same delivery.
func firstExport(units []Unit) []Unit {
	d := units[0].Delivery
	n := 1
	for d != nil && n < len(units) && units[n].Delivery == d {
		n++
	}
	return units[:n]
}
