package decode

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// These patterns only choose the advice that goes with a fault. None of them lets a row load.
var (
	placeholder   = regexp.MustCompile(`(?i)^(#?n[./]?a\.?|n[./]d\.?|k\. ?a\.|\(?(null|none|nil|blank|empty)\)?|#(div/0|value|ref|num|null)!|#name\?|nan|nat|undefined|unknown|not (available|applicable)|tb[acd]|\\N|[-–—?.]{1,4})$`)
	markedSum     = regexp.MustCompile(`(?i)^[^\pL]*\d[^\pL]*(dr|cr|db|[dcsh]|soll|haben|debit|credit|%)\.?$|^(dr|cr)\.?[^\pL]*\d$`)
	codeFence     = regexp.MustCompile("^\\s*(```|~~~)\\w*\\s*$")
	mongoWrapping = regexp.MustCompile(`^\s*\{\s*"(\$(?:date|oid|uuid|number(?:Long|Int|Double|Decimal)))"\s*:`)
	totalLabel    = regexp.MustCompile(`(?i)^\W*((sub|grand|sous)[ -]?)?(total[es]?|totaal|sum|summe|zwischensumme|gesamt(summe)?|suma|somme)\b|^(合計|合计|総計|总计|小計|小计|итого)`)
)

// hint names the setting that would let a column read a value that it has refused.
func (c *column) hint(cell *value.Cell, err error) string {
	if cell.Kind == value.JSON {
		return c.mongoHint(cell)
	}
	if !cell.IsText() {
		return ""
	}
	text := bytes.TrimSpace(cell.Bytes)
	switch {
	case placeholder.Match(text) || errors.Is(err, value.ErrErrorValue):
		return "; if it stands for no value, list it in `nulls` on the column"
	case isNumeric(c.Type.Kind) && markedSum.Match(text):
		return "; to read it, declare the field as text and compute the number from it with `sql`"
	}
	return ""
}

// mongoHint suggests the `from` that reads a value which MongoDB has wrapped, as in {"$date": ...}.
func (c *column) mongoHint(cell *value.Cell) string {
	path := ""
	for rest := cell.Bytes; mongoWrapping.Match(rest); {
		found := mongoWrapping.FindSubmatch(rest)
		path += "." + string(found[1])
		rest = rest[len(found[0]):]
	}
	if path == "" || c.names == nil {
		return ""
	}
	settings := fmt.Sprintf("`from: %q`", c.names[0].text+path)
	if path == ".$date.$numberLong" {
		settings += " and `date_format: \"%Q\"`"
	}
	return "; it is wrapped as MongoDB exports it, so set " + settings + " on the column"
}

// foreignLine says what a bad row is, if it is known to be no data at all.
func foreignLine(rec *record.Record) string {
	cells := record.WithoutTrailingBlanks(rec.Cells)
	switch {
	case rec.Header == nil || rec.Header.Delimiter == "":
	case len(cells) == 1 && codeFence.Match(cells[0].Bytes):
		return "the line is a Markdown code fence, as around text that was copied from a chat or a page; remove the fence's lines"
	case slices.ContainsFunc(cells, func(c value.Cell) bool { return record.HasNULRun(c.Bytes) }):
		return "the line has " + record.NULRun
	}
	return ""
}

const noRowHint = " (if the line is a total, units or a comment, leave it out with `footer` or `skip_matching` under `read`)"

// looksLikeNoRow reports whether a record that gave a bad row may be a total, a line of units or a comment.
func looksLikeNoRow(rec *record.Record) bool {
	hasDigit := func(c value.Cell) bool {
		return c.Kind != value.Null && (!c.IsText() || bytes.ContainsAny(c.Bytes, "0123456789"))
	}
	isLabel := func(c value.Cell) bool { return c.IsText() && totalLabel.Match(c.Bytes) }
	if rec.Header == nil || rec.Header.Nested {
		return false
	}
	return slices.ContainsFunc(rec.Cells, isLabel) || !slices.ContainsFunc(rec.Cells, hasDigit)
}

func (d *decoder) raggedFault(rec *record.Record, fixFault string) Fault {
	message := fmt.Sprintf("the row has %d fields where %d are expected", len(rec.Cells), rec.Width)
	if len(rec.Cells) == rec.Width {
		message = fmt.Sprintf("the row has a value beyond the %d fields that the header names", len(rec.Header.Names))
	}
	endsInBackslash := func(c value.Cell) bool { return bytes.HasSuffix(c.Bytes, []byte(`\`)) }
	switch {
	case foreignLine(rec) != "":
		message = foreignLine(rec)
	case d.table.Read.Escape == 0 && slices.ContainsFunc(rec.Cells, endsInBackslash):
		message += " (if a backslash makes the next character plain, set `escape: \\` under `read`)"
	case len(rec.Cells) >= rec.Width:
	case len(rec.Cells) <= rec.Width/2 || looksLikeNoRow(rec):
		message += noRowHint
	default:
		message += " (if rows may lack their last fields, set `short_rows: true` under `read`)"
	}
	if fixFault != "" {
		message += ", and " + fixFault
	}
	return Fault{Column: "field_count", Message: message}
}
