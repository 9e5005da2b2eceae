package json

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderly/orderly/internal/format/record"
)

const (
	notJSON   = "the record is not valid JSON"
	truncated = "the JSON is truncated, or a bracket or quote is never closed"
)

// foreignJSON is what people and programs write into JSON that has no place there, by how it starts.
var foreignJSON = []struct {
	starts []string
	reason string
}{
	{[]string{"//", "/*", "#"}, "the file has a comment, which JSON does not allow; remove it"},
	{[]string{"```", "~~~"}, "the file has a Markdown code fence, which is not JSON; remove the fence's lines"},
	{[]string{"\x00\x00"}, "the file has " + record.NULRun},
	{[]string{"NaN", "Infinity"}, notJSON + ": it has NaN or Infinity, which JSON does not allow; export null instead"},
	{[]string{"'", "None", "True", "False"}, notJSON + ": it has single quotes, None, True or False, as Python prints them; export it as JSON"},
}

// foreignCause names what text starts with, if that is known to be no JSON.
func foreignCause(text []byte) string {
	for _, foreign := range foreignJSON {
		for _, start := range foreign.starts {
			if bytes.HasPrefix(text, []byte(start)) {
				return foreign.reason
			}
		}
	}
	return ""
}

// longestStart is enough of a text for foreignCause.
const longestStart = len("Infinity")

// explain words the decoder's error about what starts on that line.
func (s *scanner) explain(err error, line int64) error {
	if err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
		return err
	}
	unread := s.decoder.UnreadBuffer()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case isTooDeep(bytes.TrimLeft(unread, space+",:")):
		return errTooDeep(line)
	case errors.Is(err, errEndless):
		return record.ErrorAt(line, record.TooLong)
	case !isSyntax:
		return cmp.Or(errors.Unwrap(err), err) // as the window gave it
	case errors.Is(err, io.ErrUnexpectedEOF):
		return record.ErrorAt(line, truncated)
	}
	at := min(max(syntax.ByteOffset-s.decoder.InputOffset(), 0), int64(len(unread)))
	before := unread[:at]
	beyond, _ := io.ReadAll(io.LimitReader(s.src, int64(longestStart))) // with less, the cause goes unnamed
	rest := slices.Concat(unread[at:], beyond)
	if reason := s.causeOf(before, rest); reason != "" {
		return record.ErrorAt(s.line+record.CountLineEnds(before), "%s", reason)
	}
	if err := s.window.Check(before, line); err != nil {
		return err
	}
	return record.ErrorAt(line, notJSON)
}

// causeOf names a common syntax error, or returns "". The error lies at the start of rest, and before is the unread text that leads up to it.
func (s *scanner) causeOf(before, rest []byte) string {
	afterMark, hasComma := bytes.CutPrefix(rest, []byte(","))
	if !hasComma {
		afterMark = bytes.TrimPrefix(rest, []byte(":"))
		hasComma = bytes.HasSuffix(bytes.TrimRight(before, space), []byte(","))
	}
	next := bytes.TrimLeft(afterMark, space)
	isBetweenRecords := s.decoder.StackDepth() == 0 && len(bytes.Trim(before, space)) == 0
	switch {
	case len(next) == 0:
		return ""
	case rest[0] == '\n' || rest[0] == '\r': // within a string
		return truncated
	case hasComma && isBetweenRecords:
		return notJSON + ": it follows a stray comma; JSON Lines has none between its records"
	case hasComma && (next[0] == '}' || next[0] == ']'):
		return notJSON + ": a comma comes before a closing bracket; remove it"
	}
	return foreignCause(bytes.TrimPrefix(next, []byte("-")))
}
