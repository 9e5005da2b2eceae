package decode

import (
	"fmt"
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
	staged   int          // how many of them a finished row has
	private  bool
	redactor *Redactor // nil until it is needed
	day      dayFinder
	filler   *filler   // nil without fill_down
	computer *computer // nil without `sql`
	eraser   *eraser   // nil without erasures
	totals   *totals   // nil without `totals`
	unused   []string
	added    map[string]string // under `on_new_column: add`, the name that each of those makes, by its key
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
	arrayColumn   column              // stands for its array
	unstoredNulls map[int]*value.Cell // a null for each column that PrecomputedField stands in for
	inDeadLetters bool                // the records are those of dead letters
}

// column is a declared column, with what this file has shown about it.
type column struct {
	*config.Column
	encoder   value.Encoder
	names     []name     // that may feed it; none with from_path or sql
	inElement []name     // those of them that read an element, from there on
	varies    bool       // it has any such, or is computed from one that does
	fromPath  value.Cell // its value, with from_path
	inPath    string     // that value as the path spells it
	isKey     bool
	inKey     bool      // it is a key column, or one that such is computed from
	secret    bool      // no message may quote its values
	remains   bool      // in an erased row
	present   bool      // in the section's header, or in some JSON record of it
	searched  bool      // looking ahead did not settle its convention
	lacking   sightings // the sections without it
	nulls     []string  // the table's, and its own
}

func newDecoder(table *config.Table, file File, source *format.File) *decoder {
	table = table.SourceOf(file.Path)
	fields := table.Fields()
	d := &decoder{
		table: table, file: file, source: source, columns: make([]column, len(fields)), staged: len(table.Staged()),
		private: Private(table, file.Erasures), day: newDayFinder(table),
	}
	inKey := table.Needed(table.Key...)
	for i := range fields {
		c := &fields[i]
		d.columns[i] = column{
			Column: c, encoder: value.NewEncoder(table, c), isKey: slices.Contains(table.Key, c.Name), inKey: inKey[c.Name],
			secret: i >= len(table.Columns) || file.Erasures.Digests[c.Name] != nil, remains: Remains(table, c.Name), present: c.SQL != "" || c.Added,
			nulls: table.NullsOf(c),
		}
		d.columns[i].encoder.GuardKey(inKey[c.Name])
		d.columns[i].names, d.columns[i].inElement = namesOf(c, table.Read.Each)
		if d.columns[i].names != nil {
			d.allNull = append(d.allNull, i)
		}
		if c.FillDown && d.filler == nil {
			d.filler = newFiller(len(fields))
		}
	}
	if d.each = newExpander(d); d.each != nil {
		d.arrayColumn = column{Column: &config.Column{Name: table.Read.Each}, names: []name{newName(table.Read.Each, 0, true)}}
		for i := range d.columns {
			needed := table.Needed(d.columns[i].Name)
			d.columns[i].varies = slices.ContainsFunc(d.columns, func(c column) bool { return needed[c.Name] && c.inElement != nil })
		}
	}
	d.currencies = newCurrencies(d.columns)
	d.sample.shapes = make([]shape, len(fields))
	if file.Compute != nil {
		d.computer = newComputer(d)
	}
	d.eraser, d.row.starts, d.row.of = newEraser(d), make([]int, len(fields)), d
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

// readPath gives the from_path columns their values.
func (d *decoder) readPath() error {
	for i := range d.columns {
		c := &d.columns[i]
		if c.FromPath == nil {
			continue
		}
		if c.present = d.readFromPath(c); !c.present {
			return &record.Error{Column: c.Name, Reason: fmt.Sprintf("the path does not match `from_path` %s", c.FromPath)}
		}
	}
	return nil
}

// emit turns a record into a row and passes it on, unless it is discarded.
func (d *decoder) emit(rec *record.Record, b *binding, visit func(*Row) error) error {
	row := &d.row
	row.Line, row.record, row.Faults = rec.FileLine(), rec, row.Faults[:0]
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
	row.Data, row.Ragged, row.Erased, row.fixed = row.Data[:0], rec.Ragged && repair.cells == nil, false, repair.cells
	row.written, row.Recognition = nil, Recognition{}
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
		row.Faults, row.Ragged = row.Faults[:0], false
	}
	if d.each != nil && len(row.Faults) > 0 {
		d.each.place(row)
		row.Empty = row.Empty && len(row.Faults) == 0
	}
	if d.staged < len(d.columns) {
		row.Data = row.Data[:row.starts[d.staged]]
	}
	return visit(row)
}
