package infer

import (
	"strings"

	"github.com/orderly/orderly/internal/config"
)

func (p *plan) renderRead(w *yamlWriter) {
	w.line(2, "read:")
	w.line(3, "tidy: true  # strips the spaces around text")
	for _, option := range spellRead(p.table.Read) {
		w.setting(3, option, "")
	}
	for _, option := range spellRead(p.suggested) {
		setting, _, _ := strings.Cut(option, ":")
		w.decision(3, option, p.hints[setting])
	}
}

func spellRead(read config.Read) (options []string) {
	add := func(isSet bool, option string) {
		if isSet {
			options = append(options, option)
		}
	}
	if read.PGP != nil {
		options = pgpOptions()
	}
	add(read.Encoding != "", "encoding: "+read.Encoding)
	add(read.Delimiter != "", "delimiter: "+quote(read.Delimiter))
	add(read.NoHeader, "header: false")
	add(read.NoQuote, "quote: none")
	add(read.Escape != 0, "escape: "+quote(string(rune(read.Escape))))
	add(read.ShortRows, "short_rows: true")
	add(len(read.Nulls) > 0, "nulls: "+spellList(read.Nulls))
	add(read.Decimal != 0, "decimal: "+quote(string(rune(read.Decimal))))
	add(read.DateOrder != "", "date_order: "+read.DateOrder)
	add(read.Member != "", "member: "+quote(read.Member))
	add(len(read.Sheets) == 1, "sheet: "+quote(strings.Join(read.Sheets, "")))
	add(len(read.Sheets) > 1, "sheet: "+spellList(read.Sheets))
	add(read.Records != "", "records: "+quote(read.Records))
	if read.SkipMatching != nil {
		options = append(options, "skip_matching: "+quoteBare(read.SkipMatching.String()))
	}
	if read.Footer != nil {
		options = append(options, "footer: "+quoteBare(read.Footer.String()))
	}
	if read.Totals != nil {
		options = append(options, "totals: {count: "+quoteBare(read.Totals.Count.String())+"}")
	}
	return options
}

func spellList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
