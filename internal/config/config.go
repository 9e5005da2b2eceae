// Package config reads and validates orderly.yaml into plain structs.
package config

import (
	"math"
	"regexp"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/hold"
)

// Embedded is the value of `database` that asks for a private PostgreSQL.
const Embedded = "embedded"

// Config is a validated orderly.yaml with its defaults filled in.
type Config struct {
	File     string    // as the user named it, for messages
	Dir      string    // the absolute folder in which the file lies
	LoadedAt time.Time // when the file was read
	Database string    // a connection string, or Embedded
	Retry    Retry
	Serve    Serve
	Notify   []Receiver
	Tables   []*Table // in file order

	// Connections, unless zero, limits whoever gets this copy of the settings to
	// so many connections. Other parts of the process use the rest that Database allows.
	Connections int
	// SendsApart tells whoever gets this copy that another part of the process sends the messages.
	SendsApart bool
}

// Receiver is an entry of `notify`.
type Receiver struct {
	URL    string // a secret
	Events []Event
	Signer *standardwebhooks.Webhook // nil without `secret`
	At     Position
}

// Event is a kind of message.
type Event string

// The values of `events`.
const (
	OnProblem   Event = "problem"
	OnRecovered Event = "recovered"
	OnLoaded    Event = "loaded"
)

// Retry bounds the retries of a transient fault.
type Retry struct {
	Attempts  int
	Base, Cap time.Duration
}

// Serve is the settings of the long-running worker.
type Serve struct {
	Listen      string
	Token       string
	SQS         string
	MinIOListen bool
}

// Table says which files feed one table, and how.
type Table struct {
	Name        Name
	At          Position
	HasSiblings bool     // the file has other tables too
	Sources     []*Table // the table as each of `sources` sees it; nil without that setting. See sources.go.
	Mount       string   // in one of Sources, its name and a slash, which start the paths of its files

	Source         string        // a URL with its final slash, or an absolute directory
	Settle         time.Duration // how old new content must be to load
	Match, Exclude []string      // globs; no Match means the known extensions
	Columns        []Column      // those that the table has
	Unstored       []Column      // those with `store: false`
	Day            string        // empty for a plain table
	Timezone       *time.Location
	Key            []string
	Version        string
	ManyRowsPerKey bool
	Rewrites       bool // every file loads as if its manifest entry had been cleared
	RemoveOnDelete bool
	Accumulates    bool // a path's former contents stay
	OverwriteIsSet bool // `on_overwrite` says what an overwrite means
	FileOrder      FileOrder
	Accept         []hold.Kind // the reasons for which it is never held
	Delivery       *Delivery   // nil when each file stands alone
	Replaces       Replaces
	ReplacesPer    []string      // from_path columns, sorted
	UndoWithin     time.Duration // how long a former content is remembered
	History        time.Duration // zero for none, and Forever for all
	Retain         time.Duration // zero when not set

	OnNewColumn   NewColumnPolicy
	IgnoreColumns []string // headers, or globs of them
	MaxBadRows    Tolerance
	DropRows      []Rule
	Checks        []Rule
	LateAfter     *time.Duration // nil when lateness is not counted
	FreshWithin   time.Duration  // zero when not set
	FilesDue      *FilesDue      // nil when not set
	Sweep         string         // a five-field cron expression
	Summaries     []Summary
	Publish       string // spelled like Source; empty for no mirror
	Extract       *Extract
	Read          Read
	// Variables are those that its SQL names, with their values; see Conceal.
	Variables map[string]string

	SourcesComputeApart bool // the same stored values may give other computed ones in another source
}

// Forever is the `history` that is never pruned.
const Forever time.Duration = math.MaxInt64

// Never is the `files_due` of a table that is never overdue.
const Never = "never"

// FilesDue says how often a new or changed file should load: Within so long of the last, or by Deadlines.
// Both are zero if the setting is Never.
type FilesDue struct {
	Within    time.Duration
	Deadlines calendar.Schedule
	Spelled   string
}

// Name is a table's name. Schema is "public" unless the file gives another.
type Name struct{ Schema, Table string }

// Position is a place in the configuration file.
type Position struct {
	File string
	Line int
}

// Delivery says which files are the parts of one export, and when they are all
// there. It has ListedIn alone, or else Marker, Quiet or both.
type Delivery struct {
	Marker   string         `json:"marker,omitzero"`    // a file's name
	Quiet    time.Duration  `json:"quiet,omitzero"`     // zero when not set
	ListedIn string         `json:"listed_in,omitzero"` // a glob
	Group    *regexp.Regexp `json:"group,omitzero"`     // has exactly one group; nil for a delivery to each folder
}

// Replaces says which rows of lesser files a file takes the place of. It is
// empty for none.
type Replaces string

// The values of `replaces`.
const (
	ReplacesTable Replaces = "table"
	ReplacesDays  Replaces = "days"
)

// NewColumnPolicy says what to do about a header that no column reads.
type NewColumnPolicy string

// The values of `on_new_column`.
const (
	AddNewColumn    NewColumnPolicy = "add"
	WarnOfNewColumn NewColumnPolicy = "warn"
	IgnoreNewColumn NewColumnPolicy = "ignore"
	RejectNewColumn NewColumnPolicy = "reject"
)

// Tolerance is how many bad rows a file may have: a count or a share.
type Tolerance struct {
	Count   int64   `json:"count,omitzero"`
	Percent float64 `json:"percent,omitzero"`
}

// Rule is a named SQL condition on one row: a check or a drop rule.
type Rule struct {
	Name     string   `json:"-"`
	SQL      string   `json:"sql"`
	Written  string   `json:"-"` // SQL as the file has it, if that names a variable
	WarnOnly bool     `json:"warn_only,omitzero"`
	At       Position `json:"-"`
}

// Summary is a table kept equal to a per-day query. An unqualified one lives
// in the schema of the table that it summarises.
type Summary struct {
	Name Name
	SQL  string
	At   Position
}

// Extract names a live PostgreSQL table to export into the source.
type Extract struct {
	Database      string
	Table         Name
	Lookback, Lag time.Duration
	// History names the one file that a table without a cursor is written to, whole.
	// It is empty if there is a cursor.
	History string
}
