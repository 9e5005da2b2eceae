package decode

import (
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
)

// ErasedLetter is a dead letter that has an erased row.
type ErasedLetter struct {
	// Fix is nil unless it has one, and other elements of its record stay. It has nothing of the erased ones.
	Fix []byte
}

// ErasedLetters returns, by line, those among a file's dead letters that its
// Erasures match or that are retired, with its Repairs. records has what Row.Record gave, by line.
// The file is not opened.
func ErasedLetters(table *config.Table, file File, records map[int64][]byte) (map[int64]ErasedLetter, error) {
	table = table.SourceOf(file.Path)
	alone := *table // a letter has no line above it, and has its fields under their labels
	alone.Columns, alone.Unstored = slices.Clone(table.Columns), slices.Clone(table.Unstored)
	for _, columns := range [][]config.Column{alone.Columns, alone.Unstored} {
		for i := range columns {
			if columns[i].FillDown = false; table.Read.NoHeader {
				columns[i].From = nil
			}
		}
	}
	d, erased, spared := newDecoder(&alone, file, nil), map[int64]map[int]bool{}, map[int64]bool{}
	d.inDeadLetters = true
	_ = d.readPath() // if the path no longer matches, those columns are null
	visit := func(row *Row) error {
		switch {
		case !row.Erased && !row.Retired:
			spared[row.Line] = true
		case erased[row.Line] == nil:
			erased[row.Line] = map[int]bool{row.Element - 1: true}
		default:
			erased[row.Line][row.Element-1] = true
		}
		return nil
	}
	for line, raw := range records {
		rec := record.FromJSON(line, raw)
		b, _ := d.bind(rec.Header) // of two fields that match, the first will do
		if err := d.emitAll(rec, b, visit); err != nil {
			return nil, err
		}
	}
	if err := d.flush(visit); err != nil {
		return nil, err
	}
	// With a key of the record's own, one erased element takes the whole order.
	apart := len(table.Key) == 0 || slices.ContainsFunc(d.columns, func(c column) bool { return c.isKey && c.varies })
	ofElements := !slices.ContainsFunc(d.columns, func(c column) bool { return file.Erasures.Digests[c.Name] != nil && !c.varies })
	letters := make(map[int64]ErasedLetter, len(erased))
	for line, elements := range erased {
		var letter ErasedLetter
		if records[line] == nil && ofElements && !elements[-1] { // it shows only the elements that its fix names
			spared[line] = true
		}
		if fix := file.Repairs[line].Fix; apart && spared[line] && isObject(fix) {
			letter.Fix = d.each.fixWithout(fix, elements)
		}
		letters[line] = letter
	}
	return letters, nil
}
