package faults

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// market is a table whose sources are directories, each with a producer and settings of its own.
type market struct {
	*world
	dice       *rand.Rand
	producers  []*model.Producer
	table      model.Union // as the last whole run left it
	statements int         // about how many a run sends
}

func newMarket(t *testing.T, dice *rand.Rand, table model.Union) *market {
	m := &market{world: newWorld(t, model.NoKey), dice: dice, statements: 250}
	m.location = t.TempDir()
	m.producers = []*model.Producer{model.NewProducer(dice, m.location, table[0].Rules)}
	m.producers[0].Log = t.Logf
	m.become(table)
	return m
}

// become changes the settings to those of a table that may have more sources.
func (m *market) become(table model.Union) {
	m.table, m.rules = table, table.Rules()
	var locations []string
	for i, source := range table {
		if i == len(m.producers) {
			m.producers = append(m.producers, m.producers[0].Beside(m.t.TempDir(), source.Rules))
			m.producers[i].Log = func(format string, args ...any) { m.t.Logf("in "+source.Mount+": "+format, args...) }
		}
		locations = append(locations, m.producers[i].Dir)
	}
	m.t.Log(table.Settings(locations))
	m.configure(table.Settings(locations))
}

// produce changes some files, and returns the table as a sync should leave it.
func (m *market) produce() model.Union {
	var files []model.Source
	for _, producer := range m.producers {
		for range 1 + m.dice.IntN(2) {
			producer.Step()
		}
		must(m.t, producer.Err())
		files = append(files, producer.Source)
	}
	due := slices.Clone(m.table)
	m.t.Logf("a sync is to leave %+v", due.Sweep(files, model.Run{AllowsMassDelete: true}))
	return due
}

// wantEachSourceOldOrNew checks that the rows are those of the contents, and that no source is partly loaded.
func (m *market) wantEachSourceOldOrNew(s snapshot, due model.Union) {
	m.t.Helper()
	mixes := []model.Union{m.table}
	for i, source := range due {
		for _, mix := range mixes {
			withNew := slices.Clone(mix)
			withNew[i] = source
			mixes = append(mixes, withNew)
		}
	}
	m.wantOneUnionOf(s, mixes)
}

// wantDue checks the table after a whole run.
func (m *market) wantDue(o outcome, due model.Union) {
	m.t.Helper()
	if o.code != exitAttention {
		o.wantExit(exitDone)
	}
	m.table, m.statements = due, max(o.statements, 100)
	m.wantEachSourceOldOrNew(m.snapshot(), due)
	m.wantQuery(model.ColumnsQuery, due.Columns()...)
	if m.rules.HasPrimaryKey() {
		m.query(m.rules.ForeignKey())
	}
}

func (m *market) catchUp(due model.Union) {
	m.t.Helper()
	m.wantDue(m.sync("--allow-mass-delete"), due)
}

func TestKillsAmongSeveralSourcesEndAsTheModelSays(t *testing.T) {
	t.Parallel()
	struck := newScore(t)
	inRounds(t, scale(3, 30), never, func(t *testing.T, n int) {
		dice := dice(t)
		m := newMarket(t, dice, model.AnySources(dice, model.Rules{Mode: modes[n%3].mode, Undated: n%4 == 1, Adds: n%5 < 3}, 3))
		for step := range scale(5, 16) {
			due := m.produce()
			if m.killSomewhere(dice, m.statements).killed {
				struck.add("kill", true, step == 0)
				m.wantEachSourceOldOrNew(m.snapshot(), due)
			}
			m.catchUp(due)
		}
		m.wantNoRunLeftRunning()
	})
}

// The one source gets a name, another and none again, with files changing and expiring in between.
func TestKillsWhileASourceIsRenamedLoseNoRow(t *testing.T) {
	t.Parallel()
	struck := newScore(t)
	inRounds(t, scale(2, 18), never, func(t *testing.T, n int) {
		dice := dice(t)
		table := model.AnySources(dice, model.Rules{Mode: modes[(n+1)%3].mode, Undated: n%4 == 1}, 1)
		table[0].Mount = ""
		m := newMarket(t, dice, table)
		for _, mount := range slices.Repeat([]string{"a/", "b/", ""}, scale(1, 3)) {
			m.catchUp(m.produce())
			before, after := m.table, slices.Clone(m.table)
			after[0].Mount = mount
			m.become(after)
			if m.killAround(dice, 80, saying("update orderly.holdings h set (path")).killed {
				struck.add("kill", true, false)
				m.wantOneOf(before[0], after[0])
			}
			m.catchUp(after)
		}
		m.wantNoRunLeftRunning()
	})
}

// One worker is held at some statement until another has made a whole run, or has to wait for it. No sync follows to mend anything.
func TestTwoWorkersAddTheSameColumnsAsOne(t *testing.T) {
	t.Parallel()
	inRounds(t, scale(3, 30), never, func(t *testing.T, n int) {
		dice := dice(t)
		m := newMarket(t, dice, model.AnySources(dice, model.Rules{Mode: modes[n%3].mode, Undated: n%2 == 1, Adds: true}, 2))
		for range scale(3, 5) {
			due := m.produce()
			slow := m.start(nth(1+dice.IntN(m.statements), anyStatement), persist, "--allow-mass-delete")
			held := slow.next()
			quick := m.start(nil, persist, "--allow-mass-delete")
			if held != nil {
				quick.await("it had to wait", func() bool { return quick.hasEnded() || m.someoneWaits() })
				held.pass()
			}
			first, second := slow.finish(), quick.finish()
			m.wantDue(first, due)
			m.wantDue(second, due)
		}
	})
}
