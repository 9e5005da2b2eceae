// Package model says, in memory and as plainly as it can, which rows a set of
// files should give. Tests compare the real table with it. It shares no code
// with the loader.
package model

import "strings"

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

func (m Mode) hasVersion() bool { return m != m.Unversioned() }

// one reports whether a key has one row, and many whether it may have several.
func (m Mode) one() bool  { return m != NoKey && !m.many() }
func (m Mode) many() bool { return strings.HasSuffix(string(m), several) }

// Delivery is what makes several files one.
type Delivery struct {
	Marker, Quiet, Listed bool // the settings marker, quiet and listed_in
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
	Retains   bool // retain, with the days before FirstRetained due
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
	Judges      []Doubt // those for which it holds content; it accepts the others
}

func (r Rules) delivers() bool { return r.Delivery != Delivery{} }

// Accepts reports whether a file or delivery with these rows loads.
func (r Rules) Accepts(rows []Row) bool {
	var tally Tally
	tally.Add(r.Read(rows))
	if r.Strict {
		return tally.Bad == 0
	}
	return r.Tolerates == 0 || tally.Bad <= int64(r.Tolerates)
}

// Retired is what RowsQuery puts after the path of an origin whose content has been overwritten or is gone.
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

	// people is SQL that spells the name and buyer of a row o. It gives nothing for a null, or a column that is not there.
	people = `'|' || (to_jsonb(o) ->> 'name'), '|' || (to_jsonb(o) ->> 'buyer')`
)
