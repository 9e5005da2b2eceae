package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// chronicle is a table with a history, and what a reader has seen of it.
type chronicle struct {
	*world
	files   model.Source
	table   model.Table
	lastRun int64
	seen    map[string][]string // the rows, by the time
}

// newChronicle has loaded three files, of which one has expired and is unused, and then a correction of another.
func newChronicle(t *testing.T, variant int) *chronicle {
	c := &chronicle{world: newWorld(t, modes[variant%3].mode), files: model.Source{}, seen: map[string][]string{}}
	c.rules.Skips = variant%2 == 0
	c.rules.Records = true
	if c.rules.Mode == model.NoKey {
		c.rules.Replaces = model.WholeDays // or no file would be unused
		c.rules.Strict = true
	}
	c.table.Rules = c.rules
	c.follow(c.rules)
	c.write("a.csv", order(1, "2021-01-10", 1, 10), order(3, "2021-02-10", 1, 30))
	c.write("b.csv", order(1, "2021-01-10", 2, 11), order(2, "2021-01-11", 2, 20), order(3, "2021-02-10", 2, 31))
	c.write("c.csv", order(2, "2021-02-11", 1, 21), order(4, "2021-02-12", 1, 40), order(5, "2021-03-10", 1, 45))
	c.load()
	c.delete("a.csv")
	delete(c.files, "a.csv")
	c.write("c.csv", order(2, "2021-02-11", 1, 21), order(4, "2021-02-12", 2, 41), order(6, "2021-04-10", 1, 46))
	c.load()
	return c
}

func (c *chronicle) write(path string, rows ...model.Row) {
	c.put(path, rows...)
	c.files[path] = model.Data(rows)
}

func (c *chronicle) load() {
	c.lastRun = c.sync().wantExit(exitDone).Run
	c.table.Sync(c.files, model.Run{})
	c.table.Number(c.lastRun)
	c.look()
}

// look notes what a reader sees now.
func (c *chronicle) look() {
	lines := c.query(`select clock_timestamp();` + model.ValuesQuery("orders"))
	c.seen[lines[0]] = lines[1:]
}

// wantHistory checks that it shows what each reader saw, and the table as it is.
func (c *chronicle) wantHistory() {
	c.t.Helper()
	c.look()
	for at, rows := range c.seen {
		c.wantQuery(model.ValuesQuery("orders_at('"+at+"')"), rows...)
	}
}

// wantEither checks that the table is one of the two, and reports whether it is the second.
func (c *chronicle) wantEither(before, after model.Table) (isAfter bool) {
	c.t.Helper()
	found := model.Union{c.wantOneOf(before, after)}
	kept := c.query(model.SupersededTableQuery)[0]
	storage := model.ParseStorage(c.query(model.StorageQuery(kept)))
	wantLines(c.t, "the table and the kept rows", storage.Rows, found.StoredLike(storage, c.contents)...)
	c.wantQuery(model.OriginFaultsQuery(kept))
	c.wantHistory()
	return slices.Equal(found.ETags(), model.Union{after}.ETags())
}

// errand is a command that has to take effect in whole or not at all.
type errand struct {
	command string
	args    []string
	exit    int
	again   int    // its exit once it has taken effect
	writes  string // a statement of the transaction in which it does

	isDone func() bool // fails the test unless it is, or has not begun
	sequel func()      // checks what follows from it
}

func (c *chronicle) undoing() errand {
	after := model.Union{c.table}
	after.Undo([]model.Load{{Run: c.lastRun, Name: "c.csv"}})
	c.bucket.Downloads()
	return errand{
		command: "undo", args: []string{fmt.Sprint(c.lastRun)}, exit: exitAttention, again: exitUsage, writes: "insert into orderly.undone",
		isDone: func() bool { return c.wantEither(c.table, after[0]) },
		sequel: func() {
			c.sync().wantExit(exitAttention)
			c.wantEither(after[0], after[0])
			wantLines(c.t, "downloads", c.bucket.Downloads())
			c.startCommand("accept", nil, "c.csv").finish().wantExit(exitDone)
			c.wantEither(c.table, c.table)
		},
	}
}

func (c *chronicle) loading() errand {
	c.write("c.csv", order(2, "2021-02-11", 3, 22), order(4, "2021-02-12", 2, 41), order(7, "2021-05-10", 1, 47))
	after := c.table
	after.Sync(c.files, model.Run{})
	return errand{
		command: "sync", writes: "insert into orderly.loads",
		isDone: func() bool { return c.wantEither(c.table, after) },
		sequel: func() {
			c.startCommand("undo", nil, "--path", "c.csv").finish().wantExit(exitAttention)
			c.wantEither(c.table, c.table)
		},
	}
}

func (c *chronicle) purgingUnused() errand {
	after := c.table
	after.PurgeOriginFile("a.csv")
	history := c.query(model.HistoryQuery)
	return errand{
		command: "purge", args: []string{"--unused"}, writes: "delete from orderly.manifest",
		isDone: func() bool { return c.wantEither(c.table, after) },
		sequel: func() { c.wantQuery(model.HistoryQuery, history...) },
	}
}

