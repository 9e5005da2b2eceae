package ingest

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// settling is a shop whose source is a folder, in which a file takes an hour to settle.
type settling struct{ *shop }

func newSettling(t *testing.T, settings string) settling {
	s := settling{newShop(t, settings+"settle: 1h\n")}
	s.source = t.TempDir()
	return s
}

func (s settling) write(path, content string) {
	name := filepath.Join(s.source, path)
	s.check(os.MkdirAll(filepath.Dir(name), 0o700))
	s.check(os.WriteFile(name, []byte(content), 0o600))
}

func (s settling) age(paths ...string) {
	then := time.Now().Add(-2 * time.Hour)
	for _, path := range paths {
		s.check(os.Chtimes(filepath.Join(s.source, path), then, then))
	}
}

func (s settling) defers(result Result, names ...string) {
	s.t.Helper()
	var got []string
	for _, w := range result.Waiting {
		got = append(got, w.Name)
		mentions(s.t, w.Reason, "`settle`", "the first run after")
	}
	equal(s.t, "waiting", got, names)
}

func TestFileThatIsHalfWrittenNeverLoads(t *testing.T) {
	s := newSettling(t, keyed+"on_delete: remove\n")
	s.write("a.csv", csv(order(1, 1, 10), order(2, 1, 20)))
	s.write("b.csv", csv(order(3, 1, 3)))
	s.age("a.csv")
	s.defers(s.sync(), "b.csv")
	s.amounts("1|10.00", "2|20.00")

	s.write("a.csv", csv(order(1, 1, 11)))
	s.defers(s.sync("a.csv"), "a.csv", "b.csv")
	s.defers(s.sync(), "a.csv", "b.csv")
	s.defers(s.ends(Success, s.tryReingest(ReingestOptions{All: true})), "a.csv", "b.csv")
	equal(t, "unverifiable", s.verified().Unverifiable, []string{"a.csv", "b.csv"})
	s.refused(s.tryReingest(ReingestOptions{Rebuild: true}), "a.csv", "`settle`")
	s.carries(Success)
	s.amounts("1|10.00", "2|20.00")

	s.write("a.csv", csv(order(1, 1, 11), order(2, 1, 21)))
	s.age("a.csv")
	s.defers(s.sync("a.csv"), "b.csv")
	s.check(os.Remove(filepath.Join(s.source, "b.csv")))
	s.defers(s.sync())
	s.amounts("1|11.00", "2|21.00")
	s.entries("a.csv|loaded")

	s.write("a.csv", csv(order(1, 1, 11), order(2, 1, 21))) // the same again is nothing to wait for
	s.defers(s.sync())
}

func TestFileThatIsReplacedBetweenTheListingAndItsReadingWaits(t *testing.T) {
	s := newSettling(t, keyed)
	s.write("a.csv", csv(order(1, 1, 10)))
	s.write("b.csv", csv(order(2, 1, 20)))
	s.age("a.csv", "b.csv")
	worker := s.open()
	defer worker.Close()
	worker.batchFiles = 1
	var once sync.Once
	worker.options.Progress = func(string, int64, int64) { once.Do(func() { s.write("b.csv", csv(order(2, 1, 2))) }) }
	results, err := worker.Sync(t.Context(), SyncOptions{})
	s.check(err)
	s.defers(results[0], "b.csv")
	s.amounts("1|10.00")
}

func TestDeliveryWaitsForItsPartsAndItsListToSettle(t *testing.T) {
	s := newSettling(t, plain+"delivery: {listed_in: '**/manifest'}\n")
	s.write("d/1.csv", csv(order(1, 1, 10)))
	s.write("d/2.csv", csv(order(2, 1, 20)))
	s.write("d/manifest", "1.csv\n")
	s.defers(s.sync(), "d/manifest")
	s.age("d/1.csv", "d/2.csv")
	s.defers(s.sync(), "d/manifest")
	s.amounts()

	s.write("d/manifest", "1.csv\n2.csv\n")
	s.age("d/manifest")
	s.defers(s.sync())
	s.amounts("1|10.00", "2|20.00")
}
