package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

var (
	marked = model.Delivery{Marker: true}
	listed = model.Delivery{Listed: true}
)

// wantOneOf checks that the database is, at one moment and in all respects,
// as one of the tables says. It returns the last that fits.
func (w *world) wantOneOf(tables ...model.Table) model.Table {
	w.t.Helper()
	var unions []model.Union
	for _, table := range tables {
		unions = append(unions, model.Union{table})
	}
	return w.wantOneUnionOf(w.snapshot(), unions)[0]
}

// wantOneUnionOf is wantOneOf for tables of any number of sources. The contents alone
// do not tell which is meant, as they stay the same when a part passes to another delivery.
func (w *world) wantOneUnionOf(s snapshot, tables []model.Union) model.Union {
	w.t.Helper()
	fitting := tables[len(tables)-1]
	for _, table := range tables {
		if slices.Equal(s.contents, table.ETags()) && slices.Equal(s.rows, table.RowsLike(s.rows)) {
			fitting = table
		}
	}
	wantLines(w.t, "contents in the table", s.contents, fitting.ETags()...)
	w.wantRows(fitting, s)
	return fitting
}

// The source is a directory here, since the model has to know each file's time.
func TestKillsAmongDeliveriesAndSnapshotsEndAsTheModelSays(t *testing.T) {
	t.Parallel()
	kinds := []model.Rules{
		{Delivery: marked}, {Delivery: listed, Replaces: model.WholeDays}, {Replaces: model.WholeDays},
		{Delivery: marked, Replaces: model.WholeTable}, {Delivery: listed},
	}
	struck := newScore(t)
	inRounds(t, scale(5, 30), never, func(t *testing.T, n int) {
		w, dice, kind := newWorld(t, model.NoKey), dice(t), kinds[n%len(kinds)]
		table := model.Table{Rules: model.AnyRules(dice, modes[n%3].mode, kind.Delivery, kind.Replaces)}
		producer := model.NewProducer(dice, t.TempDir(), table.Rules)
		producer.Log, w.location = t.Logf, producer.Dir
		w.follow(table.Rules)
		t.Log(table.Settings())

		statements := 250
		for range scale(7, 24) {
			for range 2 + dice.IntN(3) {
				producer.Step()
			}
			must(t, producer.Err())
			due := table
			t.Logf("a sync is to leave %+v", due.Sync(producer.Source, model.Run{AllowsMassDelete: true}))
			if w.killSomewhere(dice, statements).killed {
				t.Log("it was killed")
				struck.add("kill", true, len(table.Contents) == 0)
				w.wantOneOf(table, due)
			}
			// Whether a delivery was rewritten is not to be seen in the table, so each step ends with a whole run.
			o := w.sync("--allow-mass-delete")
			if o.code != exitAttention {
				o.wantExit(exitDone)
			}
			table, statements = w.wantOneOf(due), max(o.statements, 100)
		}
		w.wantNoRunLeftRunning()
	})
}

// killSomewhere kills a sync of about so many statements, at one of them or at the commit of its files.
func (w *world) killSomewhere(dice *rand.Rand, statements int) outcome {
	return w.killAround(dice, statements, saying("insert into orderly.manifest"))
}

// killAround is killSomewhere with the commit that follows some other statement.
func (w *world) killAround(dice *rand.Rand, statements int, crucial point) outcome {
	atCommit := dice.IntN(2) == 0
	stopAt := nth(1+dice.IntN(statements), anyStatement)
	if atCommit {
		stopAt = commitAfter(crucial)
	}
	p := w.start(stopAt, persist, "--allow-mass-delete")
	if s := p.next(); s != nil && atCommit {
		if dice.IntN(2) == 0 {
			s.deliver()
		}
		p.kill()
		s.cut()
	} else if s != nil {
		s.pass()
		time.Sleep(time.Duration(dice.IntN(2000)) * time.Microsecond)
		p.kill()
	}
	return p.finish()
}

// job exports orders 1 to 4 into a bucket again and again. Each export has its
// number as the version of every row, and is cut into parts in another way.
type job struct {
	*world
	exports int
	parts   map[string][]model.Content // of the latest export into each folder
	tables  []model.Table              // after each export
}

func newJob(t *testing.T, rules model.Rules) *job {
	j := &job{world: newWorld(t, rules.Mode), parts: map[string][]model.Content{}, tables: []model.Table{{Rules: rules}}}
	j.follow(rules)
	return j
}

// export writes a folder as Spark or a warehouse does, and calls meanwhile after
// each write but the last. Snapshots get a new folder every other time.
func (j *job) export(meanwhile func()) {
	j.exports++
	folder, seal := "out", model.Marker
	if j.rules.Replaces != "" {
		folder = fmt.Sprintf("%03d", j.exports/2)
	}
	if j.rules.Delivery.Listed {
		seal = model.List
	}
	j.delete(folder + "/" + seal)
	for _, old := range j.parts[folder] {
		j.delete(old.Path)
	}
	j.parts[folder] = nil

	var rows []model.Row
	for id := range int64(4) {
		rows = append(rows, order(1+(id+int64(j.exports))%4, fmt.Sprintf("2024-0%d-10", 1+id%2), j.exports, 10))
	}
	var list []string
	for part := range slices.Chunk(rows, 2+j.exports%2) {
		list = append(list, fmt.Sprintf("part-%d-%d.csv", len(list), j.exports))
		path := folder + "/" + list[len(list)-1]
		j.put(path, part...)
		j.parts[folder] = append(j.parts[folder], model.Content{Path: path, File: model.Data(part), Unit: folder})
		meanwhile()
	}
	j.upload(folder+"/"+seal, []byte(strings.Join(list, "\n")))

	table := model.Table{Rules: j.rules}
	for _, parts := range j.parts {
		table.Contents = append(table.Contents, parts...)
	}
	j.tables = append(j.tables, table)
}

