package model

import (
	"fmt"
	"slices"
	"strings"
)

// Row is a line of a file. A negative amount makes it bad, one of 50 or more
// draws a warning, and the status "cancelled" drops it.
type Row struct {
	ID      int64
	Day     string
	Version int // zero for null
	Amount  int
	Status  string

	Name, Buyer string               // empty for null, and in a layout without people
	Added       [len(addable)]string // empty for null
	Flaw        Flaw
	fate        fate
}

func (r Row) dropped() bool { return r.fate != whole || r.Status == "cancelled" && r.Flaw == "" }

func (r Row) bad() bool { return r.Flaw != "" || !r.dropped() && r.Amount < 0 }

func (r Row) hasKey() bool { return r.Flaw != "id" && r.fate != gone }

// String spells the columns as psql -At does.
func (r Row) String() string {
	people := slices.DeleteFunc([]string{r.Name, r.Buyer}, func(value string) bool { return value == "" })
	return strings.Join(slices.Concat(r.fields(), people, r.addedFields()), "|")
}

// fields returns the id, day, version, amount and status as a file spells them.
func (r Row) fields() []string {
	return []string{fmt.Sprint(r.ID), r.Day, r.versionText(), r.amountText(), r.Status}
}

func (r Row) amountText() string {
	if r.Status == "" { // an erased row has neither a status nor an amount
		return ""
	}
	return fmt.Sprint(r.Amount)
}

func (r Row) versionText() string {
	if r.Version == 0 {
		return ""
	}
	return fmt.Sprint(r.Version)
}

func hasOrder(rows []Row, id int64) bool {
	return slices.ContainsFunc(rows, func(row Row) bool { return row.ID == id })
}

// CSV returns a file with these rows.
func CSV(rows []Row) []byte {
	text := []byte("id,day,version,amount,status\n")
	for _, row := range rows {
		text = append(text, strings.Join(row.fields(), ",")+"\n"...)
	}
	return text
}

// Tally is what a run counts of the rows that it reads. Negative counts those that fail the check amount_ok.
type Tally struct{ Read, Bad, Negative, Dropped, Erased, Warned int64 }

// Add counts the rows of a file.
func (t *Tally) Add(rows []Row) {
	for _, row := range rows {
		t.Read++
		switch {
		case row.fate != whole:
			t.Erased++
		case row.dropped():
			t.Dropped++
		case row.bad():
			t.Bad++
		}
		isChecked := row.Status != "cancelled" && row.Flaw != ragged && row.Flaw != "amount"
		if isChecked && row.Amount < 0 {
			t.Negative++
		} else if isChecked && row.Amount >= 50 {
			t.Warned++
		}
	}
}
