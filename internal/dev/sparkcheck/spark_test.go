//go:build spark

// Package sparkcheck has real Spark write the exports that orderly loads, and read the mirror that it publishes.
// It needs Java, and a Python with pyspark, on PATH or named by ORDERLY_TEST_PYSPARK_PYTHON.
//
//	go test -tags spark -v ./internal/dev/sparkcheck
package sparkcheck

import (
	"slices"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const (
	partitionsRecipe = "Spark"
	wholeTableRecipe = "Spark, the whole table"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// TestSpark shares one session, which takes longer to start than to do a part.
func TestSpark(t *testing.T) {
	s := startSpark(t)
	t.Run("TableFollowsAWholeOverwrite", s.tableFollowsAWholeOverwrite)
	t.Run("VanishedPartitionKeepsItsRows", s.vanishedPartitionKeepsItsRows)
	t.Run("DynamicOverwriteLoadsOnceQuiet", s.dynamicOverwriteLoadsOnceQuiet)
	t.Run("MirrorHasRetiredMonthsToo", s.mirrorHasRetiredMonthsToo)
}

// daysAgo counts from today, since `retain` does.
func daysAgo(counts ...int) (days []time.Time) {
	today := time.Now().UTC().Truncate(24 * time.Hour)
	for _, count := range counts {
		days = append(days, today.AddDate(0, 0, -count))
	}
	return days
}

// load has Spark overwrite the whole export, and orderly sync.
func (s *spark) load(p *project, rows []row) {
	p.t.Helper()
	s.write(p.t, p.export(), allPartitions, rows)
	p.sync(0)
}

func (s *spark) tableFollowsAWholeOverwrite(t *testing.T) {
	p := newProject(t, wholeTableRecipe)
	days := daysAgo(5, 4, 3, 2, 1)
	first := ordersOf(0, days[:4]...)
	s.load(p, first)
	p.holds(first)

	second := ordersOf(1, days[1:]...)
	s.load(p, second)
	p.holds(second)

	s.write(t, p.export(), allPartitions, second)
	if again := p.sync(0); again.FilesLoaded == 0 || again.RowsInserted != 0 {
		t.Errorf("the same rows in new parts: %d files were loaded and %d rows written", again.FilesLoaded, again.RowsInserted)
	}
	p.holds(second)
}

func (s *spark) vanishedPartitionKeepsItsRows(t *testing.T) {
	p := newProject(t, partitionsRecipe)
	days := daysAgo(5, 4, 3, 2, 1)
	s.load(p, ordersOf(0, days[:4]...))

	second := ordersOf(1, days[1:]...)
	s.load(p, second)
	p.holds(slices.Concat(ordersOf(0, days[0]), second))
}

func (s *spark) dynamicOverwriteLoadsOnceQuiet(t *testing.T) {
	p := newProject(t, partitionsRecipe)
	days := daysAgo(4, 3, 2, 1)
	first := ordersOf(0, days[:3]...)
	s.load(p, first)

	written := ordersOf(1, days[2:]...)
	s.write(t, p.export(), writtenPartitions, written)
	if waiting := p.sync(0).Waiting; len(waiting) != len(days[2:]) {
		t.Fatalf("without a new marker, each written partition should wait: %v", waiting)
	}
	p.holds(first)

	p.replace("{marker: _SUCCESS}", "{quiet: 1s}")
	p.syncOnceQuiet()
	p.holds(slices.Concat(ordersOf(0, days[:2]...), written))

	rewritten := ordersOf(2, days[1:3]...)
	s.write(t, p.export(), writtenPartitions, rewritten)
	p.syncOnceQuiet()
	p.holds(slices.Concat(ordersOf(0, days[0]), rewritten, ordersOf(1, days[3])))
}

func (s *spark) mirrorHasRetiredMonthsToo(t *testing.T) {
	p := newProject(t, wholeTableRecipe)
	p.set("publish", p.mirror())
	p.set("retain", "90d")
	old := daysAgo(200, 199, 160, 125)
	recent := daysAgo(60, 30, 2, 1)
	s.write(t, p.export(), allPartitions, ordersOf(0, slices.Concat(old, recent)...))
	p.sync(exitHeld)
	p.sync(0, "--allow-mass-delete")
	p.holds(ordersOf(0, recent...))

	// The job goes on exporting the retired months, but its changes to those count no more.
	s.load(p, ordersOf(1, slices.Concat(old, recent)...))
	p.holds(ordersOf(1, recent...))

	mirrorHolds(t, s.read(t, p.mirror()), slices.Concat(ordersOf(0, old...), ordersOf(1, recent...)))
}

// mirrorHolds compares the types, values and sums that Spark has read with those that it wrote.
func mirrorHolds(t *testing.T, mirror reply, written []row) {
	t.Helper()
	wantColumns := append(sparkColumns(), sparkColumn{"day", "date"})
	if !slices.Equal(mirror.Columns, wantColumns) {
		t.Fatalf("the mirror has the columns\n%v, not\n%v", mirror.Columns, wantColumns)
	}
	var withDay []row
	for _, r := range written {
		orderDate := r[1]
		withDay = append(withDay, append(slices.Clone(r), orderDate))
	}
	sameRows(t, "the mirror", mirror.Rows, withDay)
	for _, name := range []string{"order_id", "amount", "tax_rate", "balance", "share", "quantity", "weight"} {
		if want := sumOf(t, written, name); number(t, mirror.Sums[name]).Cmp(want) != 0 {
			t.Errorf("Spark sums %s to %s, not %s", name, mirror.Sums[name], want.FloatString(18))
		}
	}
}