func (j *job) latest() model.Table { return j.tables[len(j.tables)-1] }

func inEachKindOfDelivery(t *testing.T, test func(*testing.T, *job)) {
	t.Parallel()
	for name, rules := range map[string]model.Rules{
		"marker, no key":      {Delivery: marked},
		"list, days, many":    {Delivery: listed, Replaces: model.WholeDays, Mode: model.Many, Strict: true},
		"marker, table, skip": {Delivery: marked, Replaces: model.WholeTable, Mode: model.One, Strict: true, Skips: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newJob(t, rules))
		})
	}
}

// A sync runs after each part is written. It is stopped before each of its
// commits, and goes on only after every reader has read.
func TestReadersNeverSeeHalfADelivery(t *testing.T) {
	inEachKindOfDelivery(t, func(t *testing.T, j *job) {
		j.export(func() {})
		j.sync().wantExit(exitDone)
		readers := kindsOfReader()[:1]
		if *long {
			readers = kindsOfReader()
		}
		for _, r := range readers {
			r.query = `select count(*), sum(id) from orders having count(distinct version) = 1`
		}
		keepReading(j.world, readers)
		sync := func(waiting int) {
			p := j.start(anyCommit, persist)
			for commit := p.next(); commit != nil; commit = p.next() {
				awaitReads(p, readers)
				commit.pass()
			}
			if o := p.finish().wantExit(exitDone); len(o.Waiting) != waiting && !j.rules.Delivery.Listed {
				t.Fatalf("waiting: %v, want %d", o.Waiting, waiting)
			}
			j.wantOneOf(j.latest())
		}
		for range scale(2, 12) {
			j.export(func() { sync(1) })
			sync(0)
		}
	})
}

func TestDeliveryOfMorePartsThanABatchHoldsIsOneTransaction(t *testing.T) {
	t.Parallel()
	const fullBatch = 2000
	w := newWorld(t, model.One)
	folder := model.Folder{Dir: t.TempDir(), Source: model.Source{}, Written: model.Archive{}}
	before := model.Table{Rules: model.Rules{Mode: model.One, Delivery: marked}}
	after := before
	w.location = folder.Dir
	w.follow(before.Rules)
	for i := range fullBatch + 1 {
		path, file := fmt.Sprintf("out/%04d.csv", i), model.Data([]model.Row{order(int64(i), "2024-01-10", 1, 10)})
		folder.Put(path, file)
		after.Contents = append(after.Contents, model.Content{Path: path, File: file, Unit: "out"})
	}
	folder.Put("out/"+model.Marker, model.File{})
	must(t, folder.Err())

	p := w.start(first(batchCommit))
	commit := p.stopped()
	w.wantOneOf(before)
	commit.deliver()
	p.kill()
	commit.cut()
	p.finish()
	w.wantOneOf(after)
}

// Workers start at any point of an export, and half of them are held once they
// have read their files. No sync follows the race to mend it.
func TestThreeWorkersKeepUpWithADeliveryThatIsBeingRewritten(t *testing.T) {
	inEachKindOfDelivery(t, func(t *testing.T, j *job) {
		type worker struct {
			*process
			held *statement
		}
		var running []worker
		dice, shown := dice(t), 0
		retire := func(kill bool) {
			i := dice.IntN(len(running))
			w := running[i]
			if running = slices.Delete(running, i, i+1); w.held != nil {
				w.held.pass()
			}
			if kill {
				w.kill()
			}
			if o := w.finish(); !o.killed {
				o.wantExit(exitDone)
			}
			if now := j.shownExport(); now < shown {
				t.Fatalf("the table went from export %d back to %d", shown, now)
			} else {
				shown = now
			}
		}
		enter := func() {
			if len(running) == 3 {
				retire(dice.IntN(4) == 0)
			}
			if dice.IntN(2) == 0 {
				running = append(running, worker{process: j.start(nil, persist)})
				return
			}
			p := j.start(first(func(s *statement) bool { return s.inBatch }), persist)
			running = append(running, worker{process: p, held: p.next()})
		}
		for range scale(4, 20) {
			j.export(func() {
				if dice.IntN(3) == 0 {
					enter()
				}
			})
			enter()
		}
		for len(running) > 0 {
			retire(false)
		}
		if shown != j.exports {
			t.Fatalf("the table shows export %d of %d", shown, j.exports)
		}
	})
}

// shownExport checks that each folder is stored as one of its exports left it,
// and returns the number of the latest of those.
func (j *job) shownExport() (shown int) {
	j.t.Helper()
	s := j.snapshot()
	stored := model.Table{Rules: j.rules}
	folders := map[string]bool{}
	for export, table := range slices.Backward(j.tables) {
		last := model.Table{Contents: slices.DeleteFunc(slices.Clone(table.Contents), func(c model.Content) bool { return c.Rows[0].Version != export })}
		if export > 0 && !folders[last.Contents[0].Unit] && slices.Contains(s.contents, model.Union{last}.ETags()[0]) {
			folders[last.Contents[0].Unit] = true
			stored.Contents, shown = append(stored.Contents, last.Contents...), max(shown, export)
		}
	}
	wantLines(j.t, "contents in the table", s.contents, model.Union{stored}.ETags()...)
	j.wantRows(model.Union{stored}, s)
	return shown
}
