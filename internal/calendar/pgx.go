package calendar

import (
	"errors"

	"github.com/jackc/pgx/v5/pgtype"
)

// DateValue lets pgx send a Day as a date.
func (d Day) DateValue() (pgtype.Date, error) {
	return pgtype.Date{Time: d.Time(), Valid: true}, nil
}

// ScanDate lets pgx read a date into a Day.
func (d *Day) ScanDate(date pgtype.Date) error {
	if !date.Valid || date.InfinityModifier != pgtype.Finite {
		return errors.New("a null or infinite date is no day")
	}
	*d = Date(date.Time.Date())
	return nil
}
