package infer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/value"
)

// reserved are the words that PostgreSQL takes for a column only in quotes.
var reserved = strings.Fields(`all analyse analyze and any array as asc asymmetric authorization binary both case
	cast check collate collation column concurrently constraint create cross current_catalog current_date current_role
	current_schema current_time current_timestamp current_user default deferrable desc distinct do else end except false
	fetch for foreign freeze from full grant group having ilike in initially inner intersect into is isnull join lateral
	leading left like limit localtime localtimestamp natural not notnull null offset on only or order outer overlaps
	placing primary references returning right select session_user similar some symmetric system_user table tablesample
	then to trailing true union unique user using variadic verbose when where window with`)

// sqlName makes a header into a name that needs no quotes and is not yet
// taken. Letters of any script are kept, since PostgreSQL accepts them.
func (p *plan) sqlName(header string) string {
	base := decode.SnakeCase(header)
	switch {
	case base == "" || value.AllDigits([]byte(base[:1])):
		base = "column_" + base
	case slices.Contains(reserved, base) || config.IsSystemColumn(base):
		base += "_"
	}
	name := fitName(base, "")
	for n := 2; p.table.Index(name) >= 0; n++ {
		name = fitName(base, "_"+strconv.Itoa(n))
	}
	return name
}

// fitName cuts base, between characters, so that with its ending it fits in a PostgreSQL name.
func fitName(base, ending string) string {
	room := config.MaxNameBytes - len(ending)
	return strings.ToValidUTF8(base[:min(len(base), room)], "") + ending
}
