package decode

import (
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/pg"
)

// Private reports whether the table has values that may be kept nowhere. A message
// then quotes a text only if it is known which column the text belongs to.
func Private(table *config.Table, erasures Erasures) bool {
	return len(table.Unstored) > 0 || len(erasures.Digests) > 0
}

// safeToShow returns a database's error without what may be private.
func (d *decoder) safeToShow(err error) error {
	if d.private {
		return pg.CodeAlone(err)
	}
	return pg.Reworded(err, d.table.Conceal)
}

var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withoutQuotedValues blanks what an error about a private file's structure quotes of the file,
// since the line that was tried as a header may be a row. Names from the settings stay.
func (d *decoder) withoutQuotedValues(err error) error {
	fault, ok := errors.AsType[*record.Error](err)
	if !ok || !d.private {
		return err
	}
	blanked := *fault
	blanked.Reason = quotation.ReplaceAllStringFunc(fault.Reason, func(quoted string) string {
		if text, _ := strconv.Unquote(quoted); d.isInSettings(text) {
			return quoted
		}
		return `"..."`
	})
	return &blanked
}

// isInSettings reports whether the settings name a sheet, a member, an array or a field by that text.
func (d *decoder) isInSettings(text string) bool {
	read := &d.table.Read
	namesSection := slices.Contains(read.Sheets, text) || text == read.Member
	return namesSection || text == read.Records || d.isAlternative(record.Key(text))
}
