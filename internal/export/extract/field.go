package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/format/record"
)

// field is a column of the live table. A "column" in this package is one that the settings declare.
type field struct {
	Name string
	Type uint32 // the OID of the base type, under any domains

	use            use
	readByStored   bool // a stored column reads it
	readByUnstored bool // a column with `store: false` reads it
}

// use is how declared columns read a field. The greatest decides how it is written.
type use int

const (
	unused  use = iota
	asJSONB     // whole, into a jsonb column
	asValue     // whole, into any other
	byPath      // a dotted `from` reaches into it
)

func fieldsOf(ctx context.Context, tx pgx.Tx, table *config.Table) ([]*field, error) {
	rows, _ := tx.Query(ctx, `
		with recursive fields (position, name, type) as (
			select attnum, attname::text, atttypid from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
			union all
			select position, name, typbasetype from fields join pg_type t on t.oid = type where typtype = 'd')
		select name, type from fields join pg_type t on t.oid = type where typtype <> 'd' order by position`,
		table.Extract.Table.Quoted()) // the rows carry any error
	fields, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[field])
	if err == nil && len(fields) == 0 {
		err = table.At.Errorf("the source database has no such table; check `extract.table`")
	}
	return fields, err
}

var errAbsent = errors.New("the source has no column")

// resolve finds the fields that a column will read once they are in a file, by the
// rules of package decode, and notes that use in each. If the column reads exactly
// one field, and reads it whole, it returns that field.
func resolve(column config.Column, isStored bool, fields []*field) (whole *field, err error) {
	names := column.Reads()
	if len(names) == 0 {
		return nil, nil
	}
	// A path may be missing from any row, so the names after it are read too.
	readsPath := false
	for _, name := range names {
		found, how := lookUp(column, name, fields)
		if len(found) == 0 {
			continue
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("it matches both %q and %q in the source; set `from` to one of them", found[0].Name, found[1].Name)
		}
		found[0].noteUse(how, isStored)
		switch {
		case how == byPath:
			readsPath = true
		case readsPath:
			return nil, nil
		default:
			return found[0], nil
		}
	}
	if !readsPath {
		return nil, fmt.Errorf("%w %s; set `from`", errAbsent, strings.Join(names, " or "))
	}
	return nil, nil
}

// lookUp returns the fields that match one of the names that a column reads, and
// how it would read them. A field that is spelled exactly so is the only match.
func lookUp(column config.Column, name string, fields []*field) ([]*field, use) {
	found := named(fields, record.Key(name))
	if i := slices.IndexFunc(found, func(f *field) bool { return f.Name == name }); i >= 0 {
		found = []*field{found[i]}
	}
	path := record.PathKeys(name)
	isDottedFrom := len(path) > 1 && len(column.From) > 0
	switch {
	case len(found) == 0 && isDottedFrom:
		return named(fields, path[0]), byPath
	case column.Type.Kind == config.JSONB:
		return found, asJSONB
	}
	return found, asValue
}

func (f *field) noteUse(how use, isStored bool) {
	f.use = max(f.use, how)
	if isStored {
		f.readByStored = true
	} else {
		f.readByUnstored = true
	}
}

func named(fields []*field, key string) []*field {
	return slices.DeleteFunc(slices.Clone(fields), func(f *field) bool { return record.Key(f.Name) != key })
}

func (f *field) quoted() string { return pgx.Identifier{f.Name}.Sanitize() }

var nativeTypes = map[uint32]pgparquet.Type{
	pgtype.TextOID: pgparquet.Text, pgtype.VarcharOID: pgparquet.Text, pgtype.BPCharOID: pgparquet.Text,
	pgtype.BoolOID: pgparquet.Boolean,
	pgtype.Int2OID: pgparquet.Integer, pgtype.Int4OID: pgparquet.Integer, pgtype.Int8OID: pgparquet.Bigint,
	pgtype.Float4OID: pgparquet.Real, pgtype.Float8OID: pgparquet.Double,
	pgtype.DateOID: pgparquet.Date, pgtype.TimestampOID: pgparquet.Timestamp, pgtype.TimestamptzOID: pgparquet.Timestamptz,
}

const moneyOID = 790

// column says how to write the field: in its own type, never the declared one.
// A cast would round silently, or fail the whole extract over one value. This
// way the load judges each value, as it does those of any file.
func (f *field) column() pgparquet.Column {
	c := pgparquet.Column{Name: f.Name, SQL: f.quoted(), Type: pgparquet.Text}
	native, isNative := nativeTypes[f.Type]
	switch {
	case isNative:
		c.Type = native
	case f.Type == pgtype.NumericOID || f.Type == moneyOID:
		// A JSON number is exact at any size, and unlike text cannot be taken
		// for one with a thousands separator.
		c.SQL += "::numeric"
		c.Type = pgparquet.JSON
	case f.use == asJSONB:
		c.SQL = "to_jsonb(" + c.SQL + ")" // as text, so that a JSON null stays one
	case f.use == byPath || f.Type == pgtype.JSONOID || f.Type == pgtype.JSONBOID:
		c.SQL = "to_jsonb(" + c.SQL + ")"
		c.Type = pgparquet.JSON
	}
	return c
}
