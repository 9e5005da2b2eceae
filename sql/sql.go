// Package sql has the migrations of the orderly schema and the statements
// that stand alone. It is part of how orderly works; programs that embed
// orderly need only package ingest.
package sql

import (
	"embed"
	"regexp"
	"strings"
)

//go:embed migrations/*.sql statements
var files embed.FS

// include is a line that stands for another statement's file, spelled as in psql.
var include = regexp.MustCompile(`(?m)^\\ir (\w+)\.sql$`)

// Statement returns the text of statements/NAME.sql. It panics if there is no
// such file, so call it where a package is initialised.
func Statement(name string) string {
	text, err := files.ReadFile("statements/" + name + ".sql")
	if err != nil {
		panic(err)
	}
	return include.ReplaceAllStringFunc(string(text), func(line string) string {
		return strings.TrimSpace(Statement(include.FindStringSubmatch(line)[1]))
	})
}
