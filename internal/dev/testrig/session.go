package testrig

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// sessions has a connection for each of the rig's own URLs, or nil while none is idle.
// Starting a backend and filling its caches costs far more than most queries of a test.
var sessions = struct {
	sync.Mutex
	idle map[string]*pgconn.PgConn
}{idle: map[string]*pgconn.PgConn{}}

// keepSession has queries of this URL share a connection, until forgetSession.
func keepSession(url string) {
	sessions.Lock()
	defer sessions.Unlock()
	sessions.idle[url] = nil
}

func forgetSession(url string) {
	sessions.Lock()
	defer sessions.Unlock()
	if conn := sessions.idle[url]; conn != nil {
		_ = conn.Close(context.Background()) // fails only if the server has hung up
	}
	delete(sessions.idle, url)
}

// openSession takes the idle connection, unless a test has ended its backend.
func openSession(ctx context.Context, url string) (*pgconn.PgConn, error) {
	if conn := takeIdle(url); conn != nil {
		if conn.Ping(ctx) == nil {
			return conn, nil
		}
		_ = conn.Close(ctx) // it is broken already
	}
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["timezone"] = "UTC"
	return pgconn.ConnectConfig(ctx, config)
}

// releaseSession leaves no setting, lock, temporary table or transaction behind.
func releaseSession(ctx context.Context, url string, conn *pgconn.PgConn) {
	clean := conn.Exec(ctx, "discard all").Close() == nil
	if !clean || !putIdle(url, conn) {
		_ = conn.Close(ctx) // the rows have been read
	}
}

func takeIdle(url string) *pgconn.PgConn {
	sessions.Lock()
	defer sessions.Unlock()
	conn := sessions.idle[url]
	if conn != nil {
		sessions.idle[url] = nil
	}
	return conn
}

func putIdle(url string, conn *pgconn.PgConn) bool {
	sessions.Lock()
	defer sessions.Unlock()
	other, isShared := sessions.idle[url]
	if !isShared || other != nil {
		return false
	}
	sessions.idle[url] = conn
	return true
}
