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

// Settings are the table's settings but for its source and mode. They tolerate
// any number of bad rows.
const Settings = `columns: {id: bigint, day: date, version: integer, amount: integer, status: text}
day: day
max_bad_rows: 100%
drop_rows: {cancelled: "status = 'cancelled'"}
checks: {amount_ok: amount >= 0, modest: {sql: amount < 50, severity: warn}}
summaries:
  totals: select _day as day, sum(amount) as total from orders group by 1 having sum(amount) > 0`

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

// Rules are a choice among the settings that the model knows.
type Rules struct {
	Mode      Mode
	Skips     bool // unless unchanged_rows is rewrite
	Strict    bool // max_bad_rows: 0
	Tolerates int  // max_bad_rows, if not Strict; zero for any number
	Removes   bool // on_delete: remove

	Delivery    Delivery
	Replaces    Replaces
	PerShop     bool // replaces_per: shop, which is a path's first folder
	ShopInKey   bool
	Accumulates bool // on_overwrite: accumulate

	Judges   []Doubt // it accepts the others
	Layout   Layout
	Erasures []Erasure // no setting, but an input all the same
}

// Settings spells the table's settings but for its source.
func (r Rules) Settings() string {
	text := Settings + "\n" + string(r.Mode)
	add := func(set bool, line string) {
		if set {
			text += "\n" + line
		}
	}
	alter := func(set bool, from, to string) {
		if set {
			text = strings.Replace(text, from, to, 1)
		}
	}
	alter(r.Layout != NoPeople, plainColumns, r.Layout.columns())
	add(r.Layout == Untidy, untidySettings)
	add(!r.Skips, "unchanged_rows: rewrite")
	add(len(r.Judges) < len(Doubts), accepting(r.Judges))
	alter(r.Strict, "max_bad_rows: 100%", "max_bad_rows: 0")
	alter(r.Tolerates > 0, "max_bad_rows: 100%", fmt.Sprint("max_bad_rows: ", r.Tolerates))
	add(r.Removes, "on_delete: remove")
	add(r.delivers(), "delivery:")
	add(r.Delivery.Marker, "  marker: "+Marker)
	add(r.Delivery.Quiet, "  quiet: 24h")
	add(r.Delivery.Listed, `  listed_in: "**/`+List+`"`)
	add(r.Delivery.Grouped, `  group: "^[^/]+/([^/]+)/"`)
	add(r.Replaces != "", "replaces: "+string(r.Replaces))
	add(r.PerShop, "replaces_per: shop")
	alter(r.PerShop, "status: text}", `status: text, shop: {type: text, from_path: "^([^/]+)/"}}`)
	alter(r.ShopInKey, "key: id", "key: [shop, id]")
	add(r.Accumulates, "on_overwrite: accumulate")
	return text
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
	RowsQuery = `select r from (select concat(path, case when former <> 0 then coalesce('@' || etag, '` + Retired + `') end, '|', _line, '|', o.id, '|', _day, '|', version, '|', amount, '|', status, ` + people + `,
		case when count(*) over (partition by _file_id, _line) > 1 then '|shares its origin' end) r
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

	Name, Buyer string // empty for null, and in a layout without people
	Flaw        Flaw
	fate        fate
}

func (r Row) dropped() bool { return r.fate != whole || r.Status == "cancelled" && r.Flaw == "" }

func (r Row) bad() bool { return r.Flaw != "" || !r.dropped() && r.Amount < 0 }

func (r Row) hasKey() bool { return r.Flaw != "id" && r.fate != gone }

// String spells the declared columns as psql -At does.
func (r Row) String() string {
	people := slices.DeleteFunc([]string{r.Name, r.Buyer}, func(value string) bool { return value == "" })
	return strings.Join(append(r.fields(), people...), "|")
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
