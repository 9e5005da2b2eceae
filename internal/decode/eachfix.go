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
	repair            // of the record's own fields
	array  value.Cell // the record's, unless the fix gives another
	given  bool       // it does
	each   map[int]*elementFix
}

// elementFix is what a fix says of one element.
type elementFix struct {
	key   string              // one of the fix's that names it
	whole *value.Cell         // takes its place; null leaves it out
	cells map[int]*value.Cell // by column
}

// elements yields those that give a row, by their position from 0.
func (f *arrayFix) elements() iter.Seq2[int, value.Cell] {
	return func(yield func(int, value.Cell) bool) {
		n := 0
		emit := func(element value.Cell) bool {
			if fix := f.each[n]; fix != nil && fix.whole != nil {
				element = *fix.whole
			}
			return element.Kind == value.Null && f.gives(n) || yield(n, element)
		}
		if isArray(f.array) {
			for _, element := range record.Members(f.array.Bytes) {
				if !emit(element) {
					return
				}
				n++
			}
		}
		// Only a dead letter that has no record gets this far with any.
		count := n
		for _, n = range f.beyond(count) {
			if !emit(value.JSONCell([]byte("{}"))) {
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

// repairOf returns that of the nth element, whose cells flat has.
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
	if maps.Copy(r.cells, f.cells); f.each[n] != nil {
		maps.Copy(r.cells, f.each[n].cells)
	}
	return r
}

// fixFor gives one that changes nothing, but has a fault, if any of the fix cannot be used.
func (e *expander) fixFor(rec *record.Record, b *binding) arrayFix {
	wanted := e.file.Repairs[rec.FileLine()]
	f, fix := arrayFix{array: e.array}, bytes.TrimSpace(wanted.Fix)
	if !isObject(fix) {
		f.repair = e.resolve(wanted, rec, b)
		return f
	}
	var fault string
	own := object{}
	for key, cell := range record.Members(fix) {
		if n, field, found := e.elementIn(key); found {
			if !e.fixElement(&f, n, key, field, cell) {
				fault = fmt.Sprintf("the fix sets %s, which no column reads", Shown(key))
			}
			continue
		}
		array, gives := e.arrayIn(key, cell)
		if gives {
			f.array, f.given = array, true
		}
		if !gives || e.index(key) >= 0 || slices.Contains(rec.Header.Labels, key) {
			own.add(key, cell.AppendJSON(nil))
		}
	}
	f.repair = e.resolve(Repair{Fix: own.close(), Discard: wanted.Discard}, rec, b)
	if fault == "" && f.fault == "" && !e.inDeadLetters {
		fault = e.checkFix(&f, fix)
	}
	if fault += f.fault; fault != "" && !e.inDeadLetters {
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
		return fmt.Sprintf("the fix sets %s, but the array has %d elements, counted from 0", Shown(f.each[lacking[0]].key), length)
	}
	for key := range record.Members(fix) {
		if i := e.index(key); i >= 0 && e.columns[i].varies && length > 1 {
			return fmt.Sprintf("the fix sets %s, which every element has: name one, as in %s", Shown(key), e.fieldOf(&e.columns[i], 0))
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

// arrayIn returns the array in a fix's value, if its key names that or what it lies in.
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
	if cell.IsText() && len(cell.Bytes) == 0 {
		cell = value.Cell{}
	}
	for i := range e.columns {
		for _, name := range e.columns[i].inElement {
			if found, ok := within(cell, record.PathKeys(field), record.PathKeys(name.text)); ok {
				f.each[n].cells[i], used = &found, true
			}
		}
	}
	if i := e.index(field); !used && i >= 0 && e.columns[i].varies {
		f.each[n].cells[i], used = &cell, true
	}
	return used
}

// fixWithout returns a fix that has nothing of some elements. Those that it had
// a word on are left out instead, as they might not be erased without it.
func (e *expander) fixWithout(fix []byte, erased map[int]bool) []byte {
	kept, leftOut := object{}, map[int]bool{}
	for key, cell := range record.Members(fix) {
		n, _, found := e.elementIn(key)
		_, gives := e.arrayIn(key, cell)
		switch i := e.index(key); {
		case found && erased[n]:
			leftOut[n] = true
		case gives:
			member := cell.AppendJSON(nil)
			for n := range erased {
				member = withNullAt(member, append(slices.Clone(e.path[len(record.PathKeys(key)):]), strconv.Itoa(n)))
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

// withNullAt returns JSON with null in the place of what a path leads to.
func withNullAt(raw []byte, path []string) []byte {
	if len(path) == 0 {
		return []byte("null")
	}
	if raw[0] != '{' && raw[0] != '[' {
		return raw
	}
	var elements [][]byte
	members := object{}
	for name, cell := range record.Members(raw) {
		member := cell.AppendJSON(nil)
		if record.Key(name) == path[0] {
			member = withNullAt(member, path[1:])
		}
		elements = append(elements, member)
		members.add(name, member)
	}
	if raw[0] == '[' {
		return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
	}
	return members.close()
}

// object is the members of a JSON object that is being written.
type object [][]byte

func (o *object) add(name string, member []byte) {
	*o = append(*o, slices.Concat(value.AppendQuoted(nil, name), []byte(":"), member))
}

func (o *object) close() []byte {
	return slices.Concat([]byte("{"), bytes.Join(*o, []byte(",")), []byte("}"))
}
