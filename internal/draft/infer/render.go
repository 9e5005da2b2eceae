package infer

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/config"
)

// DefaultTable is the name of the table, unless the user gives one.
const DefaultTable = "orders"

var plainName = regexp.MustCompile(`^\pL[\pL\pM\d_.]*$`)

// yamlWriter is YAML being written. A library would not place the comments.
type yamlWriter struct {
	bytes.Buffer
	decided   bool // take every line to decide as it stands
	hints     map[string]string
	decisions []Decision
	tableLine int
}

func (w *yamlWriter) nextLine() int { return bytes.Count(w.Bytes(), []byte("\n")) + 1 }

func (w *yamlWriter) line(depth int, format string, args ...any) {
	fmt.Fprintln(w, strings.Repeat("  ", depth)+fmt.Sprintf(format, args...))
}

// decision writes a setting that only the user can vouch for.
func (w *yamlWriter) decision(depth int, setting, hint string) {
	if w.decided {
		w.line(depth, "%s", setting)
		return
	}
	setting = strings.Replace(setting, "encoding: "+rawBytes, "encoding: "+unknownEncoding, 1)
	text := config.Undecided + setting + "  # " + asComment(hint)
	w.decisions = append(w.decisions, Decision{w.nextLine(), text})
	w.line(depth, "%s", text)
}

// setting writes one with a note, or with its choices if it is left to decide.
func (w *yamlWriter) setting(depth int, setting, note string) {
	name, _, _ := strings.Cut(setting, ":")
	switch {
	case w.hints[name] != "":
		w.decision(depth, setting, w.hints[name])
	case note != "":
		w.line(depth, "%s  # %s", setting, note)
	default:
		w.line(depth, "%s", setting)
	}
}

// asComment keeps a file's name or content from ending the line, or from being invalid YAML.
func asComment(text string) string {
	return strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

func (w *yamlWriter) globs(setting string, globs []string) {
	if w.hints[setting] != "" {
		w.setting(2, setting+": "+spellList(globs), "")
		return
	}
	if len(globs) > 0 {
		w.line(2, "%s:", setting)
	}
	for _, glob := range globs {
		w.line(3, "- %s", quote(glob))
	}
}

// quote spells a value so that it is read back as it is, ${ included.
func quote(text string) string {
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

// quoteBare spares a pattern's backslashes from being doubled.
func quoteBare(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return quote(text)
	}
	return "'" + strings.NewReplacer("'", "''", "${", "$${").Replace(text) + "'"
}

// spellName quotes a name that YAML would take for something else.
func spellName(name string) string {
	if plainName.MatchString(name) && !strings.EqualFold(name, "null") {
		return name
	}
	return strconv.Quote(name)
}

func (p *plan) render(decided bool) *yamlWriter {
	w := &yamlWriter{decided: decided, hints: p.hints}
	w.line(0, "# Written by `orderly init` from %d of %d files.", p.sampled, p.total)
	if database := p.flags.Database; database == "" || database == config.Embedded {
		w.line(0, "database: embedded  # a private PostgreSQL in .orderly/; or a postgres:// URL")
	} else {
		w.line(0, "database: %s", strconv.Quote(database))
	}
	w.line(0, "tables:")
	w.tableLine = w.nextLine()
	w.line(1, "%s:", spellName(cmp.Or(p.flags.Table, DefaultTable)))
	w.line(2, "source: %s", quote(p.table.Source))
	w.globs("match", p.table.Match)
	w.globs("exclude", p.table.Exclude)
	if d := cmp.Or(p.table.Delivery, p.suggestedDelivery); d != nil {
		w.setting(2, "delivery: "+spellDelivery(d), "the parts of an export load together, once all are there")
	}
	w.line(2, "columns:")
	for _, c := range p.table.Columns {
		w.column(c, p.notes[c.Name])
	}
	p.renderDay(w)
	p.renderRows(w)
	w.line(2, "# on_new_column: add  # keeps each header that comes later as a text column, even a personal one")
	p.renderRead(w)
	return w
}

func (p *plan) renderDay(w *yamlWriter) {
	zoneNote := "of times without an offset"
	if p.table.HasDay() {
		w.line(2, "day: %s  # partitions the table", p.table.Day)
		zoneNote += ", and of the day of those with one"
	} else if p.suggestedDay != "" && !w.decided { // its column cannot be the day as it stands
		w.setting(2, "day: "+p.suggestedDay, "")
	}
	hasInstants := slices.ContainsFunc(p.table.Columns, func(c config.Column) bool { return c.Type.Kind == config.Timestamptz })
	if p.suggestedZone != "" {
		w.decision(2, "timezone: "+p.suggestedZone, p.hints["timezone"])
	} else if p.table.HasDay() || hasInstants {
		w.line(2, "timezone: UTC  # %s", zoneNote)
	}
}

func spellDelivery(d *config.Delivery) string {
	if d.ListedIn != "" {
		return "{listed_in: " + quote(d.ListedIn) + "}"
	}
	if d.Group != nil {
		return fmt.Sprintf("{quiet: %.0fm, group: %s}", d.Quiet.Minutes(), quoteBare(d.Group.String()))
	}
	return "{marker: " + quote(d.Marker) + "}"
}

func (w *yamlWriter) column(c config.Column, note string) {
	options := spellOptions(c)
	if note != "" {
		note = "  # " + asComment(note)
	}
	switch {
	case len(c.From) > 1:
		w.line(3, "%s:%s", c.Name, note)
		for _, option := range options {
			w.line(4, "%s", option)
		}
		w.decision(4, "from: "+spellList(c.From), "if the header was renamed; if these are different things, give each a column")
	case len(options) == 1:
		w.line(3, "%s: %s%s", c.Name, c.Type, note)
	default:
		w.line(3, "%s: {%s}%s", c.Name, strings.Join(options, ", "), note)
	}
}

func spellOptions(c config.Column) []string {
	options := []string{"type: " + c.Type.String()}
	if len(c.From) == 1 {
		options = append(options, "from: "+quote(c.From[0]))
	}
	if c.FromPath != nil {
		options = append(options, "from_path: "+quote(c.FromPath.String()))
	}
	if c.DateFormat != "" {
		options = append(options, "date_format: "+quote(c.DateFormat))
	}
	if c.Nulls != nil {
		options = append(options, "nulls: "+spellList(c.Nulls))
	}
	if c.SQL != "" {
		options = append(options, "sql: "+quote(c.SQL))
	}
	if c.FillDown {
		options = append(options, "fill_down: true")
	}
	return options
}
