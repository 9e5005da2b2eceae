package stage

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// PostgreSQL casts a text such as `today` to the present, and nothing turns that off. So
// rows that have such a word are computed once more with it misspelled. If that gives
// no date or time where the first try gave a value, the value came from the clock.

var (
	clockWords = bytes.Split([]byte(pg.ClockWords), []byte("|"))
	clockWord  = regexp.MustCompile(`(?i)(?:^|\PL)(` + pg.ClockWords + `)(?:$|\PL)`)
	namesTime  = regexp.MustCompile(`(?i)date|time|range`)

	errClock = &pgconn.PgError{
		Severity: "ERROR", Code: pgerrcode.InvalidDatetimeFormat,
		Message: "it takes a word such as `today` for a time, which would depend on when the file is loaded",
	}
)

// misspellClockWords returns a copy of the inputs with those words spoilt, or nil if none can reach a cast.
func misspellClockWords(computed config.Column, columns []config.Column, rows int, inputs [][]byte) (misspelled [][]byte) {
	if !computed.Type.IsTime() && !namesTime.MatchString(computed.SQL) {
		return nil
	}
	for i, column := range columns {
		isText := column.Type.Kind == config.Text || column.Type.Kind == config.JSONB
		if !isText || !mayHaveClockWord(inputs[i]) {
			continue
		}
		if misspelled == nil {
			misspelled = slices.Clone(inputs)
		}
		misspelled[i] = bytes.Clone(inputs[i])
		fields := make(table.Fields, rows)
		fields.Split(misspelled[i])
		for _, field := range fields {
			for _, match := range clockWord.FindAllSubmatchIndex(field, -1) {
				wordStart := match[2]
				field[wordStart+1] = 'x' // not its first letter, which may belong to an escape in JSON
			}
		}
	}
	return misspelled
}

func mayHaveClockWord(fields []byte) bool {
	lower := bytes.Clone(fields)
	for i := range lower {
		lower[i] |= 'a' - 'A'
	}
	return slices.ContainsFunc(clockWords, func(word []byte) bool { return bytes.Contains(lower, word) })
}

// withClockFaults adds to the failures the rows that have a value, and failed for their date when misspelled.
func withClockFaults(failures map[int]error, rows int, values []byte, misspelled map[int]error) map[int]error {
	fields := make(table.Fields, rows)
	fields.Split(values)
	for row, value := range fields {
		if value == nil || pg.Code(misspelled[row]) != pgerrcode.InvalidDatetimeFormat {
			continue
		}
		if failures == nil {
			failures = map[int]error{}
		}
		failures[row] = errClock
	}
	return failures
}
