package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file is the model of `on_new_column: add`.

// addable are the columns that an exporter may add.
var addable = [...]struct {
	bareName string   // its name without underscores, which all its headers have in common
	headers  []string // the spellings that files give it
}{
	{"giftnote", []string{"giftnote", "GIFTNOTE", "Gift Note", "giftNote", "Gif-tnote", "gift.no te"}},
	{"tier2", []string{"tier2", "Tier 2", "TIER_2"}},
	{"zone", []string{"zone", "Zone?"}},
}

// snakeNames has the column name for each header. They are written out, so that the model repeats none of the loader's code.
var snakeNames = map[string]string{
	"giftnote": "giftnote", "GIFTNOTE": "giftnote", "Gift Note": "gift_note", "giftNote": "gift_note", "Gif-tnote": "gif_tnote", "gift.no te": "gift_no_te",
	"tier2": "tier2", "Tier 2": "tier_2", "TIER_2": "tier_2",
	"zone": "zone", "Zone?": "zone",
}

// added is SQL that spells the values of the added columns in a row o, whatever their names are just now.
const added = `(select string_agg('|' || replace(key, '_', '') || '=' || value, '' order by key collate "C")
	from jsonb_each_text(to_jsonb(o)) where replace(key, '_', '') in ('giftnote', 'tier2', 'zone'))`

// ColumnsQuery is the query for what Columns predicts.
const ColumnsQuery = `select attname || '|' || format_type(atttypid, atttypmod) from pg_attribute
	where attrelid = to_regclass('orders') and attnum > 0 and not attisdropped
	and attname <> all ('{id,day,version,amount,status,name,buyer,shop,_day,_file_id,_line}') order by attname collate "C"`

// Columns predicts ColumnsQuery: the name and type of each column that files have added.
func (u Union) Columns() (columns []string) {
	for _, column := range addable {
		var names []string
		for _, header := range column.headers {
			if slices.ContainsFunc(u, func(t Table) bool { return slices.Contains(t.unread, header) }) {
				names = append(names, snakeNames[header])
			}
		}
		if len(names) > 0 {
			longestThenLeast := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
			columns = append(columns, slices.MinFunc(names, longestThenLeast)+"|text")
		}
	}
	return columns
}

func (r Row) addedFields() (fields []string) {
	for i, value := range r.Added {
		if value != "" {
			fields = append(fields, addable[i].bareName+"="+value)
		}
	}
	return fields
}

// ParseRow reads a row as `explain` gives it.
func ParseRow(text []byte) (Row, error) {
	var row Row
	var values map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(text, &row), json.Unmarshal(text, &values)); err != nil {
		return row, err
	}
	for name, value := range values {
		for i, column := range addable {
			if column.bareName != strings.ReplaceAll(name, "_", "") {
				continue
			}
			if err := json.Unmarshal(value, &row.Added[i]); err != nil {
				return row, err
			}
		}
	}
	return row, nil
}

// extra is a column that one file has beyond the declared ones.
type extra struct {
	column int // in addable
	header string
}

// anyExtras picks some of the addable columns, in any order.
func anyExtras(dice *rand.Rand) (extras []extra) {
	for _, column := range dice.Perm(len(addable)) {
		if oneIn(dice, 3) {
			extras = append(extras, extra{column, pick(dice, addable[column].headers...)})
		}
	}
	return extras
}

// withExtras gives the rows values in these added columns, and in no others. Many are null, so that files with other
// headers share rows. An order has the same value in each column, so that only the column's name tells some rows apart.
func withExtras(rows []Row, extras []extra) []Row {
	rows = slices.Clone(rows)
	for i, row := range rows {
		rows[i].Added = Row{}.Added
		for _, e := range extras {
			if row.ID%2 == 0 {
				rows[i].Added[e.column] = fmt.Sprint("0", row.ID)
			}
		}
	}
	return rows
}

// widened puts the extra columns before those of a CSV file that has these rows.
func widened(csv string, rows []Row, extras []extra) string {
	lines := strings.SplitAfter(csv, "\n")
	for _, e := range extras {
		lines[0] = e.header + "," + lines[0]
		for i, row := range rows {
			lines[i+1] = row.Added[e.column] + "," + lines[i+1]
		}
	}
	return strings.Join(lines, "")
}
