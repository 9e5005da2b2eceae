// Package partlist reads the lists in which exporters name the parts of a delivery.
package partlist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest list.
const MaxBytes = 16 << 20

// Entry is one file that a list names.
type Entry struct {
	Name string // as the list spells it; it may contain a secret, so show only what Resolve returns
	Size int64  // -1 if not stated
}

var errNoField = errors.New("the list is JSON with neither `entries` nor `dataFiles`")

// Parse reads JSON with entries[].url or dataFiles[], or text with one name on each line.
func Parse(content []byte) ([]Entry, error) {
	if len(content) > MaxBytes {
		return nil, errors.New("the list is larger than the limit of 16 MiB")
	}
	text, _, err := transform.Bytes(utf16.BOMOverride(transform.Nop), content)
	if err != nil || !isText(text) {
		return nil, errors.New("the list is binary, or is text in neither UTF-8 nor UTF-16 with a byte order mark")
	}
	text = bytes.TrimLeft(text, "\ufeff")
	switch firstCharacter(text) {
	case 0:
		return nil, errors.New("the list is blank")
	case '{':
		return parseObject(text)
	case '[':
		return nil, checkEmptyArray(text)
	}
	return parseLines(string(text)), nil
}

// isText refuses U+FFFD too, which stands for what could not be decoded.
func isText(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool {
		isSpace := r == '\t' || r == '\r' || r == '\n'
		return r == utf8.RuneError || unicode.IsControl(r) && !isSpace
	})
}

func firstCharacter(text []byte) byte {
	if text = bytes.TrimSpace(text); len(text) > 0 {
		return text[0]
	}
	return 0
}

func parseLines(text string) (entries []Entry) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if name := strings.TrimSpace(line); name != "" {
			entries = append(entries, Entry{Name: name, Size: -1})
		}
	}
	return entries
}

// urlEntry is an element of `entries`. It and dataFile refuse a blank as they
// are decoded, so that millions of blanks never pile up in memory.
type urlEntry Entry

func (e *urlEntry) UnmarshalJSON(text []byte) error {
	var fields struct {
		URL  string `json:"url"`
		Meta struct {
			Size *int64 `json:"content_length"`
		} `json:"meta"`
	}
	if err := json.Unmarshal(text, &fields); err != nil {
		return errors.New("each of the list's `entries` must be an object with a text `url`, and any `meta.content_length` a whole number")
	}
	*e = urlEntry{Name: fields.URL, Size: -1}
	if strings.TrimSpace(e.Name) == "" {
		return errors.New("one of the list's `entries` has no `url`")
	}
	if size := fields.Meta.Size; size != nil {
		e.Size = *size
		if e.Size < 0 {
			return errors.New("one of the list's `entries` has a negative `meta.content_length`")
		}
	}
	return nil
}

// dataFile is an element of `dataFiles`.
type dataFile string

func (f *dataFile) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*string)(f)); err != nil || strings.TrimSpace(string(*f)) == "" {
		return errors.New("one of the list's `dataFiles` is not the name of a file")
	}
	return nil
}

func parseObject(text []byte) (entries []Entry, err error) {
	var list struct {
		Entries   []urlEntry `json:"entries"`
		DataFiles []dataFile `json:"dataFiles"`
	}
	if err := json.Unmarshal(text, &list); err != nil {
		return nil, explain(err)
	}
	if list.Entries == nil && list.DataFiles == nil {
		return nil, errNoField
	}
	for _, entry := range list.Entries {
		entries = append(entries, Entry(entry))
	}
	for _, name := range list.DataFiles {
		entries = append(entries, Entry{Name: string(name), Size: -1})
	}
	return entries, nil
}

func checkEmptyArray(text []byte) error {
	var first [1]json.RawMessage
	if err := json.Unmarshal(text, &first); err != nil {
		return explain(err)
	}
	if first[0] != nil {
		return errNoField
	}
	return nil
}

func explain(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the list's JSON is malformed or cut short at byte %d: %w", syntax.Offset, err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the list's `%s` is not an array", mismatch.Field)
	}
	return err
}
