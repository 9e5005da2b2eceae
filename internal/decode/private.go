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

// Private reports whether the table has values that may be kept nowhere. Then
// nothing is quoted of which it is not known what column it belongs to.
func Private(table *config.Table, erasures Erasures) bool {
	return len(table.Unstored) > 0 || len(erasures.Digests) > 0
}

// safeToShow returns a database's error as far as it may be told.
func (d *decoder) safeToShow(err error) error {
	if d.private {
		return pg.CodeAlone(err)
	}
	return pg.Reworded(err, d.table.Conceal)
}

var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withoutQuotedValues returns an error about a file's structure without what it quotes of
// the file, but for the table's own names. The line that was tried as a header may be a row.
func (d *decoder) withoutQuotedValues(err error) error {
	fault, ok := errors.AsType[*record.Error](err)
	if !ok || !d.private {
		return err
	}
	blanked := *fault
	blanked.Reason = quotation.ReplaceAllStringFunc(fault.Reason, func(quoted string) string {
		if text, _ := strconv.Unquote(quoted); slices.Contains(d.table.Read.Sheets, text) || text == d.table.Read.Member || text == d.table.Read.Records || d.isAlternative(record.Key(text)) {
			return quoted
		}
		return `"..."`
	})
	return &blanked
}
