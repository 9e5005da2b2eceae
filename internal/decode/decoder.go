package decode

import (
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// decoder is the state of reading one file.
type decoder struct {
	table    *config.Table
	file     File
	source   *format.File // nil if the records come from elsewhere
	columns  []column     // as in Table.Fields
	staged   int          // how many of the columns a finished row has
	private  bool         // see Private
	redactor *Redactor    // nil until it is needed
	day      dayFinder
	filler   *filler           // nil without fill_down
	computer *computer         // nil without `sql`
	eraser   *eraser           // nil without erasures
	totals   *totals           // nil without `totals`
	unused   []string          // as in Report
	added    map[string]string // under `on_new_column: add`, the column that each unused header makes, by the header's key
	row      Row
	notes    record.Notes
	section  string // the name of the one at hand
	sections Sections

	footerLine int64 // in the section at hand, or zero
	allNull    []int // the columns that are read from fields, and have had no value
	currencies *currencies
	suspects   []suspect
	sample     rowSample
	trial      trial

	each          *expander           // nil without `each`
	arrayColumn   column              // finds the array of `each` in a record, as if it were a column
	unstoredNulls map[int]*value.Cell // a null for each column that PrecomputedField stands in for
	inDeadLetters bool                // the records are those of dead letters
}

func newDecoder(table *config.Table, file File, source *format.File) *decoder {
	table = table.SourceOf(file.Path)
	d := &decoder{
		table:   table,
		file:    file,
		source:  source,
		columns: newColumns(table, file.Erasures),
		staged:  len(table.Staged()),
		private: Private(table, file.Erasures),
		day:     newDayFinder(table),
	}
	for i := range d.columns {
		if d.columns[i].names != nil {
			d.allNull = append(d.allNull, i)
		}
		if d.columns[i].FillDown && d.filler == nil {
			d.filler = newFiller(len(d.columns))
		}
	}
	d.each = newExpander(d)
	if d.each != nil {
		d.arrayColumn = column{Column: &config.Column{Name: table.Read.Each}, names: []name{newName(table.Read.Each, 0, true)}}
	}
	if file.Compute != nil {
		d.computer = newComputer(d)
	}
	d.currencies = newCurrencies(d.columns)
	d.eraser = newEraser(d)
	d.sample.shapes = make([]shape, len(d.columns))
	d.row.starts = make([]int, len(d.columns))
	d.row.of = d
	return d
}

// index returns the position of the named column, or -1.
func (d *decoder) index(name string) int {
	return slices.IndexFunc(d.columns, func(c column) bool { return c.Name == name })
}

// options tell package format how to find the header and what to fetch.
func (d *decoder) options() record.Options {
	options := record.Options{Read: d.table.Read, Match: d.match, Needs: d.needs, Private: d.private, MayBeEmpty: d.file.MayBeEmpty}
	for _, c := range d.table.Declared() {
		if options.NoHeader && c.Reads() != nil {
			options.Names = append(options.Names, c.Name)
		}
	}
	return options
}

func (d *decoder) run(visit func(*Row) error) error {
	if err := d.readPath(); err != nil {
		return err
	}
	options := d.options()
	options.Tail = d.readTail
	options.Unloaded = d.searchUnloaded
	options.Notes = &d.notes
	return d.eachSection(options, func(reader *record.Reader) error { return d.readSection(reader, visit) })
}

// emit turns a record into a row and passes it on, unless it is discarded.
func (d *decoder) emit(rec *record.Record, b *binding, visit func(*Row) error) error {
	d.row.start(rec)
	var repair repair
	if len(d.file.Repairs) > 0 {
		repair = d.repairFor(rec, b)
	}
	if d.unstoredNulls != nil && b.precomputed >= 0 && !rec.Ragged {
		d.addPrecomputed(&repair, &rec.Cells[b.precomputed])
	}
	return d.build(rec, b, &repair, visit)
}

// build gives the row at hand its values, and passes it on.
func (d *decoder) build(rec *record.Record, b *binding, repair *repair, visit func(*Row) error) error {
	row := &d.row
	row.Data = row.Data[:0]
	row.Ragged = rec.Ragged && repair.cells == nil
	row.Erased = false
	row.Recognition = Recognition{}
	row.fixed = repair.cells
	row.written = nil
	if err := d.appendFields(rec, b, repair); err != nil {
		return err
	}
	if d.filler != nil {
		d.filler.fill(d.columns, row, rec.Line)
	}
	switch {
	case row.Ragged:
		row.Faults = append(row.Faults[:0], d.raggedFault(rec, repair.fault))
	case repair.fault != "":
		row.Faults = append(row.Faults, Fault{Column: "fix", Message: repair.fault})
	case len(row.Faults) > 0 && foreignLine(rec) != "":
		row.Faults[0].Message += " (" + foreignLine(rec) + ")"
	case len(row.Faults) > 0 && looksLikeNoRow(rec):
		row.Faults[len(row.Faults)-1].Message += noRowHint
	}
	if d.eraser != nil {
		d.noteWritten(rec, b, repair)
	}
	if d.currencies.hasSign || len(rec.Currencies) > 0 {
		d.noteCurrencies(rec, b)
	}
	if len(d.allNull) > 0 {
		d.noteFilled(row)
	}
	switch {
	case repair.discard:
		return nil
	case d.computer == nil || d.isStored(row):
		return d.finish(row, visit)
	case d.computer.enqueue(row):
		return d.flush(visit)
	}
	return nil
}

// finish passes on a row that has all its values.
func (d *decoder) finish(row *Row, visit func(*Row) error) error {
	if row.Ragged {
		row.Faults = row.Faults[:1] // any others follow from it
	} else if d.eraser != nil {
		d.erase(row)
	}
	d.checkDay(row)
	d.retire(row)
	d.checkSize(row)
	if row.Erased || row.Retired {
		row.Faults = row.Faults[:0]
		row.Ragged = false
	}
	if d.each != nil && len(row.Faults) > 0 {
		d.each.locateFaults(row)
		row.Empty = row.Empty && len(row.Faults) == 0
	}
	if d.staged < len(d.columns) {
		row.Data = row.Data[:row.starts[d.staged]]
	}
	return visit(row)
}
