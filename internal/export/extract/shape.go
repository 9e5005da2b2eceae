package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/digest"
	"github.com/orderly/orderly/internal/export/pgparquet"
)

// shape is what to read of the live table. Names are quoted.
type shape struct {
	relation  string
	fields    []string           // the columns that some declared one reads
	columns   []pgparquet.Column // the same, as the file holds them
	public    []pgparquet.Column // those of them that a stored column reads
	absent    []string           // the declared columns that find nothing to read; not quoted
	cursor    string             // empty if there is none
	wallClock bool               // the cursor is a timestamp without time zone
	key       []string           // only if an order has several rows
	settings  string             // a digest; when it changes, every row is read again
}

func shapeOf(ctx context.Context, tx pgx.Tx, table *config.Table) (shape, error) {
	s := shape{relation: table.Extract.Table.Quoted()}
	fields, err := fieldsOf(ctx, tx, table)
	if err != nil {
		return s, err
	}
	if err := refuseOwnTable(table, fields); err != nil {
		return s, err
	}
	for _, column := range table.Fields() {
		if err := s.bind(table, column, fields); err != nil {
			return s, table.At.Errorf("column %s: %w", column.Name, err)
		}
	}
	settings := []string{tx.Conn().Config().Database, s.relation, s.cursor, table.Timezone.String(), fmt.Sprint(s.key)}
	for _, f := range fields {
		if f.use != unused {
			column := f.column()
			s.fields, s.columns = append(s.fields, f.quoted()), append(s.columns, column)
			settings = append(settings, column.SQL, column.Type.String())
		}
		switch {
		case f.isStored && f.isUnstored && f.use == byPath:
			return s, table.At.Errorf("extract writes no value of a column with `store: false`, and one is within %s, which others read: split that in a view, and extract from there", f.Name)
		case f.isStored:
			s.public = append(s.public, f.column())
		}
	}
	for _, c := range precomputed(table) {
		settings = append(settings, c.Name, table.Definition(c))
	}
	s.settings = digest.OfList(settings)
	return s, nil
}

// bind finds what a declared column reads, and notes if that is the cursor or
// part of the key.
func (s *shape) bind(table *config.Table, column config.Column, fields []*field) error {
	whole, err := claim(column, table.Index(column.Name) >= 0, fields)
	if errors.Is(err, errAbsent) && !column.Required {
		s.absent, err = append(s.absent, column.Name), nil
	}
	switch {
	case err != nil || table.Extract.History != "":
		return err
	case column.Name == table.Version:
		if whole == nil || whole.Type != pgtype.TimestampOID && whole.Type != pgtype.TimestamptzOID {
			return errors.New("as the cursor, it must read a timestamp or timestamptz column of the source")
		}
		s.cursor, s.wallClock = whole.quoted(), whole.Type == pgtype.TimestampOID
	}
	if table.ManyRowsPerKey && slices.Contains(table.Key, column.Name) {
		if whole == nil {
			return errors.New("with `rows_per_key: many`, each part of the key must read a whole column of the source")
		}
		s.key = append(s.key, whole.quoted())
	}
	return nil
}
