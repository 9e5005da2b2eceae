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
	Erased  bool // another row of its record is
}

// Letters returns the first bad rows of a file, at most limit of them, in one dead letter for each record.
func Letters(ctx context.Context, t table.Table, file int64, limit int) (letters []quality.Letter, err error) {
	rows, err := table.Structs[badRow](ctx, t, "bad rows", file, limit)
	fields := t.Config.Fields()
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].Line == rows[0].Line {
			n++
		}
		letters, rows = append(letters, letterOf(t.Config, fields, rows[:n])), rows[n:]
	}
	return letters, err
}

// letterOf gives each reason once, with a sentence on the elements that have it.
func letterOf(cfg *config.Table, fields []config.Column, rows []badRow) quality.Letter {
	letter := quality.Letter{Line: rows[0].Line, Record: rows[0].Record, Rows: len(rows), Secret: rows[0].Erased}
	if letter.Secret {
		letter.Record = nil
	}
	type cause struct {
		name    string
		isCheck bool
	}
	var causes []cause
	var counts []int
	note := func(c cause, detail string, ofElement bool) {
		switch i := slices.Index(causes, c); {
		case i < 0 || len(rows) == 1:
			causes, counts = append(causes, c), append(counts, 1)
			letter.Reasons, letter.Details = append(letter.Reasons, c.name), append(letter.Details, detail)
		case ofElement: // else each element has it of the record
			if counts[i]++; counts[i] <= namedElements {
				letter.Details[i] += "; " + detail
			}
		}
	}
	for _, row := range rows {
		for _, f := range row.Faults {
			isColumn := slices.ContainsFunc(fields, func(c config.Column) bool { return c.Name == f.Column }) // else it is of the whole row
			switch {
			case isColumn && f.Field != "":
				f.Message = "column " + f.Column + " (" + f.Field + "): " + f.Message
			case isColumn:
				f.Message = "column " + f.Column + ": " + f.Message
			case f.Field != "":
				f.Message = f.Field + ": " + f.Message
			}
			note(cause{name: f.Column}, f.Message, f.Field != "" || f.Column == decode.ArrayShape)
		}
		for _, check := range cfg.Checks {
			if !slices.Contains(row.Failed, check.Name) {
				continue
			}
			detail := "fails check " + check.Name + ": " + check.Shown()
			if row.Element > 0 {
				detail = fmt.Sprintf("%s.%d %s", cfg.Read.Each, row.Element-1, detail)
			}
			note(cause{check.Name, true}, detail, true)
		}
	}
	for i, count := range counts {
		if count > namedElements {
			letter.Details[i] += fmt.Sprintf("; and %d more", count-namedElements)
		}
	}
	return letter
}
