package decode

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// arrayFix is a Repair resolved against a record and its array.
type arrayFix struct {
	repair                     // of the record's own fields
	array  value.Cell          // the record's, unless the fix gives another
	given  bool                // the fix gives the whole array
	each   map[int]*elementFix // by position from 0
}

// elementFix is what a fix says of one element.
type elementFix struct {
	key   string              // a key of the fix that names the element, for messages
	whole *value.Cell         // replaces the element; null leaves it out
	cells map[int]*value.Cell // by column
}

// elements yields the elements that give a row, as the fix leaves them, by their position from 0.
func (f *arrayFix) elements() iter.Seq2[int, value.Cell] {
	return func(yield func(int, value.Cell) bool) {
		emit := func(n int, element value.Cell) (more bool) {
			if fix := f.each[n]; fix != nil && fix.whole != nil {
				element = *fix.whole
			}
			isLeftOut := element.Kind == value.Null && f.gives(n)
			return isLeftOut || yield(n, element)
		}
		count := 0
		if isArray(f.array) {
			for _, element := range record.Members(f.array.Bytes) {
				if !emit(count, element) {
					return
				}
				count++
			}
		}
		// A fix may name elements beyond the array only for a dead letter whose record was not kept.
		for _, n := range f.beyond(count) {
			if !emit(n, value.JSONCell([]byte("{}"))) {
				return
			}
		}
	}
}

// gives reports whether the nth element is the fix's own.
func (f *arrayFix) gives(n int) bool { return f.given || f.each[n] != nil && f.each[n].whole != nil }

// beyond returns the positions that the fix names, and that an array of that length lacks.
func (f *arrayFix) beyond(length int) []int {
	if len(f.each) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.each)), func(n int) bool { return n < length })
}

// repairOf returns the repair of the nth element. flat must have that element's cells.
func (e *expander) repairOf(f *arrayFix, n int) repair {
	r := f.repair
	if f.each[n] == nil && !f.given {
		return r
	}
	r.cells = map[int]*value.Cell{}
	for i := range e.columns {
		if f.gives(n) && e.columns[i].inElement != nil && e.shared[i].fromIndex == notFound {
			r.cells[i] = new(e.flat.Cells[i])
		}
	}
	maps.Copy(r.cells, f.cells)
	if f.each[n] != nil {
		maps.Copy(r.cells, f.each[n].cells)
	}
	return r
}

// fixFor resolves the repair of a record. If any part of the fix cannot be used, the result changes nothing and has a fault.
func (e *expander) fixFor(rec *record.Record, b *binding) arrayFix {
	wanted := e.file.Repairs[rec.FileLine()]
	f := arrayFix{array: e.array}
	fix := bytes.TrimSpace(wanted.Fix)
	if !isObject(fix) {
		f.repair = e.resolve(wanted, rec, b)
		return f
	}
	var fault string
	own := object{}
	for key, cell := range record.Members(fix) {
		if n, field, found := e.elementIn(key); found {
			if !e.fixElement(&f, n, key, field, cell) {
				fault = fmt.Sprintf("the fix sets %s, which no column reads", Quote(key))
			}
			continue
		}
		array, gives := e.arrayIn(key, cell)
		if gives {
			f.array = array
			f.given = true
		}
		if !gives || e.index(key) >= 0 || slices.Contains(rec.Header.Labels, key) {
			own.add(key, cell.AppendJSON(nil))
		}
	}
	f.repair = e.resolve(Repair{Fix: own.close(), Discard: wanted.Discard}, rec, b)
	if fault == "" && f.fault == "" && !e.inDeadLetters {
		fault = e.checkFix(&f, fix)
	}
	fault += f.fault
	if fault != "" && !e.inDeadLetters {
		return arrayFix{array: e.array, repair: repair{fault: fault, discard: wanted.Discard}}
	}
	return f
}

// checkFix says why a fix does not suit the array, if it does not.
func (e *expander) checkFix(f *arrayFix, fix []byte) (fault string) {
	length := 0
	if isArray(f.array) {
		for range record.Members(f.array.Bytes) {
			length++
		}
	}
	if lacking := f.beyond(length); len(lacking) > 0 {
		return fmt.Sprintf("the fix sets %s, but the array has %d elements, counted from 0", Quote(f.each[lacking[0]].key), length)
	}
	for key := range record.Members(fix) {
		if i := e.index(key); i >= 0 && e.columns[i].varies && length > 1 {
			return fmt.Sprintf("the fix sets %s, which every element has: name one, as in %s", Quote(key), e.fieldOf(&e.columns[i], 0))
		}
	}
	return ""
}

// elementIn splits a key like line_items.2.qty. field is empty if it names the whole element.
func (e *expander) elementIn(key string) (n int, field string, found bool) {
	rest, found := below(key, e.path)
	position, field, _ := strings.Cut(rest, ".")
	n, err := strconv.Atoi(position)
	return n, field, found && err == nil && n >= 0
}

// arrayIn returns the array that a member of a fix gives, if its key names the array or an object around it.
func (e *expander) arrayIn(key string, cell value.Cell) (value.Cell, bool) {
	return within(cell, record.PathKeys(key), e.path)
}

// within returns what lies at path, given the cell at the start of that path.
func within(cell value.Cell, start, path []string) (value.Cell, bool) {
	switch {
	case len(start) > len(path) || !slices.Equal(start, path[:len(start)]):
		return value.Cell{}, false
	case len(start) == len(path):
		return cell, true
	case cell.Kind == value.JSON:
		return record.Dig(cell.Bytes, path[len(start):])
	}
	return value.Cell{}, false
}

// fixElement gives cell to the columns that read the field, or else to the one
// of that name. It reports whether there is any.
func (e *expander) fixElement(f *arrayFix, n int, key, field string, cell value.Cell) (used bool) {
	if f.each == nil {
		f.each = map[int]*elementFix{}
	}
	if f.each[n] == nil {
		f.each[n] = &elementFix{key: key, cells: map[int]*value.Cell{}}
	}
	if field == "" {
		f.each[n].whole = &cell
		return true
	}
	cell = emptyAsNull(cell)
	for i := range e.columns {
		for _, name := range e.columns[i].inElement {
			if found, ok := within(cell, record.PathKeys(field), record.PathKeys(name.text)); ok {
				f.each[n].cells[i] = &found
				used = true
			}
		}
	}
	if i := e.index(field); !used && i >= 0 && e.columns[i].varies {
		f.each[n].cells[i] = &cell
		used = true
	}
	return used
}

// fixWithout returns a fix that has no value of the erased elements. An erased element that the fix
// set values of is now left out altogether, since without those values no erasure might match it.
func (e *expander) fixWithout(fix []byte, erased map[int]bool) []byte {
	kept := object{}
	leftOut := map[int]bool{}
	for key, cell := range record.Members(fix) {
		n, _, found := e.elementIn(key)
		_, gives := e.arrayIn(key, cell)
		switch i := e.index(key); {
		case found && erased[n]:
			leftOut[n] = true
		case gives:
			member := cell.AppendJSON(nil)
			toArray := e.path[len(record.PathKeys(key)):]
			for n := range erased {
				member = withNullAt(member, append(slices.Clone(toArray), strconv.Itoa(n)))
			}
			kept.add(key, member)
		case i < 0 || !e.columns[i].varies:
			kept.add(key, cell.AppendJSON(nil))
		}
	}
	for n := range leftOut {
		kept.add(fmt.Sprintf("%s.%d", e.name, n), []byte("null"))
	}
	return kept.close()
}
