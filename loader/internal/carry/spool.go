// Package carry sets the stored rows of some files aside before a rebuild, and
// gives them back to be loaded into the new table as if they were being read.
package carry

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/schema"
	"github.com/orderly/orderly/loader/internal/table"
)

// Spool is a temp table that has each stored row of some files once. It lasts as long as its transaction.
type Spool struct {
	*decode.Carrying
	Files map[int64]*File

	days    map[calendar.Day][]spooled // by number
	was     *config.Table              // the settings that the table had, under the new names
	layout  table.Layout               // likewise
	renames table.Renames
	erases  bool // the table has had an erasure
}

// File counts the rows of one file.
type File struct {
	Lost        int64 // the rows that had been deleted by hand
	Erased      int64
	memberships map[calendar.Day]index.Membership
}

// spooled is what the spool has of one stored row.
type spooled struct {
	wanted              bool
	rows, erased, bytes int32
}

// Fill spools the rows of the files, after it has called upgrade on the table as it stands. erases says whether
// that has ever had an erasure. The caller holds the table's lock, and has yet to rebuild it.
func Fill(ctx context.Context, t table.Table, files []int64, erases bool, upgrade func(table.Table) error) (*Spool, error) {
	layout, err := schema.Existing(ctx, t)
	if err != nil {
		return nil, err
	} else if layout == nil {
		return nil, config.Errorf("%s was dropped, so it has no rows to keep: `orderly sync` creates it again from the files that are there", t.Name)
	}
	if err := t.RequireAllRows(ctx); err != nil {
		return nil, err
	}
	s := &Spool{Files: map[int64]*File{}, days: map[calendar.Day][]spooled{}, renames: layout.RenamesByHeader(t.Config), erases: erases}
	for _, id := range files {
		s.Files[id] = &File{memberships: map[calendar.Day]index.Membership{}}
	}
	s.layout = layout.Renamed(s.renames)
	if s.was, err = settingsOf(t.Config.Name, s.layout); err != nil {
		return nil, err
	}
	s.Carrying = decode.NewCarrying(s.layout.WithAdded(t.Config), s.was)

	if t, err = s.asItStands(ctx, t, *layout); err != nil {
		return nil, err
	}
	if err := upgrade(t); err != nil {
		return nil, err
	}
	if err := s.fill(ctx, t, files); err != nil {
		return nil, fmt.Errorf("set the stored rows aside: %w", err)
	}
	return s, nil
}

// asItStands returns the table by its recorded layout, with only those renames that were made by hand.
func (s *Spool) asItStands(ctx context.Context, t table.Table, layout table.Layout) (table.Table, error) {
	outstanding, err := schema.Outstanding(ctx, t, t.Table, s.renames)
	if err != nil {
		return t, err
	}
	standing, err := settingsOf(t.Config.Name, layout.Renamed(s.renames.Without(outstanding)))
	if err != nil {
		return t, err
	}
	if layout.Each {
		standing.Read.Each = "some array" // the layout does not say which, and no statement needs to know
	}
	return table.New(t.Tx, standing, standing.Name), nil
}

// settingsOf returns as much of the settings as a layout has.
func settingsOf(name config.Name, l table.Layout) (cfg *config.Table, err error) {
	cfg = &config.Table{Name: name, Day: l.Day, Key: l.Key, Version: l.Version, ManyRowsPerKey: l.Many, Replaces: l.Replaces, ReplacesPer: l.ReplacesPer}
	for _, column := range slices.Sorted(maps.Keys(l.Types)) {
		cfg.Columns = append(cfg.Columns, config.Column{Name: column})
	}
	if cfg.Timezone, err = time.LoadLocation(l.Timezone); err != nil {
		return nil, err
	}
	return l.Settings(cfg), nil
}

