// Package pg connects to PostgreSQL and has what every user of the database
// shares: how a transaction begins, advisory locks, and what an error means.
package pg

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg/embedded"
	"github.com/orderly/orderly/internal/stall"
)

// Beginner starts transactions. A *DB starts real ones; a pgx.Tx starts
// savepoints, which lets a whole run take place inside one transaction.
type Beginner interface {
	Begin(ctx context.Context) (pgx.Tx, error)
}

// DB is a pool of connections to the configured database.
//
// Nothing in orderly relies on session state, so that a pooler in transaction
// mode may stand in between.
type DB struct {
	*pgxpool.Pool
	server *embedded.Server // nil unless the database is embedded
}

// Open starts the embedded server if cfg asks for it. Connections are made
// when they are first needed.
func Open(ctx context.Context, cfg *config.Config) (*DB, error) {
	if _, err := stall.Timeout(); err != nil {
		return nil, config.Errorf("%v", err)
	}
	connections, err := Limit(cfg, 1)
	if err != nil {
		return nil, err
	}
	if cfg.Database != config.Embedded {
		return Connect(ctx, cfg.Database, connections)
	}
	server, err := embedded.Start(ctx, filepath.Join(cfg.Dir, ".orderly"))
	if err != nil {
		return nil, err
	}
	db, err := Connect(ctx, server.URL(), connections)
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	db.server = server
	return db, nil
}

// Connect returns a pool of at most that many connections to url.
func Connect(ctx context.Context, url string, connections int) (*DB, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errConnectionString()
	}
	cfg.MaxConns = int32(connections)
	cfg.MinConns = min(cfg.MinConns, cfg.MaxConns)
	cfg.MinIdleConns = min(cfg.MinIdleConns, cfg.MaxConns)
	conn := cfg.ConnConfig
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // no named statements
	conn.RuntimeParams["client_encoding"] = "UTF8"
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "orderly"
	}
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = StallTimeout()
	}
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return &DB{Pool: pool}, nil
}

// Begin starts a transaction that sees each commit of others as it happens,
// whatever the server's default, and never waits for a lock without end.
//
// The keepalives have the server end it a minute after this machine has gone
// silent. By default a lost node would hold the table's lock for two hours.
func (db *DB) Begin(ctx context.Context) (pgx.Tx, error) {
	tx, err := db.BeginTx(ctx, pgx.TxOptions{BeginQuery: fmt.Sprintf(`
		begin isolation level read committed;
		set local lock_timeout = %d;
		set local idle_in_transaction_session_timeout = 0;
		set local tcp_keepalives_idle = 30;
		set local tcp_keepalives_interval = 10;
		set local tcp_keepalives_count = 3;
		set local jit = off`, StallTimeout().Milliseconds())})
	if err != nil {
		return nil, explainLogin(err)
	}
	// A load may take any time. This timeout would end its connection, which looks like a fault of the network.
	if majorVersion(tx) >= 17 {
		if _, err := tx.Exec(ctx, `set local transaction_timeout = 0`); err != nil {
			_ = tx.Rollback(ctx) // this only gives the connection back
			return nil, err
		}
	}
	return tx, nil
}

func majorVersion(tx pgx.Tx) (major int) {
	_, _ = fmt.Sscanf(tx.Conn().PgConn().ParameterStatus("server_version"), "%d", &major) // zero will do for one that does not say
	return major
}

// Acquire lends a connection, which the caller must release.
func (db *DB) Acquire(ctx context.Context) (*pgxpool.Conn, error) {
	conn, err := db.Pool.Acquire(ctx)
	return conn, explainLogin(err)
}

// Spare returns how many connections are not in use, less one for whoever needs it next.
func (db *DB) Spare() int {
	stat := db.Stat()
	return int(stat.MaxConns()-stat.AcquiredConns()) - 1
}

// Close ends the connections and lets go of the embedded server.
func (db *DB) Close() error {
	db.Pool.Close()
	if db.server == nil {
		return nil
	}
	return db.server.Close()
}

// StallTimeout is how long to wait for a lock or a connection.
func StallTimeout() time.Duration {
	timeout, _ := stall.Timeout() // Open refuses one that is at fault
	return timeout
}
