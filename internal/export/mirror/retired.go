package mirror

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/tempfile"
)

// The mirror has the only copy of the rows of a retired month. So that month's
// objects are written again only to take erased rows out.

// isRetired is the SQL condition that row d of orderly.days is in a retired month.
const isRetired = `exists (select from orderly.retired r where r.table_name = d.table_name and d.day < r.before and d.day >= '1900-01-01')`

// FirstLagging returns the first day that is not retired, and of which the mirror may lack some row. It is nil if there is none.
func (m *Mirror) FirstLagging(ctx context.Context, tx pgx.Tx) (day *calendar.Day, err error) {
	err = tx.QueryRow(ctx, `
		select min(day) from orderly.days d
		where table_name = $1 and day >= '1900-01-01' and not `+isRetired+` and (`+inEditedMonth+` or (day, change_seq) not in (
			select day, change_seq from orderly.published_days where table_name = $1 and settings = $2))`, m.name, m.settings).Scan(&day)
	return day, err
}

// EraseRetired takes the rows that the rules match out of the object of each day earlier
// than before. formerly has the names that each renamed column has had.
func (m *Mirror) EraseRetired(ctx context.Context, before calendar.Day, rules decode.Erasures, formerly map[string][]string) error {
	days, err := m.listDays(ctx)
	if err != nil {
		return err
	}
	for _, day := range days {
		if day >= before || day == calendar.Undated {
			continue
		}
		if err := m.locked(ctx, func(lock pgx.Tx) error { return m.erase(ctx, lock, day, rules, formerly) }); err != nil {
			return fmt.Errorf("erase from the mirror's %s: %w", day, err)
		}
	}
	return nil
}

func (m *Mirror) erase(ctx context.Context, lock pgx.Tx, day calendar.Day, rules decode.Erasures, formerly map[string][]string) error {
	file, err := tempfile.New()
	if err != nil {
		return err
	}
	defer file.Close()
	if found, err := m.outbox.Get(ctx, pathOf(day), file); err != nil || !found {
		return err
	}
	erased, err := m.erasedRows(ctx, file, rules, formerly)
	if err != nil || len(erased) == 0 {
		return err
	}
	rest, err := pgparquet.Without(file, erased)
	if err != nil {
		return err
	}
	defer rest.Close()
	if rest.Rows == 0 {
		return m.outbox.Delete(ctx, lock, pathOf(day))
	}
	return m.outbox.Put(ctx, lock, pathOf(day), rest.File)
}

// erasedRows reads an object as if it were an export, and returns the numbers of
// the rows that the rules would erase, counting from 1.
func (m *Mirror) erasedRows(ctx context.Context, object *os.File, rules decode.Erasures, formerly map[string][]string) (map[int64]bool, error) {
	names, err := pgparquet.Names(object)
	if err != nil {
		return nil, err
	}
	settings := m.settingsForErasure(rules, formerly)
	isInObject := func(name string) bool { return slices.Contains(names, name) }
	canMatch := func(c config.Column) bool {
		return rules.Digests[c.Name] != nil && slices.ContainsFunc(c.From, isInObject)
	}
	if !slices.ContainsFunc(settings.Columns, canMatch) {
		return nil, nil
	}
	info, err := object.Stat()
	if err != nil {
		return nil, err
	}
	file := decode.File{Path: "data.parquet", Size: info.Size(), Erasures: rules, Orders: &decode.ErasedOrders{}}
	file.Open = func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(object, offset, length)), nil
	}
	erased := map[int64]bool{}
	// If one row of an order is erased, so are those before it. That takes another reading.
	for again := true; again; again = decode.MustReread([]*decode.ErasedOrders{file.Orders}) {
		_, err := decode.Read(ctx, settings, file, func(row *decode.Row) error {
			if row.Erased {
				erased[row.Line] = true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return erased, nil
}

// settingsForErasure returns settings that read from an object only the key and the
// columns that have rules, each under any name that it has had.
func (m *Mirror) settingsForErasure(rules decode.Erasures, formerly map[string][]string) *config.Table {
	settings := &config.Table{
		Timezone:       m.table.Timezone,
		Key:            m.table.Key,
		ManyRowsPerKey: m.table.ManyRowsPerKey,
		Read:           config.Read{Format: "parquet"},
	}
	for _, c := range m.table.Columns {
		hasRules := rules.Digests[c.Name] != nil
		if hasRules || slices.Contains(m.table.Key, c.Name) {
			from := append([]string{c.Name}, formerly[c.Name]...)
			settings.Columns = append(settings.Columns, config.Column{Name: c.Name, Type: config.Type{Kind: c.Type.Kind}, From: from})
		}
	}
	return settings
}
