package pg

import "errors"

type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

// FromStore wraps err, unless it is nil, to show that it is a store's. A failed
// connection looks the same whether it led to a store or to the database, but
// a run goes on after the one and not after the other.
func FromStore(err error) error {
	if err == nil {
		return nil
	}
	return storeError{err}
}

// IsFromStore reports whether err wraps an error from FromStore.
func IsFromStore(err error) bool {
	return errors.As(err, &storeError{})
}
