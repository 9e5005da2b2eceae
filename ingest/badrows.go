package ingest

import (
	"errors"
	"slices"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/quality"
)

// errTooManyBadRows ends the reading of a file that is sure to be rejected.
var errTooManyBadRows = errors.New("too many bad rows")

// limitBadRows wraps visit so that it gets no more of a file's unreadable rows than the
// verdict and the dead letters need. The rest are only counted, and a file
// that is sure to be rejected is not even counted to its end. The Stage step
// does likewise for the rows that only a rule can tell to be bad.
func (r reader) limitBadRows(f *file, visit func(*decode.Row) error) func(*decode.Row) error {
	limit := r.cfg.MaxBadRows
	hasDropRules := len(r.cfg.DropRows) > 0
	var bad int64
	return func(row *decode.Row) error {
		if len(row.Faults) == 0 {
			return visit(row)
		}
		if hasDropRules && hasOnlyBlankFaults(row) { // a rule may yet drop it, and then it is not bad
			return visit(row)
		}
		bad++
		willBeRejected := limit.Percent == 0 && bad > max(limit.Count+1, quality.MaxDeadLettersIfRejected)
		// With many rows per key, a bad row that is tolerated keeps the rest of its order out.
		isNeeded := bad <= quality.MaxDeadLettersIfLoaded || r.cfg.ManyRowsPerKey
		if isNeeded && !willBeRejected {
			return visit(row)
		}
		f.unstaged++
		// Reading never stops within a record, as its dead letter depends on whether any of its rows is erased.
		startsRecord := row.Element <= 1
		f.unfinished = willBeRejected && bad >= quality.MaxDeadLettersIfLoaded && startsRecord
		if f.unfinished {
			return errTooManyBadRows
		}
		return nil
	}
}

func hasOnlyBlankFaults(row *decode.Row) bool {
	return !slices.ContainsFunc(row.Faults, func(fault decode.Fault) bool { return !fault.Blank })
}
