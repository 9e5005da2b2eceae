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
	columns   []pgparquet.Column // the same, as they are written to the file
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
	for _, f := range fields {
		if f.use == unused {
			continue
		}
		if f.readByStored && f.readByUnstored && f.use == byPath {
			return s, table.At.Errorf("extract writes no value of a column with `store: false`, and one is within %s, which others read: split that in a view, and extract from there", f.Name)
		}
		s.fields = append(s.fields, f.quoted())
		s.columns = append(s.columns, f.column())
		if f.readByStored {
			s.public = append(s.public, f.column())
		}
	}
	s.settings = s.digestSettings(tx.Conn().Config().Database, table)
	return s, nil
}

// digestSettings sums up all that decides what an extract writes. The digest is
// saved with the watermark, so a change to this list has every row read again.
func (s *shape) digestSettings(database string, table *config.Table) string {
	settings := []string{database, s.relation, s.cursor, table.Timezone.String(), fmt.Sprint(s.key)}
	for _, c := range s.columns {
		settings = append(settings, c.SQL, c.Type.String())
	}
	for _, c := range precomputed(table) {
		settings = append(settings, c.Name, table.Definition(c))
	}
	return digest.OfList(settings)
}

// bind finds what a declared column reads, and notes if that is the cursor or
// part of the key.
func (s *shape) bind(table *config.Table, column config.Column, fields []*field) error {
	isStored := table.Index(column.Name) >= 0
	whole, err := resolve(column, isStored, fields)
	switch {
	case errors.Is(err, errAbsent) && !column.Required:
		s.absent = append(s.absent, column.Name)
	case err != nil:
		return err
	}
	if table.Extract.History != "" {
		return nil // the table is read whole, with no cursor or key
	}
	if column.Name == table.Version {
		isTimestamp := whole != nil && (whole.Type == pgtype.TimestampOID || whole.Type == pgtype.TimestamptzOID)
		if !isTimestamp {
			return errors.New("as the cursor, it must read a timestamp or timestamptz column of the source")
		}
		s.cursor = whole.quoted()
		s.wallClock = whole.Type == pgtype.TimestampOID
	}
	if table.ManyRowsPerKey && slices.Contains(table.Key, column.Name) {
		if whole == nil {
			return errors.New("with `rows_per_key: many`, each part of the key must read a whole column of the source")
		}
		s.key = append(s.key, whole.quoted())
	}
	return nil
}
