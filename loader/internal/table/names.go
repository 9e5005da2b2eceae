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

	// Each of these is true if it is true of any source.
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

	// The temp tables of a batch, which "begin batch" describes. They last as long as their connection,
	// so their names end in Layout, a digest that tells tables with different columns apart.
	Layout                                         string
	Stage, Flags, Hashes, Keys, Probes, Candidates string
	Left                                           string // the rows that have left the table, until their history is closed

	Declared, Definitions, Bytewise, Nulls string // every declared column
	Staged, StagedDefinitions, StagedNulls string // those, and any that are not stored but that the rules read
	Columns                                string // those that the table has
	Casts                                  string // those, in the place and type of the declared ones
	Content                                string // a hash of those that do not follow from the path
	Substance                              string // the same, without the version

	Key, KeyDefinitions, KeyBytewise string
	SameKey                          string // a condition: the row has the same key as the row k
	KeyOfRows                        string // the key's columns in the relation _rows
	KeyValues                        string // a key's values, cast from the texts in $1
	Version, VersionType             string // in a form that sorts as versions rank
	VersionColumn                    string
	Comparable                       string // _version and the key, such that equal values have equal bytes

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

// namesOf spells the names for a table that is stored in relation, and has the stored columns.
func namesOf(cfg *config.Table, relation config.Name, stored []config.Column) *Names {
	isKeyed := len(cfg.Key) > 0
	n := &Names{
		Keyed:         isKeyed,
		Many:          cfg.ManyRowsPerKey,
		Plain:         !cfg.HasDay(),
		HasPrimaryKey: !cfg.HasDay() && isKeyed && !cfg.ManyRowsPerKey,
		Shares:        cfg.AnySource(func(source *config.Table) bool { return len(source.Key) > 0 || source.Replaces != "" }),
		Replaces:      cfg.AnySource(func(source *config.Table) bool { return source.Replaces != "" }),
		Snapshots:     cfg.AnySource(func(source *config.Table) bool { return source.Replaces == config.ReplacesTable }),
		ByDay:         cfg.AnySource(func(source *config.Table) bool { return source.Replaces == config.ReplacesDays }),
		InParts:       cfg.AnySource(func(source *config.Table) bool { return source.Delivery != nil }),
		Each:          cfg.AnySource(func(source *config.Table) bool { return source.Read.Each != "" }),
		ComputesLate:  len(cfg.Late()) > 0,
	}
	n.nameRelations(cfg, relation)
	n.nameDay(cfg)
	n.nameOrigin()
	n.nameColumns(cfg, stored)
	n.nameKey(cfg)
	n.nameRules(cfg)
	n.nameTempTables()
	return n
}

// CountsDuplicates reports whether identical rows of an export are each stored. With one row per key, only one of them could win.
func (n *Names) CountsDuplicates() bool { return !n.Keyed || n.Many }

func (n *Names) nameRelations(cfg *config.Table, relation config.Name) {
	id := shortDigest(cfg.Name.String())
	private := func(role string) string {
		return config.Name{Schema: "orderly", Table: Suffixed(cfg.Name.Table, role+"_"+id)}.Quoted()
	}
	n.Table = relation.Quoted()
	n.Alias = Quote(cfg.Name.Table)
	n.Superseded = private("kept")
	n.OutOfRange = private("strays")
	n.History = private("history")
	n.Aside = private("aside")
	n.Memberships = "orderly.holdings"
	n.Bounds = "orderly_bounds_" + id
}

func (n *Names) nameDay(cfg *config.Table) {
	n.NoDay = "date " + Literal(NoDay.String())
	if n.Plain {
		undated := "date " + Literal(calendar.Undated.String())
		n.DayColumn, n.Day, n.RowDay = undated, undated, undated
		return
	}
	n.DayColumn = Quote(cfg.Day)
	n.RowDay = "_day"
	n.Day = "_day"
	if cfg.DayKind() == config.Date {
		n.Day = n.DayColumn
	}
}

