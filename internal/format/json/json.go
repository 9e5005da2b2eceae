// Package json reads objects that follow one another, as in JSON Lines, or that are the elements of an array.
package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
)

type reader struct {
	*scanner
	path    []string // from the top of a document to its array; nil if objects are records
	inArray bool
	count   int64
	record  record.Record
}

// Open reads JSON from a window. records is the setting of that name, and isLines says that the file's name promises a record on each line.
func Open(in *input.Input, window *text.Window, records string, isLines bool) (*record.Reader, error) {
	head := bytes.TrimLeft(window.Unread(), space)
	if len(head) == 0 && window.AtEOF {
		return nil, record.ErrorAt(1, truncated)
	}
	j := &reader{scanner: newScanner(in, window, window)}
	result := &record.Reader{Next: j.next}
	switch {
	case !bytes.HasPrefix(head, []byte("{")):
	case records == "":
		result.ArrayPath = arrayPath(gjson.Parse(record.UnsafeString(head)), 3)
	default:
		var seen bytes.Buffer
		isDocument, err := startsAsDocument(newScanner(in, window, io.TeeReader(window, &seen)), records, isLines)
		if err != nil {
			return nil, err
		}
		j.src = io.MultiReader(&seen, window)
		if isDocument {
			j.path = strings.Split(records, ".")
		}
	}
	return result, nil
}

// startsAsDocument reports whether a file is a document with its array at `records`. A table with
// that setting may also get JSON Lines files, in which each object is a record.
func startsAsDocument(s *scanner, records string, isLines bool) (bool, error) {
	first, err := s.decoder.ReadValue()
	if _, isFault := errors.AsType[*jsontext.SyntacticError](err); isFault || errors.Is(err, errEndless) {
		return true, nil // a syntax error is reported when it is read again, and what is too long for a record must be a document
	}
	if err != nil {
		return false, s.explain(err, 1)
	}
	if _, found := record.Dig(first, record.PathKeys(records)); found {
		return true, nil
	}
	_, err = s.decoder.ReadToken()
	isAlone := errors.Is(err, io.EOF)
	return isAlone && !isLines, nil
}

// arrayPath finds the first array of objects within an object, which may be cut short.
func arrayPath(object gjson.Result, depth int) (path string) {
	object.ForEach(func(name, member gjson.Result) bool {
		if member.IsArray() && strings.HasPrefix(strings.TrimLeft(member.Raw[1:], space), "{") {
			path = strings.Clone(name.Str)
		} else if member.IsObject() && depth > 1 {
			if inner := arrayPath(member, depth-1); inner != "" {
				path = name.Str + "." + inner
			}
		}
		return path == ""
	})
	return path
}

func (j *reader) next() (*record.Record, error) {
	if err := j.advance(); err != nil {
		return nil, err
	}
	j.count++
	_, line := j.peek()
	if j.inArray {
		line = j.count
	}
	r := &j.record
	r.Line = max(line, r.Line+1) // objects may share a line, but a repair or a tie must tell them apart
	raw, err := j.value()
	if err != nil {
		return nil, j.locate(err, line)
	}
	if raw[0] != '{' {
		return nil, record.ErrorAt(r.Line, "the record is not a JSON object")
	}
	return r, r.Fill(raw)
}

// locate places a fault in the text at the line of its record.
func (j *reader) locate(err error, line int64) error {
	fault, ok := errors.AsType[*record.Error](err)
	if !ok || fault.Line == 0 {
		return err
	}
	if fault.Reason == record.TooLong && j.count == 1 && !j.inArray {
		fault.Reason += "; if it holds many orders, set `records` under `read` to the path of their array"
	}
	if fault.Line != line {
		fault.Reason += fmt.Sprintf(" (see line %d of the text)", fault.Line)
	}
	fault.Line = line
	return fault
}

// advance moves to where the next record should be.
func (j *reader) advance() (err error) {
	for err == nil {
		switch kind := j.decoder.PeekKind(); {
		case j.inArray && kind == ']':
			err = j.leaveArray()
		case !j.inArray && kind == '[':
			err = j.enterArray(nil)
		case !j.inArray && kind != 0 && j.path != nil:
			err = j.enterArray(j.path)
		default:
			return nil
		}
	}
	return err
}

// enterArray moves along a path, and into the array at its end.
func (j *reader) enterArray(path []string) error {
	for _, step := range path {
		if err := j.enter('{'); err != nil {
			return err
		}
		if err := j.seekMember(record.Key(step)); err != nil {
			return err
		}
	}
	j.inArray = true
	return j.enter('[')
}

func (j *reader) enter(bracket jsontext.Kind) error {
	if kind, line := j.peek(); kind != bracket && kind != 0 {
		return j.errNoArray(line)
	}
	return j.bracket()
}

// seekMember moves up to the value of the member with that key.
func (j *reader) seekMember(key string) error {
	for {
		if kind, line := j.peek(); kind == '}' {
			return j.errNoArray(line)
		}
		name, err := j.value()
		if err != nil || record.Key(gjson.ParseBytes(name).Str) == key {
			return err
		}
		if _, err := j.value(); err != nil {
			return err
		}
	}
}

// leaveArray consumes the rest of the document, which must be whole too.
func (j *reader) leaveArray() error {
	j.inArray = false
	err := j.bracket()
	for err == nil && j.decoder.StackDepth() > 0 {
		if j.decoder.PeekKind() == '}' {
			err = j.bracket()
		} else {
			_, err = j.value()
		}
	}
	return err
}

func (j *reader) errNoArray(line int64) error {
	return record.ErrorAt(line, "there is no array at %q, where `records` points", strings.Join(j.path, "."))
}
