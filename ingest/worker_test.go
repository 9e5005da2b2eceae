package ingest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/testrig"
)

func TestMoreConcurrentSyncsThanConnectionsAllFinish(t *testing.T) {
	testrig.SkipIfShort(t)
	const calls = 32
	s := newShop(t, keyed)
	for i := range calls {
		s.put(fmt.Sprint(i, ".csv"), csv(fmt.Sprintf("%d,2026-%02d-01,1,1", i, 1+i%6), "99,2026-01-01,1,1"))
	}
	worker := s.open()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute) // only so that a deadlock fails this test alone
	defer cancel()
	var group errgroup.Group
	for i := range calls {
		options := SyncOptions{Paths: []string{fmt.Sprint(i, ".csv")}}
		if i%8 == 7 {
			options.Paths = nil
		}
		group.Go(func() error {
			_, err := worker.Sync(ctx, options)
			return err
		})
	}
	s.check(group.Wait())
	s.check(worker.Close())
	s.want(`select count(*), count(distinct id) from orders`, "33|33")
	s.want(`select status, count(*), sum(files_loaded) from orderly.runs group by 1`, "success|32|32")
}
