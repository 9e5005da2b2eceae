package stage

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// A late column follows from stored ones; see config.Table.Late. So a row has a second digest, of
// all its other columns, by which it is recognized before the late ones are computed. That digest
// covers only stored values, so it gives away nothing that the table does not.

// inputsPrefix stands for all that a late column depends on, besides its inputs.
func inputsPrefix(cfg *config.Table) []byte {
	sum := sha256.New()
	fmt.Fprintln(sum, cfg.Read.DateOrder)
	for _, c := range cfg.Late() {
		fmt.Fprintf(sum, "%q %q\n", cmp.Or(c.DigestedAs, c.Name), cfg.Definition(c))
	}
	return sum.Sum(nil)[:8]
}

// lateDay finds the rows of a day by the digests of their inputs. The zero value finds none.
type lateDay struct {
	digests  *index.Digests
	byInputs index.HashTable
	disputed map[int32]bool // another row has the same inputs and other values, as after a function has changed
}

func (d *lateDay) find(inputs *index.Digest) *index.Slot {
	return d.byInputs.Find(inputs.Hash(), func(number int32) bool { return d.digests.Inputs[number] == *inputs })
}

func (d *lateDay) addInputs(number int32) {
	if d.digests == nil || d.digests.Inputs[number] == (index.Digest{}) {
		return
	}
	inputs := &d.digests.Inputs[number]
	switch slot := d.find(inputs); {
	case !slot.Taken():
		slot.Put(inputs.Hash(), number)
	case d.digests.Rows[slot.Number] != d.digests.Rows[number]:
		if d.disputed == nil {
			d.disputed = map[int32]bool{}
		}
		d.disputed[slot.Number] = true
	}
}

// recognizer works for the decoder of one file, in its goroutine.
type recognizer struct {
	prefix   []byte
	digester *index.Digester
	fields   table.Fields
	guesser  *guesser // nil if every row is to be computed
}

// recognize is a decode.Recognize.
func (r *recognizer) recognize(row *decode.Row) decode.Recognition {
	r.fields.Split(row.Data)
	inputs := r.digester.After(r.prefix, r.fields)
	unknown := decode.Recognition{Digest: inputs}
	if r.guesser == nil {
		return unknown
	}
	day := r.guesser.fetch(row.Day).Load()
	if day == nil {
		return unknown
	}
	slot := day.find(&inputs)
	isStored := slot.Taken() && !day.disputed[slot.Number]
	if !isStored || !r.guesser.takes(day, duplicateKey{row.Day, slot.Number}) {
		return unknown
	}
	return decode.Recognition{Stored: true, Digest: day.digests.Rows[slot.Number]}
}
