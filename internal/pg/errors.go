package pg

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrBusy is for a wait that ran out and may well succeed later.
var ErrBusy = errors.New("timed out")

// ErrLimit is for rows that orderly itself will not put into the database.
var ErrLimit = errors.New("over the limit")

// Code returns the SQLSTATE of err, or "" if the server did not raise it.
func Code(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// Transient reports whether trying again later may get past err.
func Transient(err error) bool {
	switch code := Code(err); code {
	case "":
		return errors.Is(err, ErrBusy) || connectionLost(err)
	case "40001", "40003", "40P01", // conflicts between transactions
		"55P03", "57014", "25P03", "25P04", // timeouts
		"57P01", "57P02", "57P03", "57P05", "25006", // restarts and failovers
		"53100", "53200", "53300", "58030": // the server is short of something
		return true
	case "08P01", "XX000": // a protocol violation or an internal error, unless a pooler raised it
		pgErr, _ := errors.AsType[*pgconn.PgError](err)
		return slices.ContainsFunc(poolerFaults[code], func(words string) bool { return strings.Contains(pgErr.Message, words) })
	default:
		return strings.HasPrefix(code, "08") // faults of the connection
	}
}

// poolerFaults are poolers' words for transient faults, by code. They give the same
// codes to a wrong password or an unknown user, and XX000 is also PostgreSQL's
// own for a bug or for corruption.
var poolerFaults = map[string][]string{
	"08P01": { // PgBouncer
		"server conn crashed", "server connection closed", "server shutting down", "server login has been failing",
		"cannot connect", "no more connections allowed", "timeout",
	},
	"XX000": {
		// Supavisor
		"(EDBHANDLEREXITED)", "(ECHECKOUTTIMEOUT)", "(ECHECKOUTRETRIES)", "(EPOOLCHECKOUT)", "(EPOOLTERMINATING)", "(EMAXCONN",
		"(EMAXPOOLSREACHED)", "(EWORKERNOTFOUND)", "(ESUBSCRIBERETRIES)", "(EPROXYSTARTFAILED)", "(EPROXYSUPERVISORUNAVAILABLE)",
		"too many failed attempts to connect to the database",
		// Supavisor, before its errors had names
		"DbHandler exited", "db_termination", "Max client connections reached", "Unable to check out", "Error while sending query",
		// Neon's proxy
		"Couldn't connect to compute node", "Failed to acquire permit to connect to the database",
		// Pgpool-II
		"unable to read data from DB node",
	},
}

// connectionLost reports whether err is a fault of the network. An untrusted
// certificate and an interrupt can look like one, but will not pass.
func connectionLost(err error) bool {
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if isUntrusted || errors.Is(err, context.Canceled) {
		return false
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	timedOut := pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded)
	wasClosed := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	return isNetwork || timedOut || wasClosed
}

// BadData reports whether the server refused a value or a row, as opposed to
// a statement.
func BadData(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || pgErr.SchemaName == "pg_catalog" { // a constraint of the catalog is broken by a statement, not a row
		return errors.Is(err, ErrLimit)
	}
	switch pgErr.Code[:2] {
	case "21", "22", "23", "P0": // cardinality, data, constraints, RAISE in a user's function
		return true
	}
	return pgErr.Code == "54000" // too large for an index
}

// Message spells err with the server's own words, and their detail, in place of
// its codes.
func Message(err error) string {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err.Error()
	}
	words := pgErr.Message
	if pgErr.Detail != "" {
		words += ": " + pgErr.Detail
	}
	return strings.Replace(err.Error(), pgErr.Error(), words, 1)
}

// CodeAlone strips a server's error down to its code, since its message may quote
// any value. It returns any other error as it is.
func CodeAlone(err error) error {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	return &pgconn.PgError{Severity: pgErr.Severity, Code: pgErr.Code, Message: "SQLSTATE " + pgErr.Code}
}

// Reworded returns err with the server's words passed through reword. It alters the server's error within it too.
func Reworded(err error, reword func(string) string) error {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	text := err.Error()
	before := pgErr.Error()
	pgErr.Message = reword(pgErr.Message)
	pgErr.Detail = reword(pgErr.Detail)
	if pgErr.Error() == before {
		return err
	}
	return reworded{strings.Replace(text, before, pgErr.Error(), 1), err}
}

type reworded struct {
	text string
	err  error
}

func (e reworded) Error() string { return e.text }

func (e reworded) Unwrap() error { return e.err }

// loginError is a failure to connect. pgx lists every address and TLS mode that
// it tried, where the last attempt says all that matters.
type loginError struct{ *pgconn.ConnectError }

func (e loginError) Unwrap() error { return e.ConnectError }

func (e loginError) Error() string {
	attempts := Message(e.ConnectError.Unwrap())
	lastAttempt := attempts[strings.LastIndexByte(attempts, '\n')+1:]
	return fmt.Sprintf("cannot connect to database %s as %s: %s; check the server and the `database` setting",
		e.Config.Database, e.Config.User, lastAttempt)
}

// explainLogin turns a failure to connect into a loginError, and returns any other error as it is.
func explainLogin(err error) error {
	if connect, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return loginError{connect}
	}
	return err
}
