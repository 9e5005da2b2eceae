package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/digest"
)

// Names are a table's relations, columns and rules, spelled for its statements.
type Names struct {
	Keyed, Many   bool
	Plain         bool // it has no `day`, and so is its own only month
	HasPrimaryKey bool

	// These are true if they are of any source.
	Shares              bool // files share the rows that they have in common
	Replaces, Snapshots bool // `replaces`, and `replaces: table`
	ByDay               bool // `replaces: days`
	InParts             bool // files may be parts of a delivery
	Each                bool // a record gives a row for each element, so rows share their line
	// Records says that what enters and leaves the table goes into its history.
	Records bool
	// ComputesLate says that some columns are computed only for the rows that are not stored yet.
	ComputesLate bool

	Table, Alias string
	// Some of these keep the names that earlier releases gave them in the database.
	Superseded  string // the stored rows that are not visible; its name has "kept" in it
	OutOfRange  string // the keys that lie outside their month's key range; its name has "strays" in it
	History     string // each row that has been visible
	Aside       string // where format 1 had the superseded rows
	Memberships string // orderly.holdings, which says which files contain which rows; verify works on a copy
	Bounds      string // the constraint that a month has until it is attached

	// The temp tables of a batch. They last as long as their connection, so
	// Layout tells apart those of different columns.
	Layout                                         string
	Stage, Flags, Hashes, Keys, Probes, Candidates string
	Left                                           string // the rows that have left the table, until their history is closed

	Declared, Definitions, Bytewise, Nulls string // every declared column
	Staged, StagedDefinitions, StagedNulls string // those, and any that are not stored but that the rules read
	Columns                                string // those that the table has
	Casts                                  string // those, in the place and type of the declared ones
	Content                                string // a hash of those that do not follow from the path
	Substance                              string // the same, without the version

	Key, KeyDefinitions, KeyBytewise, KeyAsBytes string
	SameKey                                      string // as that of the row k
	KeyOfRows                                    string // that of the relation _rows
	KeyValues                                    string // from the texts in $1
	Version, VersionType                         string // in a form that sorts as versions rank
	VersionColumn                                string
	Comparable                                   string // _version and the key, such that equal values have equal bytes

	// Nth is the column that tells the staged rows of a file apart. Origin is
	// all that says where such a row comes from.
	Nth, Origin, OriginDefinitions string

	DayColumn, NoDay string
	// Day is the indexed column that has a row's day: the user's own where that
	// is a date, so that their queries gain from the index too.
	Day    string
	RowDay string // _day, or in a plain table the constant that stands for it

	AnyDrop, AnyFailure     string // conditions
	Drops, Failures, Errors string // arrays of the rules' names
}

func namesOf(cfg *config.Table, relation config.Name, stored []config.Column) *Names {
	private := func(role string) string {
		return config.Name{Schema: "orderly", Table: Suffixed(cfg.Name.Table, role+"_"+shortDigest(cfg.Name.String()))}.Quoted()
	}
	n := &Names{
		Keyed: len(cfg.Key) > 0, Many: cfg.ManyRowsPerKey,
		Plain:         !cfg.HasDay(),
		HasPrimaryKey: !cfg.HasDay() && len(cfg.Key) > 0 && !cfg.ManyRowsPerKey,
		Shares:        cfg.AnySource(func(source *config.Table) bool { return len(source.Key) > 0 || source.Replaces != "" }),
		Replaces:      cfg.AnySource(func(source *config.Table) bool { return source.Replaces != "" }),
		Snapshots:     cfg.AnySource(func(source *config.Table) bool { return source.Replaces == config.ReplacesTable }),
		ByDay:         cfg.AnySource(func(source *config.Table) bool { return source.Replaces == config.ReplacesDays }),
		InParts:       cfg.AnySource(func(source *config.Table) bool { return source.Delivery != nil }),
		Each:          cfg.AnySource(func(source *config.Table) bool { return source.Read.Each != "" }),
		Table:         relation.Quoted(), Alias: Quote(cfg.Name.Table),
		Superseded: private("kept"), OutOfRange: private("strays"), History: private("history"),
		Aside:       private("aside"),
		Memberships: "orderly.holdings", Bounds: "orderly_bounds_" + shortDigest(cfg.Name.String()),
		ComputesLate: len(cfg.Late()) > 0,
		DayColumn:    Quote(cfg.Day), Day: "_day", RowDay: "_day",
		NoDay: "date " + Literal(NoDay.String()),
	}
	switch {
	case n.Plain:
		undated := "date " + Literal(calendar.Undated.String())
		n.DayColumn, n.Day, n.RowDay = undated, undated, undated
	case cfg.DayKind() == config.Date:
		n.Day = n.DayColumn
	}
	n.Nth, n.Origin, n.OriginDefinitions = "_line", "_file_id, _line", "_file_id bigint, _line bigint"
	if n.Each {
		n.Nth, n.Origin, n.OriginDefinitions = "_nth", n.Origin+", _nth, _element", n.OriginDefinitions+", _nth bigint, _element integer"
	}
	n.nameColumns(cfg, stored)
	n.nameKey(cfg)
	n.nameRules(cfg)

	n.Layout = shortDigest(n.StagedDefinitions, n.Key, n.Version)
	if n.Each {
		n.Layout += "_each"
	}
	for role, name := range map[string]*string{
		"staged": &n.Stage, "flagged": &n.Flags, "hashes": &n.Hashes, "ranked": &n.Keys, "lookups": &n.Probes, "candidates": &n.Candidates, "left": &n.Left,
	} {
		*name = "pg_temp." + role + "_" + n.Layout
	}
	return n
}

