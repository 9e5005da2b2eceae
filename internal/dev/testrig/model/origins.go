package model

import (
	"fmt"
	"slices"
	"strings"
)

// RowsLike is Rows, but each row takes its origin from the real table's rows, since that depends on which
// file came first. It takes an origin only if the row is on that line of that content, if the content
// is no longer recorded, or if an erasure has taken that line with the rest of its order.
func (u Union) RowsLike(table []string) []string {
	confirmed, uncheckable := u.acceptableOrigins(table)
	var rows []string
	for _, winner := range u.visible() {
		id := identify(winner)
		values := winner.Row.String()
		switch {
		case len(confirmed[id]) > 0:
			rows = append(rows, confirmed[id][0])
			confirmed[id] = confirmed[id][1:]
		case len(uncheckable[values]) > 0:
			rows = append(rows, uncheckable[values][0])
			uncheckable[values] = uncheckable[values][1:]
		default:
			rows = append(rows, winner.String())
		}
	}
	slices.Sort(rows)
	return rows
}

// acceptableOrigins sorts out the real table's rows. The confirmed ones are where their origins say.
// The uncheckable ones, by their values, have origins of which the model no longer knows the row.
func (u Union) acceptableOrigins(table []string) (confirmed map[identity][]string, uncheckable map[string][]string) {
	offered := map[string]identity{}
	erased := map[string]bool{}
	for _, p := range u.offered() {
		offered[p.String()] = identify(p)
		erased[fmt.Sprintf("%s|%d", p.originFile, p.line)] = p.fate != whole
	}
	confirmed = map[identity][]string{}
	uncheckable = map[string][]string{}
	for _, row := range table {
		file, rest, _ := strings.Cut(row, "|")
		line, values, _ := strings.Cut(rest, "|")
		if id, isOffered := offered[row]; isOffered {
			confirmed[id] = append(confirmed[id], row)
		} else if strings.HasSuffix(file, Retired) || erased[file+"|"+line] {
			uncheckable[values] = append(uncheckable[values], row)
		}
	}
	return confirmed, uncheckable
}

// OriginFaultsQuery lists what is wrong with the origins of the stored rows. superseded is a table that SupersededTableQuery names.
func OriginFaultsQuery(superseded ...string) string {
	rows := "select _file_id, _line, coalesce((to_jsonb(o) ->> '_day')::date, '" + undatedDay + "') as _day, false as _dropped from orders o"
	for _, relation := range superseded {
		rows += " union all select _file_id, _line, _day, _dropped from " + relation
	}
	return `select format('file %s is counted as named by %s rows, and is by %s', coalesce(id, _file_id), named_by, n)
		from (select * from orderly.files where table_name = 'orders') f
		full join (select _file_id, count(*) as n from (select distinct * from (` + rows + `) r) r group by 1) r on id = _file_id
		where coalesce(n, 0) is distinct from named_by or named_by = 0 and former <> 0 and etag is null and replaced_by is null
		union all
		select format('file %s has former memberships, and is not remembered', file_id) from orderly.former_holdings
		where not exists (select from orderly.files where id = file_id and replaced_by is not null)`
}
