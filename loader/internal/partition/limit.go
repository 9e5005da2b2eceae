package partition

import (
	"fmt"

	"github.com/jackc/pgerrcode"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// maxInTable keeps the table readable: a query over all of it takes three of
// the server's few thousand locks for each month.
const maxInTable = 1200

// Admit fails unless the table has room for so many more months.
func (s Set) Admit(more int) error {
	if more == 0 || len(s)+more <= maxInTable {
		return nil
	}
	return fmt.Errorf("the table would have %d months, %w of %d; look for mistyped years, or purge old files", len(s)+more, pg.ErrLimit, maxInTable)
}

// inTheWay words the failure to set a month up, where a partition of the user's
// is to blame. That must not pass for bad data in a file.
func inTheWay(start calendar.Day, err error) error {
	if pg.Code(err) == pgerrcode.InvalidObjectDefinition || pg.BadData(err) { // it overlaps another, or some rows do not fit
		return config.Errorf("a partition that was made by hand stands in the way of the month %s (%s): %s", start.MonthName(), pg.Message(err), detachIt)
	}
	return err
}