func (n *Names) nameColumns(cfg *config.Table, stored []config.Column) {
	n.Declared, n.Columns = list(cfg.Columns, columnName), list(stored, columnName)
	n.Definitions, n.Bytewise = list(cfg.Columns, definition), list(cfg.Columns, bytewise)
	null := func(c config.Column) string { return "null::" + c.Type.SQL() + " as " + columnName(c) }
	staged := cfg.Staged()
	n.Nulls, n.Staged, n.StagedDefinitions, n.StagedNulls = list(cfg.Columns, null), list(staged, columnName), list(staged, definition), list(staged, null)
	n.Casts = list(cfg.Columns, func(c config.Column) string {
		if !slices.ContainsFunc(stored, func(s config.Column) bool { return s.Name == c.Name }) {
			return "null"
		}
		return columnName(c) + "::" + c.Type.SQL()
	})
	// What comes from the path does not count: two exports of an order are no tie for being two files.
	content := slices.DeleteFunc(slices.Clone(stored), func(c config.Column) bool {
		isContent := func(source *config.Table) bool { return !followsPath(source, source.Columns[source.Index(c.Name)]) }
		return !slices.Contains(cfg.Key, c.Name) && !cfg.AnySource(isContent)
	})
	hash := func(columns []config.Column) string {
		return "hash_record_extended(row(" + list(columns, hashable) + "), 0)"
	}
	n.Content = hash(content)
	n.Substance = hash(slices.DeleteFunc(content, func(c config.Column) bool { return c.Name == cfg.Version }))
}

// hashable makes up for PostgreSQL's hash of a numeric, which leaves out the sign, also within a jsonb.
func hashable(c config.Column) string {
	name := columnName(c)
	switch c.Type.Kind {
	case config.Numeric:
		return name + ", " + name + " < 0"
	case config.JSONB:
		return name + "::text"
	default:
		return name
	}
}

func followsPath(cfg *config.Table, c config.Column) bool {
	return c.FromPath != nil || c.SQL != "" && slices.ContainsFunc(cfg.Inputs(c), func(input config.Column) bool { return followsPath(cfg, input) })
}

func (n *Names) nameKey(cfg *config.Table) {
	var key []config.Column
	var values []string
	for i, name := range cfg.Key {
		key = append(key, cfg.Columns[cfg.Index(name)])
		values = append(values, fmt.Sprintf("($1::text[])[%d]::%s", i+1, config.Type{Kind: key[i].Type.Kind}.SQL()))
	}
	n.Key, n.KeyDefinitions, n.KeyBytewise = list(key, columnName), list(key, definition), list(key, bytewise)
	n.KeyAsBytes = list(key, func(c config.Column) string { return columnName(c) + Collation(c) + " as " + columnName(c) })
	n.SameKey = "(" + n.Key + ") = (" + list(key, func(c config.Column) string { return "k." + columnName(c) }) + ")"
	n.KeyOfRows = list(key, func(c config.Column) string { return "_rows." + columnName(c) })
	n.KeyValues = strings.Join(values, ", ")

	n.Version, n.VersionType, n.VersionColumn = "null::integer", "integer", "null::integer"
	version := config.Column{Name: "_version"}
	if cfg.Version != "" {
		c := cfg.Columns[cfg.Index(cfg.Version)]
		version.Type = c.Type
		n.Version, n.VersionType, n.VersionColumn = sortableVersion(c), c.Type.SQL()+Collation(c), columnName(c)
	}
	n.Comparable = list(append([]config.Column{version}, key...), func(c config.Column) string {
		if c.Type.Kind == config.Numeric {
			return "trim_scale(" + columnName(c) + ")"
		}
		return columnName(c)
	})
}

// sortableVersion has a text of digits alone sort as its number does, by putting its length in front.
func sortableVersion(c config.Column) string {
	if c.Type.Kind != config.Text {
		return columnName(c)
	}
	return fmt.Sprintf(`(case when %[1]s ~ '^[0-9]+$' then lpad(length(ltrim(%[1]s, '0'))::text, 8, '0') || ltrim(%[1]s, '0') else %[1]s end)`,
		columnName(c)+Collation(c))
}

func (n *Names) nameRules(cfg *config.Table) {
	anyOf := func(rules []config.Rule, test string) string {
		if len(rules) == 0 {
			return "false"
		}
		return "(" + join(rules, " or ", func(rule config.Rule) string { return Condition(rule) + test }) + ")"
	}
	namesOf := func(rules []config.Rule, test string) string {
		return "array_remove(array[" + list(rules, func(rule config.Rule) string {
			return "case when " + Condition(rule) + test + " then " + Literal(rule.Name) + " end"
		}) + "]::text[], null)"
	}
	n.AnyDrop, n.Drops = anyOf(cfg.DropRows, " is true"), namesOf(cfg.DropRows, " is true")
	n.AnyFailure, n.Failures = anyOf(cfg.Checks, " is false"), namesOf(cfg.Checks, " is false")
	fatal := slices.DeleteFunc(slices.Clone(cfg.Checks), func(rule config.Rule) bool { return rule.WarnOnly })
	n.Errors = "array[" + list(fatal, func(rule config.Rule) string { return Literal(rule.Name) }) + "]::text[]"
}

// shortDigest is part of the names of stored tables.
func shortDigest(parts ...string) string { return digest.Of(strings.Join(parts, "\x00"), 6) }
