package decode

import (
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
)

// ErasedDeadLetter is a dead letter that has an erased row.
type ErasedDeadLetter struct {
	// Fix is the dead letter's fix without the values of its erased elements.
	// It is nil if there was no fix, or if no other element of the record stays.
	Fix []byte
}

// ErasedDeadLetters returns, by line, those of a file's dead letters that are erased or retired once
// its Repairs are applied. records has what Row.Record gave, by line. The file is not opened.
func ErasedDeadLetters(table *config.Table, file File, records map[int64][]byte) (map[int64]ErasedDeadLetter, error) {
	table = table.SourceOf(file.Path)
	d := newDecoder(forDeadLetters(table), file, nil)
	d.inDeadLetters = true
	_ = d.readPath() // if the path no longer matches, those columns are null
	erased, spared, err := d.findErased(records)
	if err != nil {
		return nil, err
	}
	// Unless the key tells the elements apart, one erased element erases the whole order.
	elementsStandAlone := len(table.Key) == 0 || slices.ContainsFunc(d.columns, func(c column) bool { return c.isKey && c.varies })
	onlyElementsHaveRules := !slices.ContainsFunc(d.columns, func(c column) bool { return file.Erasures.Digests[c.Name] != nil && !c.varies })
	deadLetters := make(map[int64]ErasedDeadLetter, len(erased))
	for line, elements := range erased {
		// Without its record, a dead letter shows only the elements that its fix names, and may have others.
		mayHaveOthers := records[line] == nil && onlyElementsHaveRules && !elements[wholeRecord]
		someStay := elementsStandAlone && (spared[line] || mayHaveOthers)
		var deadLetter ErasedDeadLetter
		if fix := file.Repairs[line].Fix; someStay && isObject(fix) {
			deadLetter.Fix = d.each.fixWithout(fix, elements)
		}
		deadLetters[line] = deadLetter
	}
	return deadLetters, nil
}

// forDeadLetters returns the settings under which a dead letter's record reads by itself.
// It has no line above it to fill down from, and has its fields under their labels.
func forDeadLetters(table *config.Table) *config.Table {
	alone := *table
	alone.Columns = slices.Clone(table.Columns)
	alone.Unstored = slices.Clone(table.Unstored)
	for _, columns := range [][]config.Column{alone.Columns, alone.Unstored} {
		for i := range columns {
			columns[i].FillDown = false
			if table.Read.NoHeader {
				columns[i].From = nil
			}
		}
	}
	return &alone
}

// wholeRecord is the position of a row that comes from no element.
const wholeRecord = -1

// findErased decodes the records of dead letters. By line, it returns the positions from 0
// of the elements that are erased or retired, and whether any row is neither.
func (d *decoder) findErased(records map[int64][]byte) (erased map[int64]map[int]bool, spared map[int64]bool, err error) {
	erased = map[int64]map[int]bool{}
	spared = map[int64]bool{}
	visit := func(row *Row) error {
		if !row.Erased && !row.Retired {
			spared[row.Line] = true
			return nil
		}
		if erased[row.Line] == nil {
			erased[row.Line] = map[int]bool{}
		}
		erased[row.Line][row.Element-1] = true
		return nil
	}
	for line, raw := range records {
		rec := record.FromJSON(line, raw)
		b, _ := d.bind(rec.Header) // of two fields that match, the first will do
		if err := d.emitAll(rec, b, visit); err != nil {
			return nil, nil, err
		}
	}
	return erased, spared, d.flush(visit)
}
