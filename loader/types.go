package loader

import (
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/audit"
	"github.com/orderly/orderly/loader/internal/edits"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
	"github.com/orderly/orderly/loader/internal/upgrade"
)

// These are described where they are defined.
//
//nolint:revive // a comment on each would repeat that
type (
	Source     = stage.Source
	Position   = stage.Position
	Withdrawal = offer.Withdrawal
	Version    = rank.Explained
	Change     = apply.Change
	Flows      = apply.Flows
	NewOrigin  = index.NewOrigin
	OldFiles   = upgrade.Files
	Difference = audit.Difference
	Edits      = edits.Days
	EditCount  = edits.Count

	Evidence = evidence.Evidence
	Orders   = evidence.Orders
	Contest  = evidence.Contest
	Sample   = evidence.Sample
)

// What may decide a contest.
const (
	ByPlace       = evidence.Place
	ByNullVersion = evidence.NullVersion
)

// Format is the format in which this release stores a table.
const Format = upgrade.Format

var (
	// ErrStartOver asks for the batch to be rolled back and staged again at once, with
	// every Source set to Whole, and without fresh months.
	ErrStartOver = table.ErrStartOver
	// ErrTooWide asks for the batch to be split.
	ErrTooWide = stage.ErrTooWide
)
