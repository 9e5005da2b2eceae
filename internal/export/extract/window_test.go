package extract_test

import (
	"fmt"
	"testing"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

const watermark = `select last_value from orderly.watermarks where table_name = 'orders'`

func TestTheWatermarkFollowsTheRowsAndAnIdleSourceGivesNoFile(t *testing.T) {
	s := newSite(t)
	s.configure("lookback: 30m", ordinary)
	s.extract(0)
	s.equal(s.query(watermark))

	s.inShop(`insert into orders (id, note, updated_at) values (1, 'a', '2020-01-01 09:00Z'), (2, 'b', '2020-01-01 10:00Z')`)
	s.equal([]string{s.extract(2).Watermark}, "2020-01-01T10:00:00Z")
	s.extract(0)
	s.extract(0)
	s.equal(s.query(watermark), "2020-01-01 10:00:00+00")

	s.inShop(`update orders set note = 'A', updated_at = '2020-01-01 12:00Z' where id = 1`)
	s.extract(2)
	s.extract(0)
	s.inShop(`delete from orders`)
	s.extract(0)
	s.equal(s.query(watermark), "2020-01-01 12:00:00+00")
	s.loads("1|A", "2|b")
	s.equal(s.query(`select distinct trigger, status from orderly.runs order by 1`), "extract|success", "sync|success")
}

func TestLookbackCatchesChangesAtOrBelowTheWatermark(t *testing.T) {
	s := newSite(t)
	s.configure("lookback: 30m", ordinary)
	add := func(id int, clock string) {
		s.inShop(fmt.Sprintf(`insert into orders (id, note, updated_at) values (%d, 'a', '2020-01-01 %sZ')`, id, clock))
	}
	add(1, "10:00")
	s.extract(1)
	add(2, "10:00")
	s.extract(2)
	add(3, "09:30")
	s.extract(3)
	s.inShop(`update orders set note = 'same version' where id = 1`)
	s.extract(3)
	add(4, "09:29:59.999999")
	s.extract(0)
	s.loads("1|same version", "2|a", "3|a")

	s.extractWith(ingest.ExtractOptions{Full: true}, 4)
	s.extract(0)
	s.loads("1|same version", "2|a", "3|a", "4|a")
}

func TestATransactionThatOutlastsLookbackIsNotMissed(t *testing.T) {
	// Without a zone, the cursor is on the shop's clock, which the table may not know.
	for _, c := range []struct{ cursor, shopZone, tableZone string }{
		{"timestamptz", "Pacific/Chatham", "UTC"},
		{"timestamp", "America/New_York", "America/New_York"},
		{"timestamp", "America/New_York", "UTC"},
		{"timestamp", "Asia/Tokyo", "Asia/Tokyo"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			s := newSite(t)
			s.configure("lookback: 0s", ordinary+", timezone: "+c.tableZone)
			s.inShop(fmt.Sprintf(`alter table orders alter updated_at type %s; alter database %s set timezone = '%s'`,
				c.cursor, s.inShop(`select current_database()`)[0], c.shopZone))
			add := func(id int) string { return fmt.Sprintf(`insert into orders (id, note) values (%d, 'a')`, id) }

			slow := s.begin(add(101))
			s.must(s.begin(add(102)).Commit(t.Context()))
			s.extract(1)
			s.extract(0)
			s.must(slow.Commit(t.Context()))
			s.must(s.begin(add(103)).Commit(t.Context()))
			s.extract(3)
			s.extract(0)
			s.loads("101|a", "102|a", "103|a")
		})
	}
}

func TestAPreparedTransactionIsNotMissed(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newSite(t)
	server, err := testrig.StartPostgres(t.Context(), testrig.PostgresOptions{Settings: map[string]string{"max_prepared_transactions": "1", "fsync": "off"}})
	s.must(err)
	t.Cleanup(func() { s.must(server.Close()) })
	s.shop = server.AdminURL()
	s.configure("lookback: 0s", ordinary)
	s.inShop(createOrders + `; insert into orders (id, note) values (100, 'a')`)
	s.equal(s.extract(1).Warnings)

	slow := s.begin(`insert into orders (id, note) values (101, 'a')`)
	s.inShop(`insert into orders (id, note) values (102, 'a')`)
	_, err = slow.Exec(t.Context(), `prepare transaction 'slow'`)
	s.must(err)
	s.warns(s.extract(2), "prepared transaction")
	s.extract(0)
	s.inShop(`commit prepared 'slow'`)
	s.extract(2)
	s.extract(0)
	s.loads("100|a", "101|a", "102|a")
}

func TestARoleThatCannotSeeOtherTransactionsIsWarned(t *testing.T) {
	s := newSite(t)
	role := s.inShop(`select current_user`)[0]
	grant := "grant pg_read_all_stats to " + role
	s.warns(s.extract(0), "only `lookback` protects", grant)
	testrig.Query(t, testrig.AdminURL(t), grant)
	s.equal(s.extract(0).Warnings)
	testrig.Query(t, testrig.AdminURL(t), "alter role "+role+" set track_activities = off")
	s.warns(s.extract(0), "only `lookback` protects", "track_activities")
}

func TestLagLeavesOutTheNewestRows(t *testing.T) {
	s := newSite(t)
	s.inShop(`insert into orders (id, note, updated_at) values (1, 'a', '2020-01-01 10:00Z'), (2, 'b', now())`)
	s.configure("lag: 1d", ordinary)
	s.extract(1)
	s.extract(0)
	s.equal(s.query(watermark), "2020-01-01 10:00:00+00")
	s.configure("lag: 0s", ordinary)
	s.extract(2)
	s.loads("1|a", "2|b")
}

func TestRowsWithAFutureOrNoCursorHideNothing(t *testing.T) {
	s := newSite(t)
	s.inShop(`insert into orders (id, note, updated_at) values (1, 'future', '2999-01-01')`)
	s.extract(1)
	s.inShop(`insert into orders (id, note) values (2, 'now')`)
	s.extract(2)
	s.inShop(`insert into orders (id, note, updated_at) values (3, 'never', null)`)
	s.extract(2)
	s.extract(0)
	s.loads("1|future", "2|now", "3|never")
}

func TestOneChangedRowBringsItsWholeOrder(t *testing.T) {
	s := newSite(t)
	s.configure("lookback: 0s", ordinary+", rows_per_key: many")
	s.inShop(`insert into orders (id, note, updated_at) values (1, 'hat', '2020-01-01'), (1, 'tie', '2020-01-01'), (2, 'cap', '2020-01-02'), (3, 'bag', '2020-01-01')`)
	s.extract(4)
	s.inShop(`update orders set note = 'red hat', updated_at = '2020-01-03' where note = 'hat'`)
	s.extract(3)
	s.extract(0)
	s.loads("1|red hat", "1|tie", "2|cap", "3|bag")
}

func TestAWatermarkCanBeWoundBackOrClearedByHand(t *testing.T) {
	s := newSite(t)
	s.inShop(`insert into orders (id, updated_at) values (1, '2020-01-01'), (2, '2020-01-02'), (3, '2020-01-03')`)
	s.extract(3)
	s.query(`update orderly.watermarks set last_value = '2020-01-02'`)
	s.extract(2)
	s.query(`delete from orderly.watermarks`)
	s.extract(3)
}
