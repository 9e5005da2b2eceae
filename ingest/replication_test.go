package ingest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/release"
)

// publisher is a shop with a subscriber in another database of its server.
type publisher struct {
	*shop
	admin, subscriber string
}

func newPublisher(t *testing.T, server *testrig.Postgres, settings string) publisher {
	t.Parallel()
	database, err := server.NewDatabase(t.Context())
	testrig.Must(t, err)
	p := publisher{shop: newShopOn(t, database, settings)}
	subscriber, err := server.NewDatabase(t.Context())
	p.check(err)
	p.admin, p.subscriber = superuserIn(t, server.AdminURL(), p.database), superuserIn(t, server.AdminURL(), subscriber)
	return p
}

func startLogicalPostgres(t *testing.T, programs string, limitsToRaise ...string) *testrig.Postgres {
	settings := map[string]string{
		"wal_level": "logical", "fsync": "off", "wal_retrieve_retry_interval": "20ms", "max_wal_senders": "30",
		"max_replication_slots": "30", "max_logical_replication_workers": "30", "max_worker_processes": "40",
	}
	for _, name := range limitsToRaise {
		settings[name] = "30"
	}
	server, err := testrig.StartPostgres(t.Context(), testrig.PostgresOptions{BinDir: programs, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server
}

// subscribe publishes, and gives the subscriber a plain table for each that is published.
// It has text in place of regclass, as the months that those name do not exist there.
func (p publisher) subscribe(what string) {
	testrig.Query(p.t, p.admin, `create publication everything for `+what)
	if strings.HasPrefix(what, "table ") {
		testrig.Query(p.t, p.admin, `alter publication everything owner to `+p.ownRole())
	}
	testrig.Query(p.t, p.subscriber, "create schema orderly;"+strings.Join(p.query(`
		select format('create table %I.%I (%s)', schemaname, tablename, string_agg(format('%I %s', attname,
			replace(format_type(atttypid, atttypmod), 'regclass', 'text')), ', ')
			|| coalesce(', primary key (' || (select string_agg(quote_ident(attname), ', ') from pg_index join pg_attribute on attrelid = indrelid
			   and attnum = any (indkey) where indrelid = a.attrelid and (indisprimary or indisreplident)) || ')', ''))
		from pg_publication_tables join pg_attribute a on attrelid = format('%I.%I', schemaname, tablename)::regclass and attname = any (attnames)
		group by schemaname, tablename, attrelid`), ";"))
	// Within one server, CREATE SUBSCRIPTION would wait for itself to make the slot.
	testrig.Query(p.t, p.admin, `select pg_create_logical_replication_slot(current_database(), 'pgoutput')`)
	testrig.Query(p.t, p.subscriber, fmt.Sprintf(`create subscription copy connection '%s' publication everything with (create_slot = false, slot_name = %s)`,
		p.admin, p.ownRole()))
	p.subscriberReaches(`select from pg_subscription_rel where srsubstate <> 'r'`, nil)
}

func (p publisher) subscriberReaches(sql string, want []string) {
	p.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if slices.Equal(testrig.Query(p.t, p.subscriber, sql), want) {
			return
		}
	}
	equal(p.t, "the subscriber's rows", testrig.Query(p.t, p.subscriber, sql), want)
}

// subscriberIsEqual compares all that is published.
func (p publisher) subscriberIsEqual() {
	p.t.Helper()
	read := func(where string) string {
		return strings.Join(p.query(`select format('select %L, row(%s)::text collate "C" from %I.%I %s order by 2', tablename,
			array_to_string(array(select quote_ident(unnest(attnames))), ', '), schemaname, tablename, `+where+`) from pg_publication_tables order by 1`), ";")
	}
	want := p.query(`set search_path = '';` + read(`'where ' || rowfilter`)) // a regclass is sent with its schema
	if len(want) == 0 {
		p.t.Fatal("no row is published")
	}
	p.subscriberReaches(read(`''`), want)
}

func TestSubscriberEndsEqualToTheTable(t *testing.T) {
	testrig.SkipIfShort(t)
	t.Parallel()
	subscribersEndEqual(t, startLogicalPostgres(t, os.Getenv("ORDERLY_TEST_POSTGRES_BIN")))
}

func TestSubscriberOfTheNewestPostgreSQLEndsEqualToTheTable(t *testing.T) {
	testrig.SkipIfShort(t)
	t.Parallel()
	programs := os.Getenv("ORDERLY_TEST_NEWEST_POSTGRES_BIN")
	if programs == "" {
		t.Skip("needs PostgreSQL 18, whose programs ORDERLY_TEST_NEWEST_POSTGRES_BIN does not name")
	}
	// Each subscription takes an origin, of which PostgreSQL 18 allows ten.
	subscribersEndEqual(t, startLogicalPostgres(t, programs, "max_active_replication_origins"))
}

func subscribersEndEqual(t *testing.T, server *testrig.Postgres) {
	const viaRoot = " with (publish_via_partition_root)"
	for name, c := range map[string]struct{ settings, what string }{
		"all tables": {keyed + rewriting + totals, "all tables"},
		"a schema":   {many + totals, "tables in schema public"},
		"the table":  {plain + unjudged + totals, "table orders, totals"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPublisher(t, server, c.settings)
			p.sync()
			p.subscribe(c.what + viaRoot)
			p.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-01,1,20", "2,2026-03-01,1,20", "3,2026-04-01,1,") // a first sweep
			p.subscriberIsEqual()
			p.load("b.csv", "1,2026-05-01,2,11", "2,2026-03-01,1,20") // a new month, and kept rows
			p.load("a.csv", "3,2026-04-01,1,31", "1,2026-03-01,1,9")
			p.subscriberIsEqual()

			p.settings = strings.Replace(p.settings, "sum(amount) as total", "2 * sum(amount) as total", 1)
			p.sync()
			p.subscriberIsEqual()
			p.put("a.csv", csv("4,2026-06-01,1,40", "1,2026-03-01,1,8"))
			p.ends(Success, p.tryReingest(ReingestOptions{Rebuild: true}))
			p.subscriberIsEqual()
			p.load("b.csv", "4,2026-03-01,2,41")
			p.subscriberIsEqual()
			p.verified()
			p.want(`select relname from pg_class where relpersistence = 'u'`)
		})
	}

	t.Run("month by month", func(t *testing.T) {
		p := newPublisher(t, server, keyed)
		p.load("a.csv", "1,2026-03-01,1,10", "2,2026-04-01,1,20")
		p.subscribe("table orders")
		p.load("a.csv", "1,2026-04-01,1,11", "2,2026-03-01,1,21")
		p.subscriberIsEqual()
		p.put("b.csv", csv("3,2026-03-01,1,30"))
		p.ends(Success, p.tryReingest(ReingestOptions{Rebuild: true}))
		p.subscriberIsEqual()
	})

	t.Run("some columns and rows", func(t *testing.T) {
		p := newPublisher(t, server, keyed)
		p.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-01,1,20")
		const part = "table orders (id, day, amount) where (id > 1)" + viaRoot
		p.query(`create publication trial for ` + part)
		p.put("a.csv", csv("1,2026-03-01,1,11", "2,2026-04-01,1,21"))
		p.refused(p.trySync(SyncOptions{}), "replica identity", "primary key")

		p.query(`drop publication trial; alter table orders add primary key (id, day)`)
		p.subscribe(part)
		p.sync()
		p.subscriberIsEqual()
		p.put("b.csv", csv("3,2026-05-01,1,30"))
		p.ends(Success, p.tryReingest(ReingestOptions{Rebuild: true}))
		p.load("a.csv", "1,2026-03-01,1,12", "2,2026-04-01,1,22")
		p.subscriberReaches(`select id, amount from orders order by 1`, []string{"2|22.00", "3|30.00"})
	})

	for _, dump := range release.Dumps(t, releases) {
		t.Run("release "+dump.Name, func(t *testing.T) {
			p := newPublisher(t, server, dump.Settings)
			dump.Restore(t, p.database, p.bucket)
			p.subscribe("tables in schema public" + viaRoot)
			release.Withdraw(p.bucket)
			p.syncRejects("rejected.csv")
			equal(t, "answers", p.answers().WithoutOrigins(), dump.Withdrawn.WithoutOrigins())
			p.subscriberIsEqual()
		})
	}
}

func TestEveryTableCanBeCorrectedUnderAPublicationOfAll(t *testing.T) {
	restored(t, func(t *testing.T, s *shop, dump release.Dump) {
		s.asSuperuser(`create publication everything for all tables`)
		s.syncRejects("rejected.csv")
		if dump.Keyed() {
			s.query(`alter table ` + s.kept() + ` replica identity default`) // as an earlier release made it
		}
		release.Withdraw(s.bucket)
		s.syncRejects("rejected.csv")
		equal(t, "answers", s.answers().WithoutOrigins(), dump.Withdrawn.WithoutOrigins())

		pool, err := pgxpool.New(t.Context(), s.database)
		s.check(err)
		defer pool.Close()
		queue, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Schema: "orderly"})
		s.check(err)
		_, err = queue.Migrate(t.Context(), rivermigrate.DirectionUp, nil)
		s.check(err)
		s.want(`select relname from pg_class c where relnamespace::regnamespace::text in ('public', 'orderly') and relkind in ('r', 'p')
			and relreplident <> 'f' and not exists (select from pg_index where indrelid = c.oid and indisprimary)`)
	})
}
