// Package model says, in memory and as plainly as it can, which rows a set of
// files should give. Tests compare the real table with it. It shares no code
// with the loader.
package model

import (
	"fmt"
	"slices"
	"strings"
)

// Mode is how a table treats rows of the same order.
type Mode string

// The three modes, spelled as the settings that select them.
const (
	NoKey Mode = ""
	One   Mode = "key: id" + versioned
	Many  Mode = One + several

	versioned = "\nversion: version"
	several   = "\nrows_per_key: many"
)

// Unversioned is the same mode without a `version`, so that path and line decide.
func (m Mode) Unversioned() Mode { return Mode(strings.Replace(string(m), versioned, "", 1)) }

func (m Mode) many() bool { return strings.HasSuffix(string(m), several) }

// Delivery is what makes several files one.
type Delivery struct {
	Marker, Quiet, Listed bool
	Grouped               bool // by a path's second folder
}

// Replaces is a value of that setting.
type Replaces string

// What a file may replace.
const (
	WholeTable Replaces = "table"
	WholeDays  Replaces = "days"
)

// Rules are a choice among the settings that the model knows, as one source sees them.
type Rules struct {
	// These are the same for all the sources of a table.
	Mode      Mode
	Undated   bool // it has no `day`, and the column of that name is like any other
	Skips     bool // unless unchanged_rows is rewrite
	Strict    bool // max_bad_rows: 0
	Tolerates int  // max_bad_rows, if not Strict; zero for any number
	HasShop   bool // the column shop, which is the first folder of a path within its source
	ShopInKey bool
	Adds      bool // on_new_column: add
	Forgets   bool // undo_within: 0s
	Records   bool // history: forever
	Retains   bool // as Retaining says
	IsSound   bool // no setting: its exporter makes no bad rows
	Layout    Layout
	Erasures  []Erasure // no setting, but an input all the same

	Mount       string // the source's name and a slash; empty in a table that has `source`
	Removes     bool   // on_delete: remove
	Delivery    Delivery
	Replaces    Replaces
	PerShop     bool    // replaces_per: shop
	Accumulates bool    // on_overwrite: accumulate
	Each        bool    // its files have records with items; needs a Mount
	Judges      []Doubt // it accepts the others
}

func (r Rules) delivers() bool { return r.Delivery != Delivery{} }

// Accepts reports whether a file or delivery with these rows loads.
func (r Rules) Accepts(rows []Row) bool {
	var tally Tally
	tally.Add(r.Read(rows))
	return tally.Bad == 0 || !r.Strict && (r.Tolerates == 0 || tally.Bad <= int64(r.Tolerates))
}

// Retired follows the path of a row that was written when the path had other content, or that is gone.
const Retired = "~"

// Queries for what Rows, Days and Totals predict, in the same order and as
// psql -At prints it.
const (
	RowsQuery = `select r from (select concat(path, case when former <> 0 then coalesce('@' || etag, '` + Retired + `') end, '|', _line, '|', o.id, '|', coalesce(to_jsonb(o) ->> '_day', o.day::text),
		'|', version, '|', amount, '|', status, ` + people + `, ` + added + `,
		case when count(*) over (partition by _file_id, _line) > 1 and path not like '%.jsonl' then '|shares its origin' end) r
		from orders o left join orderly.files f on f.id = _file_id) rows order by r collate "C"`
	DaysQuery   = `select day, rows from orderly.days where table_name = 'orders' and rows <> 0 order by 1`
	TotalsQuery = `select day, total from totals order by 1`

	people = `'|' || (to_jsonb(o) ->> 'name'), '|' || (to_jsonb(o) ->> 'buyer')` // nothing if null, or no column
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

func (r Row) fields() []string {
	version, amount := "", ""
	if r.Status != "" { // as an erased row has none
		amount = fmt.Sprint(r.Amount)
	}
	if r.Version != 0 {
		version = fmt.Sprint(r.Version)
	}
	return []string{fmt.Sprint(r.ID), r.Day, version, amount, r.Status}
}

// CSV returns the file that holds the rows.
func CSV(rows []Row) []byte {
	text := []byte("id,day,version,amount,status\n")
	for _, row := range rows {
		text = append(text, strings.Join(row.fields(), ",")+"\n"...)
	}
	return text
}

// Tally is what a run counts of the rows that it reads. Negative ones fail amount_ok.
type Tally struct{ Read, Bad, Negative, Dropped, Erased, Warned int64 }

// Add counts the rows of a file.
func (t *Tally) Add(rows []Row) {
	for _, row := range rows {
		switch t.Read++; {
		case row.fate != whole:
			t.Erased++
		case row.dropped():
			t.Dropped++
		case row.bad():
			t.Bad++
		}
		if checked := row.Status != "cancelled" && row.Flaw != Ragged && row.Flaw != "amount"; checked && row.Amount < 0 {
			t.Negative++
		} else if checked && row.Amount >= 50 {
			t.Warned++
		}
	}
}
