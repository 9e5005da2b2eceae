package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Layout is which columns the files and the table have, beyond those of Settings.
type Layout string

// The layouts.
const (
	// NoPeople is the layout of Settings.
	NoPeople Layout = ""
	// AsRead adds the columns name and buyer.
	AsRead Layout = "as read"
	// Untidy gives the same table from files that need most of the settings under `read`.
	Untidy Layout = "untidy"
	// Computed gives the same table, but computes id, day, version and buyer from fields that are not stored.
	Computed Layout = "computed"
)

// Unstored is in every e-mail address of the Computed layout, and may be nowhere else.
const Unstored = "unstored.example"

// The values of the columns name and buyer. No other text has them in it.
var (
	Names  = []string{"Quixley", "Wrenna", "Yevgeny", "Zuleika", "Ximena"}
	buyers = []string{"jaguar", "kestrel", "lemming", "marmot", "narwhal"}
)

const plainColumns = "id: bigint, day: date, version: integer, "

func (l Layout) columns() string {
	if l != Computed {
		return plainColumns + "name: text, buyer: text, "
	}
	return `ref: {type: text, store: false}, stamp: {type: text, store: false}, revision: {type: text, store: false}, email: {type: text, store: false},
  id: {type: bigint, sql: "ltrim(ref, '#')"}, day: {type: date, sql: "to_date(stamp, 'DD.MM.YYYY')"}, version: {type: integer, sql: "substr(revision, 2)"},
  name: text, buyer: {type: text, sql: "nullif(lower(split_part(email, '+', 1)), '')"}, `
}

// Flaw is what makes a row bad before any check: the name of a column that
// cannot be read or computed, or ragged.
type Flaw string

// ragged is the flaw of a row with one field too many.
const ragged Flaw = "field_count"

// Data returns a file with these rows.
func (l Layout) Data(rows []Row) File { return File{Text: string(l.CSV(rows)), Rows: rows} }

// CSV returns the text of a file with these rows.
func (l Layout) CSV(rows []Row) []byte {
	header := "id,day,version,amount,status,name,buyer\n"
	switch l {
	case NoPeople:
		return CSV(rows)
	case Untidy:
		return untidyCSV(rows)
	case Computed:
		header = "ref,stamp,revision,amount,status,name,email\n"
	}
	text := []byte(header)
	for i, row := range rows {
		fields := append(row.fields(), row.Name, row.Buyer)
		if l == Computed {
			fields = row.computedInputs(i)
		}
		text = append(text, strings.Join(row.Flaw.spoil(fields), ",")+"\n"...)
	}
	return text
}

// spoil gives the fields of a line this flaw.
func (f Flaw) spoil(fields []string) []string {
	if f == ragged {
		return append(fields, "surplus")
	}
	firstColumns := []Flaw{"id", "day", "version", "amount"}
	if at := slices.Index(firstColumns, f); at >= 0 {
		fields[at] = "oops"
	}
	return fields
}

// computedInputs returns a row's fields in the Computed layout. It spells them in
// another way on each line, so that rows which are the same in the table differ in the files.
func (r Row) computedInputs(line int) []string {
	ref := fmt.Sprintf("#%0*d", 1+line%3, r.ID)
	date := strings.Split(r.Day, "-")
	slices.Reverse(date)
	stamp := strings.Join(date, ".")
	revision := r.versionText()
	if revision != "" {
		revision = "v" + revision
	}
	email := fmt.Sprintf("%s+%d@%s", r.Buyer, line%2, Unstored)
	if line%3 == 0 {
		email = strings.ToUpper(email[:1]) + email[1:]
	}
	return []string{ref, stamp, revision, r.amountText(), r.Status, r.Name, email}
}

// withPeople gives a row a name and a buyer, or now and then none, or a flaw.
func withPeople(dice *rand.Rand, row Row) Row {
	row.Name = pick(dice, append([]string{""}, Names...)...)
	row.Buyer = pick(dice, append([]string{""}, buyers...)...)
	if oneIn(dice, 10) {
		row.Flaw = pick[Flaw](dice, "id", "day", "version", "amount", ragged)
	}
	return row
}
