package decode

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

var (
	firstDay = calendar.Date(1900, time.January, 1)
	lastDay  = calendar.Date(2199, time.December, 31)
	// epoch is where PostgreSQL counts timestamps from, in microseconds since 1970.
	epoch = calendar.Day(0).Time().UnixMicro()
)

// dayFinder tells the day from the bytes of the day column.
type dayFinder struct {
	column int // negative in a table without one
	isDate bool
	zone   *time.Location
	// The day that was found last, with its first microsecond and that of the next day. Most rows fall on it again.
	day      calendar.Day
	from, to int64
}

func newDayFinder(table *config.Table) dayFinder {
	f := dayFinder{column: table.Index(table.Day), isDate: table.DayKind() == config.Date, zone: time.UTC}
	if table.DayKind() == config.Timestamptz {
		f.zone = table.Timezone
	}
	return f
}

func (f *dayFinder) of(field []byte) calendar.Day {
	if f.isDate {
		return calendar.Day(binary.BigEndian.Uint32(field))
	}
	if micros := int64(binary.BigEndian.Uint64(field)) + epoch; micros < f.from || micros >= f.to {
		f.day = calendar.Of(time.UnixMicro(micros), f.zone)
		f.from = f.day.Start(f.zone).UnixMicro()
		f.to = (f.day + 1).Start(f.zone).UnixMicro()
	}
	return f.day
}

// checkDay sets the row's day, or makes a fault of one beyond the limit.
func (d *decoder) checkDay(row *Row) {
	i := d.day.column
	if i < 0 {
		row.Day, row.HasDay = calendar.Undated, true
		return
	}
	field := row.Field(i)
	row.Day, row.HasDay = 0, false
	if field == nil {
		return
	}
	day := d.day.of(field)
	if firstDay <= day && day <= lastDay {
		row.Day, row.HasDay = day, true
		return
	}
	row.replace(i, []byte(nullField))
	if row.Ragged {
		return
	}
	row.Faults = append(row.Faults, Fault{Column: d.table.Day, Message: fmt.Sprintf("%s is outside the limit of days from 1900 to 2199", day)})
}

// retire empties a row of a retired month, except for the columns that decide which row of its key wins.
func (d *decoder) retire(row *Row) {
	row.Whole = nil
	row.Retired = !row.Erased && d.isInRetiredMonth(row)
	if !row.Retired {
		return
	}
	if len(row.Faults) == 0 {
		row.Whole = slices.Clone(row.Data)
	}
	for i := range d.columns {
		if !d.columns[i].remains {
			row.replace(i, []byte(nullField))
		}
	}
}

func (d *decoder) isInRetiredMonth(row *Row) bool {
	before := d.file.RetiredBefore
	if before == nil || !d.table.HasDay() {
		return false
	}
	return row.HasDay && row.Day < *before
}
