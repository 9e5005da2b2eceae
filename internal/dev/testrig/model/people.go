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
	Buyers = []string{"jaguar", "kestrel", "lemming", "marmot", "narwhal"}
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
// cannot be read or computed, or Ragged.
type Flaw string

// Ragged is a row with one field too many.
const Ragged Flaw = "field_count"

// Data returns a file with these rows.
func (l Layout) Data(rows []Row) File { return File{Text: string(l.CSV(rows)), Rows: rows} }

// CSV returns the file that holds the rows.
func (l Layout) CSV(rows []Row) []byte {
	if l == NoPeople {
		return CSV(rows)
	}
	if l == Untidy {
		return untidyCSV(rows)
	}
	text := []byte(map[Layout]string{AsRead: "id,day,version,amount,status,name,buyer\n", Computed: "ref,stamp,revision,amount,status,name,email\n"}[l])
	for i, row := range rows {
		fields := append(row.fields(), row.Name, row.Buyer)
		if l == Computed {
			row.spellInputs(fields, i)
		}
		if at := slices.Index([]Flaw{"id", "day", "version", "amount"}, row.Flaw); at >= 0 {
			fields[at] = "oops"
		} else if row.Flaw == Ragged {
			fields = append(fields, "surplus")
		}
		text = append(text, strings.Join(fields, ",")+"\n"...)
	}
	return text
}

// spellInputs spells a row in another way on each line, so that rows which are the same differ in the files.
func (r Row) spellInputs(fields []string, line int) {
	date := strings.Split(r.Day, "-")
	slices.Reverse(date)
	fields[0], fields[1] = fmt.Sprintf("#%0*d", 1+line%3, r.ID), strings.Join(date, ".")
	if r.Version != 0 {
		fields[2] = "v" + fields[2]
	}
	if fields[6] += fmt.Sprintf("+%d@%s", line%2, Unstored); line%3 == 0 {
		fields[6] = strings.ToUpper(fields[6][:1]) + fields[6][1:]
	}
}

// withPeople gives a row a name and a buyer, or now and then none, or a flaw.
func withPeople(dice *rand.Rand, row Row) Row {
	row.Name, row.Buyer = pick(dice, append([]string{""}, Names...)...), pick(dice, append([]string{""}, Buyers...)...)
	if dice.IntN(10) == 0 {
		row.Flaw = pick[Flaw](dice, "id", "day", "version", "amount", Ragged)
	}
	return row
}
