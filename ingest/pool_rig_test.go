package ingest

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
)

// sparePools has, by URL, the pool of the last worker that a shop gave back.
// A new backend spends longer on filling its caches than on a small run.
var sparePools sync.Map

// borrow is open, but the worker may get the connections of an earlier one. The caller must call giveBack.
func (s *shop) borrow() *Worker {
	s.t.Helper()
	worker := s.open()
	if spare, ok := sparePools.LoadAndDelete(s.database); ok {
		worker.db.Pool.Close()
		worker.db.Pool = spare.(*pgxpool.Pool)
	}
	return worker
}

// giveBack keeps the worker's connections, with nothing left of their sessions.
func (s *shop) giveBack(worker *Worker) {
	ctx, pool, database := context.Background(), worker.db.Pool, worker.cfg.Database
	for _, idle := range pool.AcquireAllIdle(ctx) {
		_, err := idle.Exec(ctx, "discard all")
		if err != nil || idle.Conn().DeallocateAll(ctx) != nil {
			_ = idle.Conn().Close(ctx) // the pool then drops it
		}
		idle.Release()
	}
	if _, taken := sparePools.LoadOrStore(database, pool); taken {
		pool.Close()
		return
	}
	s.t.Cleanup(func() { closeSparePool(database) })
}

// closeSparePool has the next worker connect anew, as it must to see ALTER DATABASE.
func closeSparePool(database string) {
	if spare, ok := sparePools.LoadAndDelete(database); ok {
		spare.(*pgxpool.Pool).Close()
	}
}
