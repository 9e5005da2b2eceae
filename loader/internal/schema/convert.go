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
	values := "pg_temp." + table.Unique(config.Name{Table: "orderly"}, "values").Table
	lookUp := values + "_of"
	column := table.Quote(c.Name)
	t = t.With(table.Parts{Relations: relations, Rows: values, NewName: lookUp, Name: column, Type: c.Type.SQL()})
	if err := t.Exec(ctx, "begin converting"); err != nil {
		return "", err
	}
	converters, err := observeTexts(ctx, t, c)
	if err != nil {
		return "", err
	}
	if err := convertTexts(ctx, t, c, converters); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s(_file_id, %s)", lookUp, column), t.Exec(ctx, "create converter")
}

// observeTexts returns a converter for each file, by id, that has seen all the file's texts.
func observeTexts(ctx context.Context, t table.Table, c config.Column) (map[int64]*decode.Converter, error) {
	converters := map[int64]*decode.Converter{}
	return converters, t.Query(ctx, "texts by file", func(f table.Fields) {
		file, path, text := f.Int8(0), f[1], f[2]
		if converters[file] == nil {
			converters[file] = decode.NewConverter(t.Config, string(path), c.Name)
		}
		converters[file].Observe(text)
	})
}

// convertTexts fills the temp table with the value of each text, and fails at the first that does not fit.
func convertTexts(ctx context.Context, t table.Table, c config.Column, converters map[int64]*decode.Converter) error {
	var misfit error
	sink := t.Sink("copy whole rows")
	add := func(f table.Fields) {
		file, path, text := f.Int8(0), f[1], f[2]
		value, err := converters[file].Convert(text)
		if err != nil && misfit == nil {
			misfit = c.At.Errorf("column %s cannot become %s, as a row of %s does not fit: %v; declare it as text, or say how to read it", c.Name, c.Type, path, err)
		}
		sink.Tuples = sink.Row(3).Int8(file).Bytes(text).Bytes(value)
	}
	flush := func(bool) error {
		if misfit != nil {
			return misfit
		}
		return sink.Flush(ctx)
	}
	return t.Stream(ctx, "texts by file", add, flush)
}
