package config

import (
	"fmt"
	"regexp"

	"github.com/orderly/orderly/internal/digest"
)

// Format2Shape is what formats 1 and 2 of the database stored in place of Shape. The upgrade compares it to
// learn which files were read under the present settings. No setting is ever to be added here.
func (t *Table) Format2Shape() string {
	if t.OnNewColumn == AddNewColumn || t.OnNewColumn == RejectNewColumn && t.IgnoreColumns != nil {
		return "" // those formats had no such settings
	}
	r := t.Read
	facts := []digest.Fact{
		digest.Text("day", t.Day, t.Timezone.String()),
		digest.Text("key", t.Key...),
		digest.Text("version", t.Version),
		digest.Flag("many", t.ManyRowsPerKey),
		digest.Flag("reject new columns", t.OnNewColumn == RejectNewColumn),
		digest.Flag("max_bad_rows "+t.MaxBadRows.String(), t.MaxBadRows != Tolerance{}),
		digest.Text("replaces", append([]string{string(t.Replaces)}, t.ReplacesPer...)...),
		digest.Text("format", r.Format),
		digest.Flag("delimiter "+r.Delimiter, r.Delimiter != ""),
		digest.Text("encoding", r.Encoding),
		digest.Flag("no quote", r.NoQuote),
		digest.Text("nulls", r.Nulls...),
		digest.Flag("decimal "+string(rune(r.Decimal)), r.Decimal != 0),
		digest.Text("date_order", r.DateOrder),
		digest.Text("footer", spelled(r.Footer)),
		digest.Text("totals", spelledTotals(r.Totals)...),
		digest.Text("sheet", r.Sheets...),
		digest.Text("records", r.Records),
		digest.Text("each", r.Each),
		digest.Text("member", r.Member),
		digest.Flag("escape "+string(rune(r.Escape)), r.Escape != 0),
		digest.Text("skip_matching", spelled(r.SkipMatching)),
		digest.Flag("short_rows", r.ShortRows),
		digest.Flag("tidy", r.Tidy),
	}
	for i, c := range t.Declared() {
		if c.Nulls != nil {
			return "" // those formats had no `nulls` on a column
		}
		column := "column " + c.Name
		facts = append(facts,
			digest.Flag(fmt.Sprint(column, " at ", i), r.NoHeader),
			digest.Text(column, c.Type.String()),
			digest.Text(column+" from_path", spelled(c.FromPath)),
			digest.Flag(column+" required", c.Required),
			digest.Text(column+" date_format", c.DateFormat),
			digest.Flag(column+" round", c.Round),
			digest.Flag(column+" fill_down", c.FillDown),
			digest.Text(column+" sql", c.SQL),
			digest.Flag(column+" not stored", c.NotStored),
		)
		if len(c.From) > 0 || c.RenamedFrom != "" {
			facts = append(facts, digest.Text(column+" from", c.Reads()...))
		}
	}
	for _, rule := range t.DropRows {
		facts = append(facts, digest.Text("drop "+rule.Name, rule.SQL))
	}
	for _, rule := range t.Checks {
		facts = append(facts, digest.Text("check "+rule.Name, rule.SQL), digest.Flag("check "+rule.Name+" warns", rule.WarnOnly))
	}
	if d := t.Delivery; d != nil {
		facts = append(facts, digest.Text("delivery", d.Marker, d.Quiet.String(), d.ListedIn, spelled(d.Group)))
	}
	return digest.OfFacts(facts)
}

func spelled(pattern *regexp.Regexp) string {
	if pattern == nil {
		return ""
	}
	return pattern.String()
}

func spelledTotals(t *Totals) (settings []string) {
	if t == nil {
		return nil
	}
	if t.Count != nil {
		settings = append(settings, "count", t.Count.String())
	}
	for _, sum := range t.Sums {
		settings = append(settings, "sum "+sum.Column, sum.Pattern.String())
	}
	return settings
}
