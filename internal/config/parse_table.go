package config

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var percentage = regexp.MustCompile(`^(\d*\.?\d+) ?%$`)

func parseTables(s setting) []*Table {
	declared := relations{}
	sections := each(s.entries(), setting.section)
	if len(sections) == 0 {
		s.failf("needs at least one table")
	}
	tables := make([]*Table, len(sections))
	for i, section := range sections {
		tables[i] = parseTable(section, declared).Changed(func(t *Table) { t.HasSiblings = len(tables) > 1 })
	}
	for i, section := range sections {
		checkPublish(section.get("publish"), tables[i], tables)
	}
	return tables
}

func parseTable(s section, declared relations) *Table {
	t := &Table{
		Name:          declared.declare(s.setting, "public"),
		At:            s.position(),
		Timezone:      parseTimezone(s.get("timezone")),
		Rewrites:      s.get("unchanged_rows").choice() == "rewrite",
		OnNewColumn:   NewColumnPolicy(s.get("on_new_column").choice()),
		IgnoreColumns: each(s.get("ignore_columns").items(), setting.text),
		MaxBadRows:    parseTolerance(s.get("max_bad_rows")),
		DropRows:      each(s.get("drop_rows").entries(), parseRule),
		Checks:        each(s.get("checks").entries(), parseCheck),
		LateAfter:     parseLateAfter(s.get("late_after")),
		FreshWithin:   parseLongerThanZero(s.get("fresh_within")),
		UndoWithin:    s.get("undo_within").duration(),
		Retain:        parseLongerThanZero(s.get("retain")),
		Sweep:         parseSweep(s.get("sweep")),
		Publish:       parseLocation(s.get("publish")),
		Read:          parseRead(s.get("read").section()),
	}
	t.parseColumns(s.get("columns"))
	t.parseDay(s)
	t.parseKey(s.get("key"))
	t.parseVersion(s.get("version"))
	t.parseRowsPerKey(s.get("rows_per_key"))
	t.Summaries = each(s.get("summaries").entries(), func(entry setting) Summary {
		return Summary{Name: declared.declare(entry, t.Name.Schema), SQL: parseSQL(entry), At: entry.position()}
	})
	t.parseHistory(s.get("history"), declared)
	t.parseSources(s)
	t.Extract = parseExtract(s.get("extract"), t)
	// The variables noted so far are this table's. The next table starts with none.
	variables := s.doc.variables
	s.doc.variables = nil
	return t.Changed(func(t *Table) { t.Variables = variables })
}

func parseTolerance(s setting) Tolerance {
	text := s.orDefault().text()
	if count, err := strconv.ParseInt(text, 10, 64); err == nil && count >= 0 {
		return Tolerance{Count: count}
	}
	if m := percentage.FindStringSubmatch(text); m != nil {
		if percent, err := strconv.ParseFloat(m[1], 64); err == nil && percent <= 100 {
			return Tolerance{Percent: percent}
		}
	}
	s.expected(`a count such as 10, or a share up to 100% such as "5%"`)
	return Tolerance{}
}

func parseRule(s setting) Rule {
	return Rule{Name: s.name, SQL: parseSQL(s), Written: s.withVariables(), At: s.position()}
}

func parseCheck(s setting) Rule {
	if !s.is(yaml.MappingNode) {
		return parseRule(s)
	}
	long := s.section()
	sql := long.get("sql")
	return Rule{
		Name:     s.name,
		SQL:      parseSQL(sql),
		Written:  sql.withVariables(),
		WarnOnly: long.get("severity").choice() == "warn",
		At:       sql.position(),
	}
}

// parseSQL drops a final semicolon, as the text becomes part of a larger statement.
func parseSQL(s setting) string {
	sql := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(s.text()), ";"))
	if sql == "" {
		s.failf("has no SQL")
	}
	s.noteVariables()
	return sql
}
