package testrig

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg/embedded"
	"github.com/orderly/orderly/sql"
)

// sharedSettings trade durability for speed. The odd time zone exposes code that assumes UTC.
var sharedSettings = map[string]string{
	"timezone":         "Pacific/Chatham",
	"max_connections":  "300",
	"fsync":            "off",
	"full_page_writes": "off",
	"wal_level":        "minimal",
	"max_wal_senders":  "0",
	"wal_init_zero":    "off",
	"autovacuum":       "off",
	"jit":              "off",
	"shared_buffers":   "32MB", // dropping a table or a database looks at every buffer
}

var sharedPostgres = sync.OnceValues(func() (*Postgres, error) {
	options := PostgresOptions{BinDir: os.Getenv("ORDERLY_TEST_POSTGRES_BIN"), Settings: sharedSettings}
	server, err := StartPostgres(context.Background(), options)
	if err == nil {
		closeAtExit(server.Close)
	}
	return server, err
})

// englishOrder is the clause of CREATE DATABASE that makes it sort as most real ones do, which exposes
// code that assumes byte order. It is empty if the server was built without ICU.
var englishOrder = sync.OnceValues(func() (string, error) {
	server, err := sharedPostgres()
	if err != nil {
		return "", err
	}
	icu, err := query(context.Background(), server.AdminURL(), "select 1 from pg_collation where collprovider = 'i' limit 1")
	if len(icu) == 0 {
		return "", err
	}
	return "template template0 locale_provider icu icu_locale 'en-US'", nil
})

// templateOwner owns what is in the migrated template. It does not own that
// database, which REASSIGN OWNED in a clone would otherwise give away too.
const templateOwner = "template_owner"

// migratedTemplate is the name of a database that has had every migration.
var migratedTemplate = sync.OnceValues(func() (string, error) {
	const name = "migrated"
	ctx := context.Background()
	server, err := sharedPostgres()
	if err != nil {
		return "", err
	}
	clauses, err := englishOrder()
	if err != nil {
		return "", err
	}
	err = server.exec(ctx,
		server.createRole(templateOwner),
		"create database "+name+" "+clauses,
		"grant create on database "+name+" to "+templateOwner)
	if err != nil {
		return "", err
	}
	if err := migrate(ctx, server.url(templateOwner, name)); err != nil {
		return "", err
	}
	// Otherwise every clone would have to set the hint bits of the new rows in the catalogs.
	_, err = query(ctx, server.url(embedded.Superuser, name), "vacuum freeze")
	return name, err
})

func migrate(ctx context.Context, url string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return sql.Migrate(ctx, tx) })
}

// Database returns the URL of a database on the shared server, as its owner, who is no superuser.
// It has the orderly schema, as if that owner had migrated it, and is dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	server := use(t, sharedPostgres)
	name := newDatabase(t, "template "+use(t, migratedTemplate))
	Query(t, server.url(embedded.Superuser, name), "reassign owned by "+templateOwner+" to "+name)
	return server.url(name, name)
}

// EmptyDatabase is Database without the orderly schema.
func EmptyDatabase(t testing.TB) string {
	t.Helper()
	name := newDatabase(t, use(t, englishOrder))
	return use(t, sharedPostgres).url(name, name)
}

// Latin1Database is EmptyDatabase in an encoding that lacks most characters.
func Latin1Database(t testing.TB) string {
	t.Helper()
	name := newDatabase(t, "template template0 encoding 'LATIN1' locale 'C'")
	return use(t, sharedPostgres).url(name, name) + "&client_encoding=UTF8"
}

// newDatabase returns the name of both the database and its owner.
func newDatabase(t testing.TB, clauses string) string {
	t.Helper()
	server := use(t, sharedPostgres)
	// By default a template is copied page by page through the log.
	name, err := server.createDatabase(context.Background(), clauses+" strategy file_copy")
	if err != nil {
		t.Fatalf("create a database: %v", err)
	}
	address := server.url(name, name)
	keepSession(address)
	t.Cleanup(func() {
		forgetSession(address)
		if err := server.exec(context.Background(), "drop database if exists "+name+" with (force)"); err != nil {
			t.Errorf("drop the database: %v", err)
		}
	})
	return name
}

// AdminURL connects to the shared server as a superuser, for a test that needs more roles.
func AdminURL(t testing.TB) string {
	t.Helper()
	return use(t, sharedPostgres).AdminURL()
}
