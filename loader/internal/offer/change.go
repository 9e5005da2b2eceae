package offer

import (
	"iter"

	"github.com/orderly/orderly/loader/internal/runs"
)

// Change says what a batch did to one stored row, or to the files that contain it.
type Change uint16

// A row may have several.
const (
	Added     Change = 1 << iota // it was not stored, and its values are staged
	Rewritten                    // a staged copy, with another origin, takes the place of the stored one
	KeyRepeat                    // it is either of those, and the batch may have staged another row with its key

	Joined        // a file of the batch contains it
	OtherSiblings // such a file may have more or fewer rows for its key than index.Row.Siblings
	Left          // a file that was withdrawn contained it
	Demoted       // its best source was withdrawn, and it has a lesser one now, or none
	Reranked      // a file that contains it ranks elsewhere now
	InPart        // it has joined or left a delivery of which the batch has only some parts
	Forgotten     // it was remembered, and no former content has it any more
	Flipped       // it has come to be replaced, or has returned
)

// Has reports whether c has any of the others.
func (c Change) Has(others Change) bool { return c&others != 0 }

// IsStaged reports whether the row is to be written from the stage.
func (c Change) IsStaged() bool { return c.Has(Added | Rewritten) }

// Changes has the Change of each row of one day, packed.
type Changes []byte

var unchanging = runs.Counting{1, 1} // no field counts up, so this names one that stays zero

func packChanges(byNumber []Change) Changes {
	packer := runs.NewPacker(unchanging, nil)
	for len(byNumber) > 0 {
		count := 1
		for count < len(byNumber) && byNumber[count] == byNumber[0] {
			count++
		}
		packer.Add(&runs.Record{int64(byNumber[0])}, count)
		byNumber = byNumber[count:]
	}
	return packer.Bytes()
}

// All yields the number of each row that has any change.
func (c Changes) All() iter.Seq2[int32, Change] {
	return func(yield func(int32, Change) bool) {
		var first int32
		for r, count := range runs.Unpack(c, unchanging) {
			change := Change(r[0])
			end := first + int32(count)
			for number := first; change != 0 && number < end; number++ {
				if !yield(number, change) {
					return
				}
			}
			first = end
		}
	}
}

// ByNumber unpacks the changes of a day that has size numbers, into the memory of into if that will do.
func (c Changes) ByNumber(size int, into []Change) []Change {
	into = append(into[:0], make([]Change, size)...)
	for number, change := range c.All() {
		if int(number) < size { // else a damaged membership has named it
			into[number] = change
		}
	}
	return into
}
