package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/quality"
	"github.com/orderly/orderly/loader/internal/audit"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

var (
	// ErrStartOver asks for the batch to be rolled back and staged again at
	// once, with every Source set to Whole.
	ErrStartOver = table.ErrStartOver

	// ErrTooWide asks for the batch to be split.
	ErrTooWide = stage.ErrTooWide
)

// Stage is the temp output of one batch, which no reader can see.
type Stage struct {
	output   *stage.Output
	token    string
	declared *config.Table // as in Table
	watched  []string      // see Watch
}

// Stage opens the temp output of a batch in tx.
func (t *Table) Stage(ctx context.Context, tx pgx.Tx) (*Stage, error) {
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err != nil {
		return nil, err
	}
	output, err := stage.Begin(ctx, open, t.first)
	t.batch = output
	return &Stage{output: output, token: t.token, declared: t.declared}, err
}

type (
	// Source is a file to copy into the stage.
	Source = stage.Source
	// Position is where a file ranks.
	Position = stage.Position
)

// Copy reads the files, several at a time, and streams their rows to the
// database in the order given.
func (s *Stage) Copy(ctx context.Context, sources []Source) error {
	return stage.Copy(ctx, s.output, sources)
}

// Computer returns what decoding needs for the table's computed columns. Once it has failed, so does Copy.
func (s *Stage) Computer(ctx context.Context) decode.Compute {
	return func(column config.Column, rows int, inputs [][]byte) ([]byte, map[int]error, error) {
		return stage.Compute(ctx, s.output, s.declared, column, rows, inputs)
	}
}

// Check runs the drop rules and checks on the staged rows, takes out those that
// may not load, and returns the tally of each file by id. A file for which a
// rule raises an error is discarded.
func (s *Stage) Check(ctx context.Context) (map[int64]*quality.Tally, error) {
	return stage.Check(ctx, s.output)
}

// Letters returns the first bad rows of a file, at most limit of them.
func (s *Stage) Letters(ctx context.Context, file int64, limit int) ([]quality.Letter, error) {
	t := s.output.Table
	t.Config = s.declared // for the words of the letters
	return stage.Letters(ctx, t, file, limit)
}

// Discard takes files out of the batch.
func (s *Stage) Discard(ctx context.Context, ids []int64) error {
	return stage.Discard(ctx, s.output, ids)
}

// Regroup has files, given by id, rank elsewhere with the rows that are stored
// for them. Promote must count them as replaced.
func (s *Stage) Regroup(positions map[int64]Position) { s.output.Regrouped = positions }

// MakeRoom does what is slow and needs no lock: it sees to it that every month
// of the batch has a partition. Empty ones are committed through db, ahead of
// the batch.
func (s *Stage) MakeRoom(ctx context.Context, db pg.Beginner) error {
	return stage.MakeRoom(ctx, s.output, db)
}

// Difference is a day on which a table is not what the files say.
type Difference struct {
	Table          string // the table, one of its summaries, orderly.days or orderly.holdings
	Day            calendar.Day
	Missing, Extra int64   // rows
	Files          []int64 // the ids in the rows that differ
}

// Audit compares the whole table, its summaries and what is kept beside it with
// the staged files, which must be Whole. The stored rows of the files in standIns
// take the place of those files. files holds the ids of all that count.
func (s *Stage) Audit(ctx context.Context, files, standIns []int64) ([]Difference, error) {
	found, err := audit.Compare(ctx, s.output, files, standIns)
	var differences []Difference
	for _, d := range found {
		differences = append(differences, Difference(d))
	}
	return differences, err
}
