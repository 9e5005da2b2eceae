package config

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/orderly/orderly/internal/format/pgp"
)

// Read is the options for reading files. A zero field is an unset option. The tags are for Table.Shape.
type Read struct {
	Format       string         `json:"format,omitzero"` // the name of one of Formats
	Delimiter    string         `json:"delimiter,omitzero"`
	Encoding     string         `json:"encoding,omitzero"` // a WHATWG label
	NoHeader     bool           `json:"no_header,omitzero"`
	NoQuote      bool           `json:"no_quote,omitzero"`
	Nulls        []string       `json:"nulls,omitzero"`
	Decimal      byte           `json:"decimal,omitzero"`    // '.' or ','
	DateOrder    string         `json:"date_order,omitzero"` // dmy or mdy
	Footer       *regexp.Regexp `json:"footer,omitzero"`
	Totals       *Totals        `json:"totals,omitzero"` // only with Footer
	Sheets       []string       `json:"sheet,omitzero"`  // names or globs
	Records      string         `json:"records,omitzero"`
	Each         string         `json:"each,omitzero"`   // a dotted path to an array
	Member       string         `json:"member,omitzero"` // a glob
	Escape       byte           `json:"escape,omitzero"`
	SkipMatching *regexp.Regexp `json:"skip_matching,omitzero"`
	ShortRows    bool           `json:"short_rows,omitzero"`
	Tidy         bool           `json:"tidy,omitzero"`
	PGP          *pgp.Keys      `json:"pgp_signer,omitzero"` // only its signers count
}

func parseRead(s section) Read {
	r := Read{
		Format:       s.get("format").choice(),
		Delimiter:    parseDelimiter(s.get("delimiter")),
		Encoding:     parseEncoding(s.get("encoding")),
		NoHeader:     !s.get("header").flag(),
		NoQuote:      s.get("quote").choice() == "none",
		Nulls:        parseNulls(s.get("nulls")),
		Decimal:      parseDecimal(s.get("decimal")),
		DateOrder:    s.get("date_order").choice(),
		Footer:       s.get("footer").pattern(),
		Sheets:       each(s.get("sheet").items(), setting.text),
		Records:      s.get("records").text(),
		Member:       parseMember(s.get("member")),
		SkipMatching: parseSkipped(s.get("skip_matching")),
		ShortRows:    s.get("short_rows").flag(),
		Tidy:         s.get("tidy").flag(),
		PGP:          parsePGP(s),
	}
	r.Escape = parseEscape(s.get("escape"), r.Delimiter)
	r.parseTotals(s.get("totals"))
	r.parseEach(s.get("each"))
	return r
}

// parseNulls takes a NULL without quotes for that text, although to YAML it is no value.
func parseNulls(s setting) []string { return each(s.items(), setting.scalar) }

func (r *Read) parseEach(s setting) {
	r.Each = s.text()
	if format, named := formatNamed(r.Format); r.Each != "" && named && !format.HasArrays {
		s.failf("cannot go with `format: %s`, which has no arrays", r.Format)
	}
}

func parseDecimal(s setting) byte {
	if separator := s.choice(); separator != "" {
		return separator[0]
	}
	return 0
}

// maxDelimiter is in characters.
const maxDelimiter = 16

func parseDelimiter(s setting) string {
	text := s.text()
	if text == "tab" || text == `\t` {
		return "\t"
	}
	if utf8.RuneCountInString(text) > maxDelimiter || strings.ContainsAny(text, "\"\r\n\ufffd") {
		s.expected("`tab`, or up to 16 characters without a double quote or line break")
	}
	return text
}

func parseEscape(s setting, delimiter string) byte {
	text := s.text()
	switch {
	case text == "":
		return 0
	case text == `"`:
		s.failf("is not needed for quotes that are doubled: leave it out")
	case len(text) != 1 || !strings.ContainsAny(text, "!#$%&'*+-./:<=>?@\\^_`~"):
		s.expected(`one ASCII sign, such as "\\"`)
	case strings.Contains(delimiter, text):
		s.failf("cannot be a part of `delimiter`")
	}
	return text[0]
}

func parseMember(s setting) string {
	glob := s.text()
	if !doublestar.ValidatePattern(glob) {
		s.expected(`a glob such as "**/orders*.csv"`)
	}
	return glob
}

func parseSkipped(s setting) *regexp.Regexp {
	pattern := s.pattern()
	if pattern == nil {
		return nil
	}
	switch {
	case strings.Trim(pattern.String(), "0123456789") == "":
		s.failf("is a regular expression, not a number of lines: it would leave out every row that has those digits. Lines above the header are left out anyway")
	case pattern.MatchString("") && pattern.MatchString("a") && pattern.MatchString("1"):
		s.failf("matches every line, so no row would load; make it match only the lines to leave out")
	}
	return pattern
}

func parseEncoding(s setting) string {
	label := s.text()
	// WHATWG maps some retired labels to a decoder that yields only U+FFFD.
	if found, err := htmlindex.Get(label); s.present() && (err != nil || found == encoding.Replacement) {
		s.expected("a WHATWG label such as utf-8, windows-1252, shift_jis or utf-16le")
	}
	return label
}
