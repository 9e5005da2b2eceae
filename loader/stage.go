package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/quality"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Stage is the temp output of one batch, which no reader can see.
type Stage struct {
	of     *Table
	output *stage.Output
}

// Stage opens the temp output of a batch in tx.
func (t *Table) Stage(ctx context.Context, tx pgx.Tx) (*Stage, error) {
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err != nil {
		return nil, err
	}
	output, err := stage.Begin(ctx, open)
	if err != nil {
		return nil, err
	}
	return &Stage{of: t, output: output}, nil
}

// AllowFreshMonths is for a batch whose files, of so many bytes, are all new. It may then
// fill and index new months on other connections of db. If it fails, it needs Abandon.
func (s *Stage) AllowFreshMonths(ctx context.Context, db pg.Beginner, bytes int64) error {
	return s.output.Fresh.Allow(ctx, db, bytes)
}

// Abandon drops the fresh months of a batch that has been rolled back.
func (s *Stage) Abandon(ctx context.Context) { s.output.Fresh.Abandon(ctx) }

// Copy reads the files, several at a time, and streams their rows to the database in the
// order given. If it may cut the batch short, it returns how many it has taken.
func (s *Stage) Copy(ctx context.Context, sources []Source, mayCut bool) (taken int, err error) {
	if mayCut {
		return stage.Copy(ctx, s.output, sources, &s.of.cutter)
	}
	return stage.Copy(ctx, s.output, sources, nil)
}

// Computer returns what decoding a file needs for its computed columns. Once that has failed, so does Copy.
func (s *Stage) Computer(ctx context.Context, path string) decode.Compute {
	return computer(ctx, s.output, s.of.declared.SourceOf(path))
}

// Computer is Stage.Computer without a batch, for a table that need not exist. The function that it returns takes
// the settings to compute by, which may add columns.
func (t *Table) Computer(ctx context.Context, tx pgx.Tx) (func(*config.Table) decode.Compute, error) {
	output := &stage.Output{Table: t.named(tx)}
	if err := output.Table.Exec(ctx, "use time zone", t.cfg.Timezone.String()); err != nil {
		return nil, err
	}
	forSettings := func(cfg *config.Table) decode.Compute { return computer(ctx, output, cfg) }
	return forSettings, output.Table.PinFormats(ctx)
}

func computer(ctx context.Context, output *stage.Output, cfg *config.Table) decode.Compute {
	return func(column config.Column, rows int, inputs [][]byte) ([]byte, map[int]error, error) {
		return stage.Compute(ctx, output, cfg, column, rows, inputs)
	}
}

// Check runs the drop rules and checks on the staged rows, takes out those that
// may not load, and returns the tally of each file by id. A file for which a
// rule raises an error is discarded.
func (s *Stage) Check(ctx context.Context) (map[int64]*quality.Tally, error) {
	return stage.Check(ctx, s.output)
}

// DeadLetters returns the first bad rows of a file, at most limit of them.
func (s *Stage) DeadLetters(ctx context.Context, file int64, path string, limit int) ([]quality.DeadLetter, error) {
	t := s.output.Table
	t.Config = s.of.declared.WithAdded(s.Added()).SourceOf(path) // a dead letter names the columns as the settings do
	return stage.DeadLetters(ctx, t, file, limit)
}

// Discard takes files out of the batch.
func (s *Stage) Discard(ctx context.Context, ids []int64) error {
	return stage.Discard(ctx, s.output, ids)
}

// MakeRoom does what is slow and needs no lock: it sees to it that every month
// of the batch has a partition. Empty ones are committed through db, ahead of
// the batch.
func (s *Stage) MakeRoom(ctx context.Context, db pg.Beginner) error {
	return stage.MakeRoom(ctx, s.output, db)
}

// RoomNeeded is the error of RequireRoom.
type RoomNeeded struct{ room *stage.Room }

func (*RoomNeeded) Error() string { return "the batch needs months that the table lacks" }

// Make attaches the months that the batch lacked. Its transaction must have ended.
func (n *RoomNeeded) Make(ctx context.Context, db pg.Beginner) error {
	_, err := n.room.Make(ctx, db)
	return err
}

// RequireRoom is MakeRoom for a transaction that has written to other tables. Attaching a month
// might have to wait for that, so in place of doing so it returns a *RoomNeeded.
func (s *Stage) RequireRoom(ctx context.Context, db pg.Beginner) error {
	room, err := stage.FindRoom(s.output)
	if err != nil {
		return err
	}
	if room.Lacks() && !s.output.Table.Guest {
		return &RoomNeeded{room}
	}
	s.output.Settling, err = room.Make(ctx, db)
	return err
}