func (c *chronicle) retiring() errand {
	c.rules.Retains = true
	c.follow(c.rules)
	table := model.Union{c.table}
	isDone := func() bool {
		if len(c.query(`select from orderly.retired where before is not null`)) == 0 {
			c.wantEither(c.table, c.table)
			return false
		}
		c.wantQuery(model.ValuesQuery("orders"), table.Retained()...)
		c.wantQuery(model.ValuesQuery("orders_at(clock_timestamp())"), table.Retained()...)
		c.wantQuery(model.RetiredTracesQuery(c.query(model.SupersededTableQuery)[0]))
		c.wantQuery(model.TotalsQuery, table.Totals()...)
		c.wantQuery(`select sum(rows_inserted - rows_deleted) from orderly.runs`, fmt.Sprint(len(table.Retained())))
		return true
	}
	return errand{
		command: "sync", args: []string{"--allow-mass-delete"}, writes: "detach partition",
		isDone: isDone,
		sequel: func() { c.startCommand("verify", nil).finish().wantExit(exitDone) },
	}
}

var errands = map[string]func(*chronicle) errand{
	"undo":           (*chronicle).undoing,
	"load":           (*chronicle).loading,
	"purge --unused": (*chronicle).purgingUnused,
	"retirement":     (*chronicle).retiring,
}

// blow cuts a connection.
type blow struct {
	kills    bool // the process too
	delivers bool // a commit first
}

// strike deals the blow at a statement, and sees the command to its end.
func (c *chronicle) strike(e errand, stopAt point, b blow) {
	p := c.startCommand(e.command, stopAt, e.args...)
	s := p.next()
	if s != nil { // variants differ in how many statements they send
		c.t.Logf("struck at %.60q: %+v", s.sql, b)
		if anyCommit(s) && b.delivers {
			s.deliver()
		}
		if b.kills {
			p.kill()
		}
		s.cut()
	}
	if o := p.finish(); o.killed {
		exit := e.exit
		if e.isDone() {
			exit = e.again
		}
		c.startCommand(e.command, nil, e.args...).finish().wantExit(exit)
	} else {
		o.wantExit(e.exit)
	}
	if !e.isDone() {
		c.t.Fatalf("%s has had no effect", e.command)
	}
	e.sequel()
}

func TestUndoHistoryRetirementAndPurgeAreAllOrNothingAtAnyStatement(t *testing.T) {
	t.Parallel()
	for name, errandOf := range errands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			counted := newChronicle(t, 1)
			e := errandOf(counted)
			atEachOf(t, counted.startCommand(e.command, anyStatement, e.args...), 2, func(t *testing.T, n int) {
				dice := dice(t)
				c := newChronicle(t, dice.IntN(6))
				c.strike(errandOf(c), nth(n, anyStatement), blow{kills: dice.IntN(2) == 0, delivers: dice.IntN(2) == 0})
			})
		})
	}
}

func TestUndoHistoryRetirementAndPurgeAreAllOrNothingAtTheirCommit(t *testing.T) {
	t.Parallel()
	for name, errandOf := range errands {
		for n := range scale(2, 24) {
			t.Run(fmt.Sprint(name, " ", n), func(t *testing.T) {
				t.Parallel()
				dice := dice(t)
				c := newChronicle(t, dice.IntN(6))
				e := errandOf(c)
				isReached := false
				commit := commitAfter(saying(e.writes))
				c.strike(e, func(s *statement) bool {
					stops := commit(s)
					isReached = isReached || stops
					return stops
				}, blow{kills: n%2 == 0, delivers: dice.IntN(2) == 0})
				if !isReached {
					t.Fatalf("%s committed no statement with %q", name, e.writes)
				}
			})
		}
	}
}

// historyBegins picks the first statement by which a transaction writes history. It has the table's lock, so all earlier ones have ended.
func historyBegins() point {
	hasBegun := map[*link]bool{}
	return func(s *statement) bool {
		if strings.HasPrefix(s.sql, "begin") {
			delete(hasBegun, s.link)
		}
		if hasBegun[s.link] || !saying("set_config('orderly.moment'")(s) {
			return false
		}
		hasBegun[s.link] = true
		return true
	}
}

func TestHistoryShowsWhatAReaderSawBetweenAnyTwoCommits(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		c := &chronicle{world: newWorld(t, mode), files: model.Source{}, seen: map[string][]string{}}
		dice := dice(t)
		c.rules.Skips = dice.IntN(2) == 0
		c.rules.Records = true
		c.follow(c.rules)
		c.sync().wantExit(exitDone)
		exporter := model.NewExporter(dice, 12, 12)
		for range scale(3, 60) {
			for range 3 {
				path := fmt.Sprint(dice.IntN(5), ".csv")
				c.write(path, exporter.Novel(c.files[path].Rows, c.rules)...)
			}
			p := c.start(historyBegins())
			for s := p.next(); s != nil; s = p.next() {
				c.look()
				s.pass()
			}
			p.finish().wantExit(exitDone)
			c.wantCurrent()
		}
		c.wantHistory()
		if len(c.seen) == 1 {
			t.Fatal("the reader never looked during a run")
		}
	})
}
