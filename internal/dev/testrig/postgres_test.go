package testrig

import "testing"

func TestEachDatabaseIsApartAndOwnedByAnOrdinaryRole(t *testing.T) {
	first, second := Database(t), Database(t)
	Query(t, first, "create table orders (id int)")
	wantLines(t, Query(t, second, "select to_regclass('orders') is null, current_setting('is_superuser')"), "t|off")
}

func TestDatabaseIsAsIfItsOwnerHadMigratedIt(t *testing.T) {
	const contents = `
		select relname, relowner::regrole::text = current_user, replace(relacl::text, current_user, '') from pg_class
		where relnamespace = 'orderly'::regnamespace order by 1;
		select proname, proowner::regrole::text = current_user, replace(proacl::text, current_user, '') from pg_proc
		where pronamespace = 'orderly'::regnamespace order by 1;
		select nspowner::regrole::text = current_user from pg_namespace where nspname = 'orderly';
		select max(version_id), 'a' < 'B' from orderly.migrations`
	byHand := EmptyDatabase(t)
	wantLines(t, Query(t, byHand, "select to_regnamespace('orderly') is null"), "t")
	Must(t, migrate(t.Context(), byHand))
	wantLines(t, Query(t, Database(t), contents), Query(t, byHand, contents)...)
}

func TestQueryInheritsNothingFromTheOneBefore(t *testing.T) {
	url := EmptyDatabase(t)
	const state = "select current_setting('timezone'), to_regclass('left_over')"
	for _, before := range []string{
		"set timezone = 'Asia/Tokyo'; create temporary table left_over ()",
		"begin; create table left_over ()",
	} {
		Query(t, url, before)
		wantLines(t, Query(t, url, state), "UTC|")
	}
	backend := Query(t, url, "select pg_backend_pid()")[0]
	Query(t, AdminURL(t), "select pg_terminate_backend("+backend+", 60000)")
	wantLines(t, Query(t, url, state), "UTC|")
}

func TestQueryPrintsLikePsqlInUTC(t *testing.T) {
	url := Database(t)
	wantLines(t, Query(t, url, "create table t (); select 1, null, timestamptz '2026-01-01 09:00+09' union all select 2, 'é', null"),
		"1||2026-01-01 00:00:00+00", "2|é|")
}

func TestRestartKeepsAddressAndCommittedRows(t *testing.T) {
	SkipIfShort(t)
	server, err := StartPostgres(t.Context(), PostgresOptions{Settings: map[string]string{"work_mem": "7MB"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { Must(t, server.Close()) })
	url, err := server.NewDatabase(t.Context())
	Must(t, err)
	Query(t, url, "create table kept as select 1; create unlogged table fragile as select 1")
	const counts = "select (select count(*) from kept), (select count(*) from fragile), current_setting('work_mem')"

	Must(t, server.Restart(t.Context(), Clean))
	wantLines(t, Query(t, url, counts), "1|1|7MB")

	// Recovery empties unlogged tables, which shows that it ran.
	Must(t, server.Restart(t.Context(), Crash))
	wantLines(t, Query(t, url, counts), "1|0|7MB")
	wantLines(t, Query(t, server.AdminURL(), "show is_superuser"), "on")
}
