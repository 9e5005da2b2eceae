package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// unknownEncoding stands in the draft for the name that the user must find.
const unknownEncoding = "NAME"

// adopt takes over the options that a sample needed, and that later ones are read with.
func (p *plan) adopt(s *sample) {
	read := &p.table.Read
	path := s.file.Path
	read.NoHeader = s.read.NoHeader
	if read.Records == "" && s.read.Records != "" {
		read.Records = s.read.Records
		p.doubt("each element of %q in %s is taken for a row; check `records`", read.Records, path)
	}
	if read.Sheets == nil && s.read.Sheets != nil {
		read.Sheets = s.read.Sheets
		p.doubt("%s has the sheets %.60q, and those named %.60q will be read; check `sheet`", path, s.sheets[:min(len(s.sheets), maxSections)], read.Sheets)
	}
	if read.Member == "" && s.read.Member != "" {
		read.Member = s.read.Member
		p.doubt("%s has members such as %.60q, and those named %q will be read; check `member`", path, s.members[:min(len(s.members), maxSamples)], read.Member)
	}
	for _, setting := range s.narrow {
		p.decide(setting, "if no later file has orders under another name, which would be left out; else widen it with * or more names")
	}
	if p.suggested.Encoding == "" {
		p.suggested.Encoding = s.read.Encoding
	}
	if !p.suggested.NoQuote && s.read.NoQuote {
		p.suggested.NoQuote = true
		p.decide("quote", "if quotes are ordinary text; else delete this line, and mend the file")
		p.doubt("%s has unbalanced quotes; if they are ordinary text, set `quote: none`", path)
	}
	if s.cut {
		p.doubt("only the first %d rows of %s were read", s.rows, path)
	}
}

func firstThat(samples []*sample, has func(*sample) bool) *sample {
	if i := slices.IndexFunc(samples, has); i >= 0 {
		return samples[i]
	}
	return nil
}

// settleEncoding only suggests an encoding, with a line to judge it by, since a wrong one loads without a fault.
func (p *plan) settleEncoding(samples []*sample) {
	encoding := p.suggested.Encoding
	if encoding == "" {
		return
	}
	s := firstThat(samples, func(s *sample) bool { return s.read.Encoding == encoding })
	other := firstThat(samples, func(s *sample) bool {
		return s.needsUTF8 || s.read.Encoding != "" && s.read.Encoding != encoding
	})
	switch {
	case other != nil:
		p.suggested.Encoding = ""
		p.doubt("%s and %s are in different encodings, so any `encoding` would garble one; convert them to UTF-8, or give each kind a table with `match`", s.file.Path, other.file.Path)
	case encoding == rawBytes:
		p.hints["encoding"] = "put in the files' own, such as windows-1252, gbk or shift_jis"
		p.doubt("%s is not UTF-8, and what it is cannot be told; set `encoding`", s.file.Path)
	default:
		p.hints["encoding"] = fmt.Sprintf("or another, unless this reads rightly: %q", s.foreign)
		p.doubt("%s is not UTF-8, and its `encoding` may be %s, in which it has %q", s.file.Path, encoding, s.foreign)
	}
}

// settleEscape sets `escape` if some file needs it. It is left to decide if it would change another file's backslashes.
func (p *plan) settleEscape(samples []*sample) {
	s := firstThat(samples, func(s *sample) bool { return s.read.Escape != 0 })
	if s == nil {
		return
	}
	other := firstThat(samples, func(s *sample) bool { return !s.onlyEscapes && (s.read.Escape != 0 || s.hasBackslash) })
	if other == nil {
		p.table.Read.Escape = s.read.Escape
		return
	}
	p.suggested.Escape = s.read.Escape
	p.decide("escape", `if every backslash is an escape, so that \n is a line break; else delete this line`)
	p.doubt("%s escapes quotes with a backslash, but `escape` would also take the other backslashes out of %s", s.file.Path, other.file.Path)
}

// settleShortRows writes the option for an exporter that always leaves off blank fields at the end.
func (p *plan) settleShortRows(samples []*sample) {
	s := firstThat(samples, func(s *sample) bool { return s.read.ShortRows })
	switch {
	case s == nil:
	case firstThat(samples, func(s *sample) bool { return s.read.ShortRows && s.endsBlank }) == nil:
		p.table.Read.ShortRows = true
		p.doubt("the rows of %s leave off their blank last fields, so `short_rows` fills those with nulls", s.file.Path)
	default:
		p.suggested.ShortRows = true
		p.decide("short_rows", "if the fields that a row lacks are its last ones; else false")
		p.doubt("some rows of %s have too few fields; if the missing ones are the last, set `short_rows`", s.file.Path)
	}
}

// settleNonRows writes `footer` and `skip_matching` for the lines that are plainly no orders.
func (p *plan) settleNonRows(samples []*sample) {
	var skipped, closing []string
	for _, s := range samples {
		for _, line := range s.skipped {
			skipped = append(skipped, line.pattern)
			if len(skipped) == 1 {
				p.doubt("lines like %.60q in %s are taken for no rows; check `skip_matching`", line.text, s.file.Path)
			}
		}
	}
	for _, s := range samples {
		for _, line := range s.closing {
			if slices.Contains(skipped, line.pattern) { // as a footer, the first such line would end the file
				continue
			}
			closing = append(closing, line.pattern)
			if len(closing) == 1 {
				p.doubt("%s is taken to end at the line %.60q; check `footer`", s.file.Path, line.text)
			}
		}
	}
	p.table.Read.SkipMatching = anyOf(skipped)
	if s := firstThat(samples, func(s *sample) bool { return s.doubtful != nil }); s != nil {
		p.suggested.Footer = anyOf(append(closing, s.doubtful.pattern))
		p.decide("footer", fmt.Sprintf("if %.60q is no order; else delete this line", s.doubtful.text))
		p.doubt("%s ends with the line %.60q; if that is no order, set `footer`", s.file.Path, s.doubtful.text)
		return
	}
	p.table.Read.Footer = anyOf(closing)
	if p.table.Read.Footer != nil {
		p.settleCount(samples)
	}
}

// anyOf joins patterns into one. It returns nil if there are none, or if they are too large.
func anyOf(patterns []string) *regexp.Regexp {
	// A setting cannot contain a NUL.
	patterns = slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return strings.ContainsRune(p, 0) })
	if len(patterns) == 0 {
		return nil
	}
	slices.Sort(patterns)
	pattern, _ := regexp.Compile(strings.Join(slices.Compact(patterns), "|"))
	return pattern
}
