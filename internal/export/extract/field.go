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

// field is a column of the live table.
type field struct {
	Name string
	Type uint32 // under any domains
	use  use

	isStored, isUnstored bool // some such column reads it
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

// claim marks the fields that a column will read once they are in a file, by
// the rules of package decode. It returns the field if that is all it reads.
func claim(column config.Column, isStored bool, fields []*field) (whole *field, err error) {
	names, nested := column.Reads(), false
	if len(names) == 0 {
		return nil, nil
	}
	for _, name := range names {
		found, how := named(fields, record.Key(name)), asValue
		if i := slices.IndexFunc(found, func(f *field) bool { return f.Name == name }); i >= 0 {
			found = found[i : i+1]
		}
		if path := record.PathKeys(name); len(found) == 0 && len(path) > 1 && len(column.From) > 0 {
			found, how = named(fields, path[0]), byPath
		} else if column.Type.Kind == config.JSONB {
			how = asJSONB
		}
		if len(found) == 0 {
			continue
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("it matches both %q and %q in the source; set `from` to one of them", found[0].Name, found[1].Name)
		}
		found[0].use = max(found[0].use, how)
		found[0].isStored = found[0].isStored || isStored
		found[0].isUnstored = found[0].isUnstored || !isStored
		switch {
		case how == byPath:
			nested = true
		case nested:
			return nil, nil
		default:
			return found[0], nil
		}
	}
	if !nested {
		return nil, fmt.Errorf("%w %s; set `from`", errAbsent, strings.Join(names, " or "))
	}
	return nil, nil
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
	switch native, isNative := nativeTypes[f.Type]; {
	case isNative:
		c.Type = native
	case f.Type == pgtype.NumericOID || f.Type == moneyOID:
		// A JSON number is exact at any size, and unlike text cannot be taken
		// for one with a thousands mark.
		c.SQL, c.Type = c.SQL+"::numeric", pgparquet.JSON
	case f.use == asJSONB:
		c.SQL = "to_jsonb(" + c.SQL + ")" // as text, so that a JSON null stays one
	case f.use == byPath || f.Type == pgtype.JSONOID || f.Type == pgtype.JSONBOID:
		c.SQL, c.Type = "to_jsonb("+c.SQL+")", pgparquet.JSON
	}
	return c
}
