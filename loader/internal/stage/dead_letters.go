package stage

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/quality"
	"github.com/orderly/orderly/loader/internal/table"
)

// namedElements is how many elements a dead letter names for one reason.
const namedElements = 20

// badRow is a row of the statement "bad rows".
type badRow struct {
	Line    int64
	Record  []byte
	Faults  []fault
	Failed  []string
	Element int32
	Erased  bool // another row of its record is erased, so the record must not be saved
}

// DeadLetters returns the first bad rows of a file, at most limit of them, in one dead letter for each record.
func DeadLetters(ctx context.Context, t table.Table, file int64, limit int) (letters []quality.DeadLetter, err error) {
	rows, err := table.Structs[badRow](ctx, t, "bad rows", file, limit)
	fields := t.Config.Fields()
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].Line == rows[0].Line {
			n++
		}
		letters = append(letters, deadLetterOf(t.Config, fields, rows[:n]))
		rows = rows[n:]
	}
	return letters, err
}

// deadLetterOf makes the dead letter of one record from its bad rows.
func deadLetterOf(cfg *config.Table, fields []config.Column, rows []badRow) quality.DeadLetter {
	letter := quality.DeadLetter{Line: rows[0].Line, Record: rows[0].Record, Rows: len(rows), Secret: rows[0].Erased}
	if letter.Secret {
		letter.Record = nil
	}
	var reasons []reason
	for _, row := range rows {
		reasons = append(reasons, row.reasons(cfg, fields)...)
	}
	if len(rows) > 1 {
		reasons = mergeReasons(reasons)
	}
	for _, r := range reasons {
		letter.Reasons = append(letter.Reasons, r.name)
		letter.Details = append(letter.Details, r.detail)
	}
	return letter
}

// reason is one thing that is wrong with a row.
type reason struct {
	name      string // of a column or a check
	isCheck   bool
	detail    string
	ofElement bool // else it is of the record, and every element repeats it
}

func (row badRow) reasons(cfg *config.Table, fields []config.Column) (reasons []reason) {
	for _, f := range row.Faults {
		ofElement := f.Field != "" || f.Column == decode.ArrayShape
		reasons = append(reasons, reason{name: f.Column, detail: f.detail(fields), ofElement: ofElement})
	}
	for _, check := range cfg.Checks {
		if !slices.Contains(row.Failed, check.Name) {
			continue
		}
		detail := "fails check " + check.Name + ": " + check.ForMessage()
		if row.Element > 0 {
			detail = fmt.Sprintf("%s.%d %s", cfg.Read.Each, row.Element-1, detail)
		}
		reasons = append(reasons, reason{name: check.Name, isCheck: true, detail: detail, ofElement: true})
	}
	return reasons
}

// detail puts the column and the field before the message. A fault of the whole row has no column.
func (f fault) detail(fields []config.Column) string {
	isColumn := slices.ContainsFunc(fields, func(c config.Column) bool { return c.Name == f.Column })
	switch {
	case isColumn && f.Field != "":
		return "column " + f.Column + " (" + f.Field + "): " + f.Message
	case isColumn:
		return "column " + f.Column + ": " + f.Message
	case f.Field != "":
		return f.Field + ": " + f.Message
	}
	return f.Message
}

// mergeReasons gives each reason of a record's elements once, with the details of the first few that have it.
func mergeReasons(all []reason) (merged []reason) {
	var counts []int // of the elements that have each
	for _, r := range all {
		i := slices.IndexFunc(merged, func(other reason) bool { return other.name == r.name && other.isCheck == r.isCheck })
		switch {
		case i < 0:
			merged = append(merged, r)
			counts = append(counts, 1)
		case r.ofElement:
			counts[i]++
			if counts[i] <= namedElements {
				merged[i].detail += "; " + r.detail
			}
		}
	}
	for i, count := range counts {
		if count > namedElements {
			merged[i].detail += fmt.Sprintf("; and %d more", count-namedElements)
		}
	}
	return merged
}
