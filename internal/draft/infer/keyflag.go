package infer

import (
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/format/record"
)

// useKey sets the key that the user named, by columns or by headers.
func (p *plan) useKey(names []string, fields []*field) error {
	for _, name := range names {
		i := p.table.Index(name)
		if i < 0 {
			i = slices.IndexFunc(fields, func(f *field) bool { return f.isNamed(name) })
		}
		if i < 0 {
			return config.Errorf("--key: the files have no column %q; they have %s", name, strings.Join(p.columnNames(), ", "))
		}
		c := p.table.Columns[i]
		if c.Type.Kind == config.JSONB {
			return config.Errorf("--key: %s holds objects or arrays, which cannot identify an order; name another column", c.Name)
		}
		if !slices.Contains(p.table.Key, c.Name) {
			p.table.Key = append(p.table.Key, c.Name)
		}
	}
	return nil
}

func (p *plan) columnNames() (names []string) {
	for _, c := range p.table.Columns {
		names = append(names, c.Name)
	}
	return names
}

// isNamed reports whether a name in --key is the field's header.
func (f *field) isNamed(name string) bool {
	return f.label == name || !f.isTwin && f.key == record.Key(name)
}

// checkKeyOf refuses a key that a row lacks.
func checkKeyOf(table *config.Table, path string, row *decode.Row) error {
	for _, name := range table.Key {
		if !row.Ragged && row.Field(table.Index(name)) == nil {
			return config.Errorf("--key: %s has no value in line %d of %s; name columns that every row has", name, row.Line, path)
		}
	}
	return nil
}
