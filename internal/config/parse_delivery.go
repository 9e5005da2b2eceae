package config

import (
	"slices"
	"strings"
)

func parseDelivery(s setting) *Delivery {
	if !s.present() {
		return nil
	}
	section := s.section()
	marker, quiet, listedIn, group := section.get("marker"), section.get("quiet"), section.get("listed_in"), section.get("group")
	d := &Delivery{Marker: marker.text(), Quiet: parseLongerThanZero(quiet), Group: group.patternWithGroup()}
	switch {
	case !marker.present() && !quiet.present() && !listedIn.present():
		s.failf("needs `marker`, `quiet` or `listed_in`, to say when a delivery is complete")
	case listedIn.present() && (marker.present() || quiet.present() || group.present()):
		listedIn.failf("takes the place of `marker`, `quiet` and `group`: a list says both what a delivery is and when it is complete")
	case listedIn.present():
		d.ListedIn = parseGlob(listedIn)
	case strings.ContainsAny(d.Marker, "/*?"):
		marker.expected("the plain name of a file, such as _SUCCESS")
	}
	return d
}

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
	switch {
	case !t.Accumulates:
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
