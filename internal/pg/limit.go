package pg

import (
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderly/orderly/internal/config"
)

const (
	// defaultConnections is how many connections a process makes at most, however many tables it has.
	defaultConnections = 20

	// RunConnections is how many connections a run uses at most: for its lease, its batch and DDL.
	RunConnections = 3
)

// errConnectionString stands in for the parser's own error, which quotes the string and so perhaps a password.
func errConnectionString() error {
	return config.Errorf("database is neither `embedded` nor a valid connection string such as postgres://user:password@host/name")
}

// Limit returns how many connections cfg allows. It refuses fewer than least,
// with which the caller would wait for itself.
func Limit(cfg *config.Config, least int) (int, error) {
	if cfg.Connections > 0 {
		return cfg.Connections, nil
	}
	if cfg.Database == config.Embedded {
		return defaultConnections, nil
	}
	parsed, err := pgconn.ParseConfig(cfg.Database)
	if err != nil {
		return 0, errConnectionString()
	}
	text, set := parsed.RuntimeParams["pool_max_conns"]
	if !set {
		return defaultConnections, nil
	}
	limit, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(limit) < least {
		return 0, config.Errorf("pool_max_conns in `database` must be a whole number of at least %d for this command: raise it, or leave it out for %d",
			least, defaultConnections)
	}
	return int(limit), nil
}
