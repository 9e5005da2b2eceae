package fileorder

import "github.com/orderly/orderly/internal/config"

// Table is the order of all of a table's files: by the names of their sources, and within each by its Order.
type Table struct{ table *config.Table }

// Of returns a table's order.
func Of(table *config.Table) Table { return Table{table} }

// within returns the order of an export's source, and the export as that sees it.
func (t Table) within(e Export) (*config.Table, Order, Export) {
	source := t.table.SourceOf(e.Name)
	e.Name = source.Within(e.Name)
	return source, Order(source.FileOrder), e
}

// Rank returns that of a file that stands alone, or of a part of a delivery.
func (t Table) Rank(e Export, part string) Rank {
	source, order, e := t.within(e)
	return Rank(source.Mount) + order.Rank(e, source.Within(part))
}

// Ceiling is just above an export and all its parts.
func (t Table) Ceiling(e Export) Rank { return t.Rank(e, e.Name) + "\xff" }

// Admits reports whether a name has what the order of its source needs of it.
func (t Table) Admits(name string) bool {
	_, order, e := t.within(Export{Name: name})
	return order.Admits(e.Name)
}

// Uncertainty judges the rank of two exports, which are given in that order.
func (t Table) Uncertainty(lesser, greater Export) Uncertainty {
	source, order, lesser := t.within(lesser)
	other, _, greater := t.within(greater)
	if source != other {
		return OtherSource
	}
	return order.Uncertainty(lesser, greater)
}