func (n *Names) nameOrigin() {
	n.Nth = "_line"
	n.Origin = "_file_id, _line"
	n.OriginDefinitions = "_file_id bigint, _line bigint"
	if n.Each {
		n.Nth = "_nth"
		n.Origin += ", _nth, _element"
		n.OriginDefinitions += ", _nth bigint, _element integer"
	}
}

// nameTempTables needs the columns and the key to be named first.
func (n *Names) nameTempTables() {
	n.Layout = shortDigest(n.StagedDefinitions, n.Key, n.Version)
	if n.Each {
		n.Layout += "_each"
	}
	temp := func(role string) string { return "pg_temp." + role + "_" + n.Layout }
	n.Stage = temp("staged")
	n.Flags = temp("flagged")
	n.Hashes = temp("hashes")
	n.Keys = temp("ranked")
	n.Probes = temp("lookups")
	n.Candidates = temp("candidates")
	n.Left = temp("left")
}

func (n *Names) nameColumns(cfg *config.Table, stored []config.Column) {
	null := func(c config.Column) string { return "null::" + c.Type.SQL() + " as " + columnName(c) }
	n.Declared = list(cfg.Columns, columnName)
	n.Definitions = list(cfg.Columns, definition)
	n.Bytewise = list(cfg.Columns, bytewise)
	n.Nulls = list(cfg.Columns, null)

	staged := cfg.Staged()
	n.Staged = list(staged, columnName)
	n.StagedDefinitions = list(staged, definition)
	n.StagedNulls = list(staged, null)

	n.Columns = list(stored, columnName)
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

// followsPath reports whether a column is taken from the file's path, or computed from one that is.
func followsPath(cfg *config.Table, c config.Column) bool {
	if c.FromPath != nil {
		return true
	}
	return c.SQL != "" && slices.ContainsFunc(cfg.Inputs(c), func(input config.Column) bool { return followsPath(cfg, input) })
}

func (n *Names) nameKey(cfg *config.Table) {
	var key []config.Column
	var values []string
	for i, name := range cfg.Key {
		key = append(key, cfg.Columns[cfg.Index(name)])
		values = append(values, fmt.Sprintf("($1::text[])[%d]::%s", i+1, config.Type{Kind: key[i].Type.Kind}.SQL()))
	}
	n.Key = list(key, columnName)
	n.KeyDefinitions = list(key, definition)
	n.KeyBytewise = list(key, bytewise)
	n.SameKey = "(" + n.Key + ") = (" + list(key, func(c config.Column) string { return "k." + columnName(c) }) + ")"
	n.KeyOfRows = list(key, func(c config.Column) string { return "_rows." + columnName(c) })
	n.KeyValues = strings.Join(values, ", ")

	n.Version = "null::integer"
	n.VersionType = "integer"
	n.VersionColumn = "null::integer"
	version := config.Column{Name: "_version"}
	if cfg.Version != "" {
		c := cfg.Columns[cfg.Index(cfg.Version)]
		version.Type = c.Type
		n.Version = sortableVersion(c)
		n.VersionType = c.Type.SQL() + Collation(c)
		n.VersionColumn = columnName(c)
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
	matching := func(rules []config.Rule, test string) string {
		return "array_remove(array[" + list(rules, func(rule config.Rule) string {
			return "case when " + Condition(rule) + test + " then " + Literal(rule.Name) + " end"
		}) + "]::text[], null)"
	}
	n.AnyDrop = anyOf(cfg.DropRows, " is true")
	n.Drops = matching(cfg.DropRows, " is true")
	n.AnyFailure = anyOf(cfg.Checks, " is false")
	n.Failures = matching(cfg.Checks, " is false")
	fatal := slices.DeleteFunc(slices.Clone(cfg.Checks), func(rule config.Rule) bool { return rule.WarnOnly })
	n.Errors = "array[" + list(fatal, func(rule config.Rule) string { return Literal(rule.Name) }) + "]::text[]"
}

// shortDigest is part of the names of stored tables, so it must never change.
func shortDigest(parts ...string) string { return digest.Of(strings.Join(parts, "\x00"), 6) }
