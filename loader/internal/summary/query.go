package summary

import (
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg/sqltext"
)

// unqualified takes the schema off wherever the query names the table with it,
// as a WITH query stands in only for a bare name. Strings and comments stay as
// they are.
func unqualified(query string, name config.Name) string {
	var texts []string
	var code []int // the positions of the texts that are no space or comment
	for token := range sqltext.Tokens(strings.TrimRight(query, "; \t\r\n")) {
		texts = append(texts, string(token))
		if token.Blank() {
			continue
		}
		code = append(code, len(texts)-1)
		if len(code) < 3 || token.Name() != name.Table {
			continue
		}
		schema, dot := code[len(code)-3], code[len(code)-2]
		if sqltext.Token(texts[schema]).Name() == name.Schema && texts[dot] == "." {
			texts[schema], texts[dot] = "", ""
		}
	}
	return strings.Join(texts, "")
}
