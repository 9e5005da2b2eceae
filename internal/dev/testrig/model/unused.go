package model

import "slices"

// PurgeLabel drops just one content, by its Label. Of former ones that are alike, that is the oldest.
func (t *Table) PurgeLabel(label string) (purged Content, found bool) {
	alike := slices.DeleteFunc(slices.Clone(t.Contents), func(c Content) bool { return c.Label() != label })
	if len(alike) == 0 {
		return Content{}, false
	}
	purged = slices.MinFunc(alike, func(a, b Content) int { return a.Former - b.Former })
	if !t.Accumulates {
		t.remove(func(c Content) bool { return c.Path == purged.Path })
		return purged, true
	}
	t.remove(func(c Content) bool { return c.Path == purged.Path && c.arrival == purged.arrival })
	return purged, true
}

// Values returns the rows of the table, spelled as by Stored.
func (u Union) Values() []string { return spellValues(u.shown()) }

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

// Cancellations returns the dropped rows that win, and so would keep a lesser version out whenever it came.
func (u Union) Cancellations() []string {
	if u.Rules().Mode == NoKey {
		return nil
	}
	var rows []placed
	for _, p := range u.Rules().Mode.best(u.collect(Table.competing)) {
		if p.dropped() {
			rows = append(rows, p)
		}
	}
	return spellValues(rows)
}
