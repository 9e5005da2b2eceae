package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/orderly/orderly/internal/config"
)

// Computing returns the parts of the statements that work out a computed column. rows is the SQL for their number.
func (t Table) Computing(c config.Column, rows string) Parts {
	parts := Parts{Name: rows, Type: c.Type.SQL(), Query: Condition(config.Rule{SQL: c.SQL}) + "::" + c.Type.SQL()}
	if c.Type == (config.Type{Kind: config.Numeric}) && slices.Contains(t.Config.Key, c.Name) {
		parts.Query = "trim_scale(" + parts.Query + ")" // a key that is read from a file has no trailing zeros either
	}
	for _, input := range t.Config.Inputs(c) {
		parts.Typed = append(parts.Typed, Typed{Name: columnName(input), Type: input.Type.SQL()})
	}
	return parts
}

// PinFormats keeps the server's settings from having a say in computed columns, until the transaction ends.
func (t Table) PinFormats(ctx context.Context) error {
	if !t.Config.AnySource(func(source *config.Table) bool { return len(source.Computed()) > 0 }) {
		return nil
	}
	return t.Exec(ctx, "pin formats", cmp.Or(t.Config.Read.DateOrder, "mdy"))
}
