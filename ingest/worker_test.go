package ingest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMoreConcurrentSyncsThanConnectionsAllFinish(t *testing.T) {
	testrig.SkipIfShort(t)
	const calls = 32
	s := newEmptyShop(t, keyed)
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

func TestSyncsKeepToTheLeastConnections(t *testing.T) {
	s := newEmptyShop(t, keyed)
	const calls = 6
	for i := range calls {
		s.put(fmt.Sprint(i, ".csv"), csv(fmt.Sprintf("%d,2026-%02d-01,1,1", i, 1+i)))
	}
	database := s.database
	s.database = withLimit(t, database, "2")
	cfg, err := LoadConfig(s.configFile())
	s.check(err)
	_, err = Open(t.Context(), cfg, Options{})
	if _, refused := errors.AsType[*config.Error](err); !refused || !strings.Contains(err.Error(), "at least 3") {
		t.Fatalf("two connections: got %v", err)
	}

	s.database = withLimit(t, database, "3")
	worker := s.open()
	s.database = database
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute) // only so that a deadlock fails this test alone
	defer cancel()
	var group errgroup.Group
	for i := range calls {
		group.Go(func() error {
			_, err := worker.Sync(ctx, SyncOptions{Paths: []string{fmt.Sprint(i, ".csv")}})
			return err
		})
	}
	s.check(group.Wait())
	if made := worker.db.Stat().NewConnsCount(); made > 3 {
		t.Errorf("made %d connections", made)
	}
	s.check(worker.Close())
	s.want(`select string_agg(id || ' ' || to_char(day, 'MM'), ',' order by id) from orders`, "0 01,1 02,2 03,3 04,4 05,5 06")
}

func withLimit(t *testing.T, database, limit string) string {
	address, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	query := address.Query()
	query.Set("pool_max_conns", limit)
	address.RawQuery = query.Encode()
	return address.String()
}

func TestZoneThatTheServerLacksIsRefusedWithItsOtherName(t *testing.T) {
	s := newEmptyShop(t, keyed)
	s.put("a.csv", csv("1,2026-01-01,1,1"))
	result := s.try(func(w *Worker) ([]Result, error) {
		w.cfg.Tables[0].Timezone = time.FixedZone("Pacific/Bygone", 14*60*60)
		return w.Sync(t.Context(), SyncOptions{})
	})
	_, refused := errors.AsType[*config.Error](result.Err)
	for _, words := range []string{"Pacific/Bygone", "`timezone` to Etc/GMT-14,", "tzdata-legacy"} {
		if !refused || !strings.Contains(result.Error, words) {
			t.Errorf("got %v, want a refusal with %q", result.Err, words)
		}
	}
	s.want(`select to_regclass('orders'), to_regnamespace('orderly')`, "|")
}
