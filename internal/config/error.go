package config

import "fmt"

// Error is a fault in the settings or in how a command was called. Only the
// user can mend it, and nothing has been written because of it.
type Error struct {
	At  Position // zero when no line is at fault
	Err error
}

// Errorf returns an *Error that names no line.
func Errorf(format string, args ...any) error {
	return Position{}.Errorf(format, args...)
}

// Errorf returns an *Error at this position.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{At: p, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.At.Line == 0 {
		return e.Err.Error()
	}
	return fmt.Sprintf("%s: line %d: %v", e.At.File, e.At.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }
