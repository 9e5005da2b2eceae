package table

import (
	"strings"
	"sync"
	"text/template"

	"github.com/orderly/orderly/sql"
)

// statementFiles are in sql/statements/loader. Each defines named statements,
// and fragments of them whose names start with _.
var statementFiles = []string{
	"table", "schema", "replace", "access", "upgrade", "partition", "stage", "compute", "check", "index", "rank", "evidence", "apply",
	"summary", "audit", "restage", "erase", "respell", "carry", "upkeep", "edits", "convert", "sources", "history", "retire",
}

var statements = sync.OnceValue(func() *template.Template {
	all := template.New("").Funcs(template.FuncMap{"next": func(i int) int { return i + 1 }})
	for _, file := range statementFiles {
		template.Must(all.Parse(sql.Statement("loader/" + file)))
	}
	return all
})

// Parts are what a statement needs besides the table's Names.
type Parts struct {
	Rows      string   // the relation to work on
	Relations []string // several of them
	Name      string   // of what is created or changed
	NewName   string
	Type      string
	Typed     []Typed // columns to widen or to cast, or the inputs of a computed one
	Query     string  // a user's SQL, or another statement
	From, To  string  // the bounds of a partition

	Select, SupersededSelect string // what to read from the table, and from the superseded rows
	Into                     string // where moved rows go, as a rank.Location is spelled

	Scan          bool // read Rows once, and not by index for each key
	ByTID         bool // rows are given by their ctid, and not as a set
	Unless        bool // the set has the rows that are spared
	WithReplaced  bool // look among the superseded rows that are _out, too
	HasDropped    bool // Rows has the column _dropped
	Unlogged      bool // Rows is created so
	SparesDropped bool // do not run Query on dropped rows
}

// Typed is a column's name and type, as SQL. Using gives its values, if it changes to a type that needs that.
type Typed struct {
	Name, Type string
	Using      string `db:"-"`
}

// SQL renders the named statement. What is filled in is not searched again, so
// users' names and expressions may contain anything.
func (t Table) SQL(name string) string {
	var text strings.Builder
	err := statements().ExecuteTemplate(&text, name, struct {
		*Names
		Parts
	}{t.Names, t.parts})
	if err != nil {
		panic(err) // the golden test renders every statement
	}
	return strings.TrimSpace(text.String())
}
