package status

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
)

// Querier is a pool or a transaction that sees each commit as it happens.
type Querier interface {
	QueryRow(ctx context.Context, query string, args ...any) pgx.Row
}

// Memo keeps something that was read from one table's manifest, dead letters or
// days for as long as those stay the same. The zero value is ready for concurrent use.
type Memo[T any] struct{ last atomic.Pointer[memory[T]] }

type memory[T any] struct {
	changes int64
	value   T
}

// Get returns what read returned last, or calls it if that may be out of date.
func (m *Memo[T]) Get(ctx context.Context, db Querier, table string, read func() (T, error)) (value T, err error) {
	// orderly.changes counts the changes. An older schema lacks it, and this role may not be allowed to read it.
	var counted bool
	if err := db.QueryRow(ctx, `select coalesce(has_table_privilege(to_regclass('orderly.changes'), 'select'), false)`).Scan(&counted); err != nil {
		return value, err
	}
	if !counted {
		return read()
	}
	// The count comes first, so a change during read has the next call read again.
	var changes int64
	if err := db.QueryRow(ctx, `select coalesce(sum(n), 0) from orderly.changes where table_name = $1`, table).Scan(&changes); err != nil {
		return value, err
	}
	return m.at(changes, read)
}

// at is Get for a caller that has just read the count of changes.
func (m *Memo[T]) at(changes int64, read func() (T, error)) (value T, err error) {
	if last := m.last.Load(); last != nil && last.changes == changes {
		return last.value, nil
	}
	if value, err = read(); err == nil {
		m.last.Store(&memory[T]{changes, value})
	}
	return value, err
}
