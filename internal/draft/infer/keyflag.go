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
			var known []string
			for _, c := range p.table.Columns {
				known = append(known, c.Name)
			}
			return config.Errorf("--key: the files have no column %q; they have %s", name, strings.Join(known, ", "))
		}
		c := p.table.Columns[i]
		if c.Type.Kind == config.JSONB {
			return config.Errorf("--key: %s holds objects or arrays, which cannot identify an order", c.Name)
		} else if !slices.Contains(p.table.Key, c.Name) {
			p.table.Key = append(p.table.Key, c.Name)
		}
	}
	return nil
}

func (f *field) isNamed(name string) bool {
	return f.label == name || !f.isTwin && f.key == record.Key(name)
}

// checkKeyOf refuses a key that a row lacks.
func checkKeyOf(table *config.Table, path string, row *decode.Row) error {
	for _, name := range table.Key {
		if !row.Ragged && row.Field(table.Index(name)) == nil {
			return config.Errorf("--key: %s has no value in line %d of %s", name, row.Line, path)
		}
	}
	return nil
}
