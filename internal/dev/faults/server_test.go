package faults

import (
	"os"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestHistoriesWithRestartsOfPostgreSQLEndAsTheModelSays(t *testing.T) {
	t.Parallel()
	withRestarts(t, startPostgres(t, os.Getenv("ORDERLY_TEST_POSTGRES_BIN")))
}

func TestHistoriesOnTheNewestPostgreSQLEndAsTheModelSays(t *testing.T) {
	t.Parallel()
	withRestarts(t, startNewestPostgres(t))
}

func TestTransactionTimeoutOfTheServerEndsNoLoad(t *testing.T) {
	t.Parallel()
	database, err := startNewestPostgres(t).NewDatabase(t.Context())
	must(t, err)
	w := newWorldOn(t, model.One, database)
	w.sync().wantExit(exitDone)
	w.query(`create function slowly() returns trigger language plpgsql as 'begin perform pg_sleep(3); return null; end';
		create trigger slowly after insert on orders execute function slowly();
		alter role current_user set transaction_timeout = '2s'`)
	w.put("a.csv", order(1, "2026-03-01", 1, 10))
	w.sync("--attempts", "1").wantExit(exitDone)
	w.wantCurrent()
}

func startNewestPostgres(t *testing.T) *testrig.Postgres {
	programs := os.Getenv("ORDERLY_TEST_NEWEST_POSTGRES_BIN")
	if programs == "" {
		t.Skip("needs PostgreSQL 18, whose programs ORDERLY_TEST_NEWEST_POSTGRES_BIN does not name")
	}
	return startPostgres(t, programs)
}

// startPostgres keeps the default durability, which the shared server gives up.
func startPostgres(t *testing.T, programs string) *testrig.Postgres {
	testrig.SkipIfShort(t)
	server, err := testrig.StartPostgres(t.Context(), testrig.PostgresOptions{BinDir: programs})
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	t.Log("PostgreSQL", testrig.Query(t, server.AdminURL(), "show server_version"))
	return server
}

func withRestarts(t *testing.T, server *testrig.Postgres) {
	struck := newScore(t)
	restarts := []fault{
		restartOf(server, "server crashed during COMMIT", testrig.Crash, func(*history) point { return first(batchCommit) }),
		restartOf(server, "server crashed", testrig.Crash, (*history).early),
		restartOf(server, "server restarted", testrig.Clean, (*history).early),
	}
	for i, m := range modes {
		t.Run(m.name, func(t *testing.T) {
			database, err := server.NewDatabase(t.Context())
			must(t, err)
			h := newHistory(newWorldOn(t, m.mode, database), anyVariant(t), struck)
			h.play(scale(3, 15))
			h.faults = restarts[i : i+1]
			h.play(1)
			h.faults = restarts
			h.play(scale(0, 6))
		})
	}
}

func TestRoleNeedsNothingButItsOwnDatabase(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.Many)
	w.wantQuery(strings.Join([]string{
		`select rolsuper or rolcreatedb or rolcreaterole or rolreplication or rolbypassrls from pg_roles where rolname = current_user`,
		`select count(*) from pg_auth_members where member = current_user::regrole`,
	}, ";"), "f", "0")
	w.converge()
	w.wantQuery(`select extname from pg_extension`, "plpgsql")
}
