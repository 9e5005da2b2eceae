package config

import (
	"strings"
	"testing"
)

// A release that changed one of these would make its users reload every file.
func TestShapeIsStable(t *testing.T) {
	for file, want := range map[string][2]string{
		"everything": {"9d5ed237bf51dfd1a1e3b5aa", "803883fc6434ba4379b90216"},
		"shaped":     {"e3995d09ade373781ca7e1dd", "6f9c7493a6501658a79a32a6"},
	} {
		table := mustLoad(t, readFile(t, "testdata/"+file+".yaml")).Tables[0]
		equal(t, want, [2]string{table.Shape(), table.Format2Shape()})
	}
}

// An option that the shape left out could be changed without any file being read again.
func TestEveryOptionChangesTheShape(t *testing.T) {
	values := map[string]string{
		"type": "timestamp", "from": "a", "from_path": "(a)", "required": "true", "date_format": "'%Y'", "round": "true, type: integer",
		"fill_down": "true", "sql": "placed", "store": "false", "renamed_from": "a",
		"format": "csv", "delimiter": "a", "encoding": "gbk", "header": "false", "quote": "none", "nulls": "a", "decimal": "','",
		"date_order": "dmy", "footer": "a", "totals": "{count: (a)}, footer: a", "sheet": "a", "records": "a", "each": "a", "member": "a",
		"escape": "'#'", "skip_matching": "a", "short_rows": "true", "tidy": "true",
	}
	column := func(option string) string {
		if !strings.Contains(option, "type:") {
			option = "type: date, " + option
		}
		return withColumn("a_column: {" + option + "}")
	}
	files := map[string]string{"the defaults": column(""), "integer": column("type: integer")}
	for _, name := range definition("column").settings() {
		files["a column's "+name] = column(name + ": " + values[name])
	}
	for _, name := range definition("read").settings() {
		if strings.HasPrefix(name, "pgp_") { // the tests of ingest have keys
			continue
		}
		files[name] = column("") + "    read: {" + name + ": " + values[name] + "}"
	}
	seen := map[string]string{}
	for name, file := range files {
		shape := mustLoad(t, file).Tables[0].Shape()
		if other, ok := seen[shape]; ok {
			t.Errorf("%s gives the same shape as %s", name, other)
		}
		seen[shape] = name
	}
}
