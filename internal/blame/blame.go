// Package blame marks the errors that came from a store. A failed connection
// looks the same whether it led to a store or to the database, but a run goes on
// after the one and not after the other.
package blame

import "errors"

type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

// Store marks err, unless it is nil, as a store's.
func Store(err error) error {
	if err == nil {
		return nil
	}
	return storeError{err}
}

// OnStore reports whether err wraps an error that Store has marked.
func OnStore(err error) bool {
	return errors.As(err, &storeError{})
}
