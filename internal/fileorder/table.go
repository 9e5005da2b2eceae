package fileorder

import "github.com/orderly/orderly/internal/config"

// Table is the order of all of a table's files: by the names of their sources, and within each by its Order.
type Table struct{ table *config.Table }

// Of returns a table's order.
func Of(table *config.Table) Table { return Table{table} }

// within returns an export's source, the order of that source, and the export with its name relative to it.
func (t Table) within(e Export) (*config.Table, Order, Export) {
	source := t.table.SourceOf(e.Name)
	e.Name = source.Within(e.Name)
	return source, Order(source.FileOrder), e
}

// Rank returns the rank of one part of an export. For a file that stands alone, part is its name.
func (t Table) Rank(e Export, part string) Rank {
	source, order, e := t.within(e)
	return Rank(source.Mount) + order.Rank(e, source.Within(part))
}

// Ceiling returns a rank just above those of an export and all its parts.
func (t Table) Ceiling(e Export) Rank { return t.Rank(e, e.Name) + "\xff" }

// Admits reports whether the order of a name's source can rank it.
func (t Table) Admits(name string) bool {
	_, order, e := t.within(Export{Name: name})
	return order.Admits(e.Name)
}

// Uncertainty says why greater may not be the newer of two exports, or is Sure.
func (t Table) Uncertainty(lesser, greater Export) Uncertainty {
	source, order, lesser := t.within(lesser)
	other, _, greater := t.within(greater)
	if source != other {
		return OtherSource
	}
	return order.Uncertainty(lesser, greater)
}
