package schema

import (
	"context"
	"fmt"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/table"
)

// Widenings says how each of the columns gets its new type. It fails if an added one has a value that does not fit.
func Widenings(ctx context.Context, t table.Table, old table.Layout, columns []config.Column) (widened []table.Typed, err error) {
	for _, c := range columns {
		typed := table.Typed{Name: table.Quote(c.Name), Type: c.Type.SQL()}
		if old.Converts(c) {
			if typed.Using, err = convert(ctx, t, c, t.Table, t.Superseded); err != nil {
				return nil, err
			}
		}
		widened = append(widened, typed)
	}
	return widened, nil
}

// convert reads each text of a column as its file would be read now, into a temp table. It returns the SQL that looks one up.
func convert(ctx context.Context, t table.Table, c config.Column, relations ...string) (using string, err error) {
	values := table.Unique(config.Name{Schema: "pg_temp", Table: "orderly"}, "values")
	parts := table.Parts{Rows: "pg_temp." + values.Table, NewName: "pg_temp." + values.Table + "_of", Name: table.Quote(c.Name), Type: c.Type.SQL()}
	parts.Relations = relations
	t = t.With(parts)
	if err := t.Exec(ctx, "begin converting"); err != nil {
		return "", err
	}
	converters := map[int64]*decode.Converter{}
	err = t.Query(ctx, "texts by file", func(f table.Fields) {
		if converters[f.Int8(0)] == nil {
			converters[f.Int8(0)] = decode.NewConverter(t.Config, string(f[1]), c.Name)
		}
		converters[f.Int8(0)].Observe(f[2])
	})
	if err != nil {
		return "", err
	}
	var misfit error
	sink := t.Sink("copy whole rows")
	err = t.Stream(ctx, "texts by file", func(f table.Fields) {
		field, err := converters[f.Int8(0)].Convert(f[2])
		if err != nil && misfit == nil {
			misfit = c.At.Errorf("column %s cannot become %s, as a row of %s does not fit: %v; declare it as text, or say how to read it", c.Name, c.Type, f[1], err)
		}
		sink.Tuples = sink.Row(3).Int8(f.Int8(0)).Bytes(f[2]).Bytes(field)
	}, func(bool) error {
		if misfit != nil {
			return misfit
		}
		return sink.Flush(ctx)
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s(_file_id, %s)", parts.NewName, parts.Name), t.Exec(ctx, "create converter")
}
