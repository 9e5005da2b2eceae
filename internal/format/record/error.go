package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
)

// The reasons for a record that is beyond the limits.
const (
	TooLong = "the record is longer than the limit of 16 MiB"
	TooWide = "the record has more than the limit of 1,000 columns"
)

// NULRun says what to make of several NUL bytes in a row, in a text.
const NULRun = "a run of NUL bytes, as a crash or an unfinished copy leaves in place of data; export the file again"

// Error is a fault in a file's content, at a line if Line is not zero.
type Error struct {
	Section        string // as in Reader
	Line           int64
	Column, Reason string
	Setting        string // "encoding", "quote", "escape" or "pgp_key", if that `read` option may mend it
}

func (e *Error) Error() string { return e.Reason }

// ErrorAt returns a fault at a line, or of the whole section if that is zero.
func ErrorAt(line int64, format string, args ...any) *Error {
	return &Error{Line: line, Reason: fmt.Sprintf(format, args...)}
}

// Corrupt words err as a rejection of some kind of file, unless it is one already.
func Corrupt(kind string, line int64, column string, err error) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		placed := *fault
		placed.Line = cmp.Or(fault.Line, line)
		placed.Column = cmp.Or(column, fault.Column)
		return &placed
	}
	return &Error{Line: line, Column: column, Reason: "the " + kind + " is truncated or corrupt: " + err.Error()}
}

// RecoverPanic turns a panic into an error, if it is deferred. The libraries for Parquet and number formats panic on
// some corrupt files.
func RecoverPanic(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = ErrorAt(0, "the %s file is corrupt: %v", format, cause)
	}
}

// Within says in which section a fault lies, unless it names one further in.
func Within(section string, err error) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok || fault.Section != "" {
		return err
	}
	placed := *fault
	placed.Section = section
	return &placed
}

// HasNULRun reports whether text has more NUL bytes in a row than UTF-16 or UTF-32 would explain.
func HasNULRun(text []byte) bool {
	return bytes.Contains(text, []byte("\x00\x00\x00\x00\x00\x00\x00\x00"))
}
