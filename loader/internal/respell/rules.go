package respell

import (
	"context"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Rules are worked out as if they were computed columns, so that one which raises
// an error stops nothing. Each such column needs a place, beyond that of any declared column.
const (
	placeOfDrops = config.MaxColumns + 1 + iota
	placeOfChecks
)

// judge drops the rows that a rule matches only by their new values, and takes back
// those that it matched only by their old. Any other row keeps its verdict, and no
// check takes one out, since it could not be repaired.
func judge(ctx context.Context, o *stage.Output, day calendar.Day, rows []*row) error {
	cfg := o.Table.Config
	drops, hasAllDrops := anyOf(cfg, cfg.DropRows, "is true", placeOfDrops)
	inputs := cfg.Inputs(drops)
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !r.differsIn(cfg, inputs) })
	results, err := evaluate(ctx, o, drops, rows)
	if err != nil {
		return err
	}
	var spared []*row
	for n, result := range results {
		switch {
		case result.failed || same(result.was, result.is):
		case isTrue(result.is):
			rows[n].Dropped = true
		case hasAllDrops && day != table.NoDay:
			spared = append(spared, rows[n])
		}
	}
	return takeBack(ctx, o, spared)
}

// takeBack clears Dropped on those of the rows that would load if they were read now.
func takeBack(ctx context.Context, o *stage.Output, rows []*row) error {
	cfg := o.Table.Config
	fatal := slices.DeleteFunc(slices.Clone(cfg.Checks), func(rule config.Rule) bool { return rule.WarnOnly })
	fails, hasAllChecks := anyOf(cfg, fatal, "is false", placeOfChecks)
	if !hasAllChecks {
		return nil
	}
	ofElements := decode.OfElements(cfg)
	rows = slices.DeleteFunc(rows, func(r *row) bool {
		return r.mayBeErased(cfg) || r.lacksRequired(cfg) || r.standsForEmptyArray(cfg, ofElements)
	})
	results, err := evaluate(ctx, o, fails, rows)
	for n, result := range results {
		if !result.failed && !isTrue(result.is) {
			rows[n].Dropped = false
		}
	}
	return err
}

// anyOf returns a column that says whether some rule meets a test. It leaves out
// the rules that read a column which is not stored.
func anyOf(cfg *config.Table, rules []config.Rule, test string, place int) (c config.Column, hasAll bool) {
	conditions := []string{"false"}
	for _, rule := range rules {
		if allStored(cfg, config.Mentioned(cfg.Fields(), rule.SQL)) {
			conditions = append(conditions, table.Condition(rule)+" "+test)
		}
	}
	c = config.Column{Name: "for the rules", Type: config.Type{Kind: config.Boolean}, SQL: strings.Join(conditions, " or "), Place: place}
	return c, len(conditions) > len(rules)
}

func isTrue(field []byte) bool { return table.Fields{field}.Bool(0) }

func (r *row) lacksRequired(cfg *config.Table) bool {
	for i, c := range cfg.Columns {
		if c.Required && r.Values[i] == nil {
			return true
		}
	}
	return false
}

func (r *row) standsForEmptyArray(cfg *config.Table, ofElements []string) bool {
	hasValue := func(name string) bool { return r.Values[cfg.Index(name)] != nil }
	return len(ofElements) > 0 && !slices.ContainsFunc(ofElements, hasValue)
}
