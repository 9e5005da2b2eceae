package config

import "slices"

func (t *Table) parseReplaces(replaces, per setting) {
	t.Replaces = Replaces(replaces.choice())
	for _, item := range per.items() {
		column := t.column(item)
		if column.FromPath == nil {
			item.failf("%s has no `from_path`, so its value is not the same for all of a file", column.Name)
		}
		if slices.Contains(t.ReplacesPer, column.Name) {
			item.failf("%s is listed twice", column.Name)
		}
		t.ReplacesPer = append(t.ReplacesPer, column.Name)
	}
	slices.Sort(t.ReplacesPer)
	if t.Replaces == "" {
		if per.present() {
			per.failf("needs `replaces`")
		}
		return
	}
	if t.Replaces == ReplacesDays && !t.HasDay() {
		replaces.failf("`days` " + needsDay + "; for snapshots, set `replaces: table`")
	}
	if t.MaxBadRows != (Tolerance{}) {
		replaces.failf("needs `max_bad_rows: 0`, or a bad row would delete the good one that it replaces")
	}
	for _, c := range t.Columns {
		variesByPath := c.FromPath != nil && !t.isSameInSource(c)
		if variesByPath && slices.Contains(t.Key, c.Name) && !slices.Contains(t.ReplacesPer, c.Name) {
			replaces.failf("%[1]s is in the key and comes from the path, so the files of one %[1]s would replace those of another: name it in `replaces_per`", c.Name)
		}
	}
}

func (t *Table) parseOnOverwrite(s setting) {
	t.OverwriteIsSet = s.present()
	t.Accumulates = s.choice() == "accumulate"
	if !t.Accumulates {
		return
	}
	switch {
	case t.Replaces == ReplacesTable:
		s.failf("`accumulate` cannot go with `replaces: table`, under which only the newest content counts")
	case len(t.Key) == 0 && t.Replaces == "":
		s.failf("`accumulate` needs `key` or `replaces: days`, or each content would add its rows again")
	case t.RemoveOnDelete:
		s.failf("`accumulate` cannot go with `on_delete: remove`, as former contents are gone from the source")
	case t.Delivery != nil:
		s.failf("`accumulate` cannot go with `delivery`")
	}
}