// fill copies the stored rows of the files into the spool. t is the table as it stands.
func (s *Spool) fill(ctx context.Context, t table.Table, files []int64) (err error) {
	if err := t.With(s.parts()).Exec(ctx, "create spool"); err != nil {
		return err
	}
	sink := t.On("orderly_spool").Sink("copy whole rows")
	walk := index.Walk{Pause: func() error { return sink.Spill(ctx) }}
	if walk.Columns, err = s.columnsOf(ctx, t, t.Table); err != nil {
		return err
	}
	if walk.SupersededColumns, err = s.columnsOf(ctx, t, t.Superseded); err != nil {
		return err
	}
	dates, err := table.Column[calendar.Day](ctx, t, "days of files", files)
	if err != nil {
		return err
	}
	datesOfFormers, err := index.DaysOfFormers(ctx, t, files)
	if err != nil {
		return err
	}
	dates = slices.Compact(slices.Sorted(slices.Values(append(dates, datesOfFormers...))))
	err = index.EachDay(ctx, t, dates, func(day *index.Day) error { return s.fillDay(ctx, t, day, files, walk, sink) })
	if err != nil {
		return err
	}
	if err := sink.Flush(ctx); err != nil {
		return err
	}
	return t.Exec(ctx, "index spool")
}

func (s *Spool) fillDay(ctx context.Context, t table.Table, day *index.Day, files []int64, walk index.Walk, sink *table.Sink) error {
	memberships, err := index.Memberships(ctx, t, day.Date, files)
	if err != nil {
		return err
	}
	formers, err := index.FormerMemberships(ctx, t, day.Date)
	if err != nil {
		return err
	}
	memberships = append(memberships, slices.DeleteFunc(formers, func(m index.Membership) bool { return s.Files[m.ID] == nil })...)
	rows := make([]spooled, len(day.Rows))
	for _, m := range memberships {
		for number := range m.Rows(len(rows)) {
			rows[number].wanted = true
		}
	}
	walk.Visit = func(f index.Found) {
		if f.Number == index.NoNumber || !rows[f.Number].wanted {
			return
		}
		row := &rows[f.Number]
		dropped := day.Rows[f.Number].Dropped
		before := len(sink.Tuples)
		sink.Tuples = sink.Row(4 + len(f.Values)).Day(day.Date).Int4(f.Number).Bool(f.Visible).Bool(dropped)
		for _, value := range f.Values {
			sink.Tuples = sink.Bytes(value)
		}
		row.rows++
		row.bytes += int32(len(sink.Tuples) - before)
		mayBeErased := f.Values.Bool(0)
		if dropped && mayBeErased {
			row.erased++
		}
	}
	if err := walk.Over(ctx, t, day); err != nil {
		return err
	}
	s.days[day.Date] = rows
	for _, m := range memberships {
		file := s.Files[m.ID]
		file.memberships[day.Date] = m
		for number := range m.Rows(len(rows)) {
			file.Lost += int64(max(day.Rows[number].Size-rows[number].rows, 0))
			file.Erased += int64(rows[number].erased)
		}
	}
	return nil
}

// parts describes the spool's columns of values to its statements.
func (s *Spool) parts() (parts table.Parts) {
	for i, c := range s.Columns {
		parts.Typed = append(parts.Typed, table.Typed{Name: nameOf(i), Type: spooledAs(c)})
	}
	return parts
}

func nameOf(column int) string { return fmt.Sprint("_", column+1) }

// spooledAs is the type that decode.StoredRow wants for a column.
func spooledAs(c config.Column) string {
	if c.Type.Kind == config.Numeric || c.Type.Kind == config.JSONB {
		return "text"
	}
	return c.Type.SQL()
}

// columnsOf spells whether a row of a relation may be erased, whether it may stand for an empty array, and its values.
func (s *Spool) columnsOf(ctx context.Context, t table.Table, relation string) (string, error) {
	outstanding, err := schema.Outstanding(ctx, t, relation, s.renames)
	if err != nil {
		return "", err
	}
	back := outstanding.Reversed()
	allNull := func(columns []string) string {
		conditions := []string{"true"}
		for _, name := range columns {
			conditions = append(conditions, table.Quote(back.Of(name))+" is null")
		}
		return strings.Join(conditions, " and ")
	}
	erased, empty := "false", "false" // provided that the row is dropped
	erasable := slices.DeleteFunc(slices.Sorted(maps.Keys(s.layout.Types)), func(name string) bool { return decode.SurvivesErasure(s.was, name) })
	if s.erases && len(erasable) > 0 {
		erased = allNull(erasable)
	}
	if s.layout.Each {
		empty = allNull(s.layout.OfElements)
	}
	list := []string{erased, empty}
	for _, c := range s.Columns {
		list = append(list, table.Quote(back.Of(c.Name))+"::"+spooledAs(c))
	}
	return strings.Join(list, ", "), nil
}
