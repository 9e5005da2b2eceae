package model

import (
	"cmp"
	"fmt"
	"slices"
)

// Union is a table with all its sources. Each decides by itself which of its
// contents count, and which rows those replace. They meet only where keys compete.
type Union []Table

// Rules returns the first source's, for reading the settings that all sources have in common.
func (u Union) Rules() Rules { return u[0].Rules }

// Sweep brings the table up to date with the files of each source. The names in the outcome are mounted.
func (u Union) Sweep(files []Source, run Run) (all Outcome) {
	for i := range u {
		own := u[i].Sync(files[i], run)
		all.Waiting = u[i].appendMounted(all.Waiting, own.Waiting)
		all.Rejected = u[i].appendMounted(all.Rejected, own.Rejected)
		all.Held = u[i].appendMounted(all.Held, own.Held)
	}
	return all
}

func (r Rules) appendMounted(all, names []string) []string {
	for _, name := range names {
		all = append(all, r.Mount+name)
	}
	slices.Sort(all)
	return all
}

func (u Union) collect(of func(Table) []placed) (rows []placed) {
	for _, t := range u {
		rows = append(rows, of(t)...)
	}
	return rows
}

func (u Union) offered() []placed { return u.collect(Table.offered) }

// visible returns the rows of the table.
func (u Union) visible() []placed {
	mode := u.Rules().Mode
	rows := u.collect(Table.competing)
	best := mode.best(rows)
	return slices.DeleteFunc(rows, func(p placed) bool {
		isOfBestOrder := mode.many() && p.isOrderWith(best[p.key])
		wins := mode == NoKey || p == best[p.key] || isOfBestOrder
		return p.dropped() || !wins
	})
}

// best returns the greatest row of each key.
func (m Mode) best(rows []placed) map[key]placed {
	best := map[key]placed{}
	for _, p := range rows {
		if b, ok := best[p.key]; !ok || m.compare(p, b) > 0 {
			best[p.key] = p
		}
	}
	return best
}

func spell(rows []placed) []string {
	var lines []string
	for _, p := range rows {
		lines = append(lines, p.String())
	}
	slices.Sort(lines)
	return lines
}

// Rows predicts RowsQuery.
func (u Union) Rows() []string { return spell(u.visible()) }

// Version is a row that a file gave for an order.
type Version struct {
	Row      string // spelled as by Rows
	InTable  bool
	Replaced bool
}

// Explain predicts the versions of an order, the greatest first, and the rows of
// one record by their spelling. The shop counts only if it is in the key.
func (u Union) Explain(shop string, id int64) (versions []Version) {
	rules := u.Rules()
	isOfOrder := func(p placed) bool { return p.key == rules.key(shop, id) }
	rows := only(u.offered(), isOfOrder)
	visible := u.visible()
	replaced := u.collect(func(t Table) []placed { return only(only(t.offered(), isOfOrder), t.replaced) })
	slices.SortFunc(rows, func(a, b placed) int { return cmp.Or(rules.Mode.compare(b, a), cmp.Compare(a.String(), b.String())) })
	for _, p := range rows {
		versions = append(versions, Version{Row: p.String(), InTable: slices.Contains(visible, p), Replaced: slices.Contains(replaced, p)})
	}
	return versions
}

// Days predicts DaysQuery.
func (u Union) Days() []string { return spellSums(byDay(u.visible())) }

// TotalsQuery is the constant of that name, or one without rows for a table that can have no summary.
func (r Rules) TotalsQuery() string {
	if r.Undated {
		return "select where false"
	}
	return TotalsQuery
}

// Totals predicts TotalsQuery.
func (u Union) Totals() []string {
	if u.Rules().Undated {
		return nil
	}
	sums := map[string]int{}
	for _, p := range u.visible() {
		sums[p.Day] += p.Amount
	}
	return spellSums(sums)
}

func spellSums(sums map[string]int) (rows []string) {
	for day, sum := range sums {
		if sum > 0 {
			rows = append(rows, fmt.Sprintf("%s|%d", day, sum))
		}
	}
	slices.Sort(rows)
	return rows
}

// ETagsQuery is the query for what ETags predicts.
const ETagsQuery = `select concat(path, '|', etag, '|', former <> 0) collate "C" from orderly.files where etag is not null order by 1`

// ETags lists the contents, each with whether it is a former one.
func (u Union) ETags() (lines []string) {
	for _, t := range u {
		for _, c := range t.Contents {
			isFormer := "f"
			if c.Former != 0 {
				isFormer = "t"
			}
			lines = append(lines, fmt.Sprintf("%s%s|%s|%s", t.Mount, c.Path, c.ETag(), isFormer))
		}
	}
	slices.Sort(lines)
	return lines
}

// Values returns the rows of the table, spelled as by Row.String.
func (u Union) Values() []string { return spellValues(u.visible()) }

// ValuesQuery is the query for what Values predicts, of a table or a function that returns one.
func ValuesQuery(relation string) string {
	return `select ` + storedRow + ` collate "C" from ` + relation + ` o order by 1`
}

func spellValues(rows []placed) (lines []string) {
	for _, p := range rows {
		lines = append(lines, p.Row.String())
	}
	slices.Sort(lines)
	return lines
}
