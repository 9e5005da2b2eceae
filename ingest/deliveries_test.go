package ingest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/hold"
)

const marked = "delivery: {marker: _SUCCESS}\n"

// order is a row of a test file.
func order(id, day, amount int) string { return fmt.Sprintf("%d,2026-03-%02d,1,%d", id, day, amount) }

// orderRange is so many orders on one day, from an id up.
func orderRange(first, count int) (rows []string) {
	for id := first; id < first+count; id++ {
		rows = append(rows, order(id, 1, 1))
	}
	return rows
}

// waits syncs, and expects one delivery to wait with these words.
func (s *shop) waits(name string, words ...string) {
	s.t.Helper()
	result := s.sync()
	if len(result.Waiting) != 1 || result.Waiting[0].Name != name || result.FilesLoaded > 0 {
		s.t.Fatalf("loaded %d files, and waiting are %v; want none and %s", result.FilesLoaded, result.Waiting, name)
	}
	mentions(s.t, result.Waiting[0].Reason, words...)
}

// beforeAnswering holds back the answer to the first request for such a path, until do returns.
func (s *shop) beforeAnswering(suffix string, do func()) {
	var done atomic.Bool
	s.bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		if next.ServeHTTP(answer, r); strings.HasSuffix(r.URL.Path, suffix) && !done.Swap(true) {
			do()
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
}

func (s *shop) counts(rows int) {
	s.t.Helper()
	s.want(`select count(*) from orders`, fmt.Sprint(rows))
}

func TestDeliveryLoadsWholeAndIsRewrittenUnderNewNames(t *testing.T) {
	keyModes.times(rowSettings).run(t, marked, func(t *testing.T, s *shop) {
		s.put("d/part-1-m.csv", csv(order(1, 1, 10), order(2, 1, 20)))
		s.waits("d", "no _SUCCESS")
		s.holds()
		equal(t, "unverifiable", s.verified().Unverifiable, []string{"d/part-1-m.csv"})
		s.put("d/part-2-m.csv", csv(order(3, 2, 30)))
		s.put("d/part-3-m.csv", "")
		s.put("d/_SUCCESS", "")
		equal(t, "waiting", s.sync().Waiting, nil)
		first := []string{"1|2026-03-01|10.00|d/part-1-m.csv", "2|2026-03-01|20.00|d/part-1-m.csv", "3|2026-03-02|30.00|d/part-2-m.csv"}
		s.holds(first...)

		for _, path := range []string{"d/part-1-m.csv", "d/part-2-m.csv", "d/part-3-m.csv"} {
			s.delete(path)
		}
		s.put("d/part-1-a.csv", csv(order(3, 2, 30), order(1, 1, 11)))
		s.waits("d", "part-1-a.csv is newer than d/_SUCCESS")
		s.holds(first...)
		s.put("d/_SUCCESS", "")
		equal(t, "days that differ", s.verify(VerifyOptions{}).Days, []string{"2026-03-01", "2026-03-02"})
		result := s.sync()
		if equal(t, "files removed", result.FilesRemoved, 3); s.has("skip") {
			s.wrote(result, 1, 2, 1)
		}
		s.amounts("1|11.00", "3|30.00")
		s.entries("d/part-1-a.csv|loaded")
		s.verified()
	})
}

func TestDeliveryGrowsAndExpiresPartByPart(t *testing.T) {
	keyModes.run(t, marked, func(t *testing.T, s *shop) {
		s.put("d/a.csv", csv(order(1, 1, 10)))
		s.put("d/b.csv", csv(order(2, 1, 20)))
		s.put("_SUCCESS", "")
		s.sync()
		s.delete("d/a.csv")
		s.put("d/c.csv", csv(order(3, 1, 30)))
		s.put("_SUCCESS", "")
		s.bucket.Downloads()
		s.sync()
		equal(t, "downloads", s.bucket.Downloads(), []string{"in/d/c.csv"})
		s.delete("_SUCCESS")
		equal(t, "files read again", s.ends(Success, s.tryReingest(ReingestOptions{All: true})).FilesLoaded, 2)
		s.delete("d/b.csv")
		equal(t, "waiting", s.sync().Waiting, nil)
		s.amounts("1|10.00", "2|20.00", "3|30.00")
		s.entries("d/a.csv|missing", "d/b.csv|missing", "d/c.csv|loaded")
		s.verified()

		s.purge("d/*")
		s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
		s.amounts("3|30.00")
	})
}

func TestUploadingTheSameContentAgainIsARewrite(t *testing.T) {
	s := newShop(t, plain+marked)
	for _, paths := range [][]string{{"a.csv", "b.csv", "c.csv"}, {"a.csv", "b.csv"}, {"a.csv", "b.csv"}} {
		for i, path := range paths {
			s.put(path, csv(order(i, 1, 1)))
		}
		s.put("_SUCCESS", "")
		s.sync()
		s.counts(len(paths))
		s.delete("c.csv")
	}
	s.delete("a.csv") // the last upload is on record, so this is expiry
	s.sync()
	s.entries("a.csv|missing", "b.csv|loaded")
}

func TestOrderAndIdenticalRowsSpanParts(t *testing.T) {
	rowSettings.run(t, many+marked, func(t *testing.T, s *shop) {
		s.put("a/1.csv", csv(order(1, 1, 5), order(2, 1, 7)))
		s.put("a/2.csv", csv(order(1, 1, 5), order(1, 2, 6)))
		s.put("a-b/1.csv", csv("2,2026-03-01,2,8")) // a lesser path, but a greater name
		s.put("_SUCCESS", "")
		equal(t, "warnings", s.sync().Warnings, nil)
		s.amounts("1|5.00", "1|5.00", "1|6.00", "2|8.00")

		s.put("a/3.csv", csv(order(1, 1, 5), "2,2026-03-01,3,9"))
		s.put("_SUCCESS", "")
		s.sync()
		s.amounts("1|5.00", "1|5.00", "1|5.00", "1|6.00", "2|7.00", "2|9.00")
		s.verified()
		s.delete("a/3.csv")
		s.purge("a/3.csv")
		s.amounts("1|5.00", "1|5.00", "1|6.00", "2|8.00")
		s.verified()
	})
}

func TestOneRejectedPartRejectsItsDelivery(t *testing.T) {
	s := newShop(t, keyed+marked)
	s.put("d/old.csv", csv(order(1, 1, 10)))
	s.put("_SUCCESS", "")
	s.sync()
	s.delete("d/old.csv")
	s.put("d/a.csv", csv(order(2, 1, 20)))
	s.put("d/b.csv", csv("3,2026-03-01,1,much"))
	s.put("e/a.csv", csv(order(4, 1, 40)))
	s.put("_SUCCESS", "")
	s.syncRejects("d/b.csv: line 2")
	s.bucket.Downloads()
	s.syncRejects("d/b.csv")
	equal(t, "downloads", s.bucket.Downloads(), nil)
	s.amounts("1|10.00", "4|40.00")
	s.verified()

	s.query(`update orderly.dead_letters set fix = '{"amount": "30"}'`)
	s.sync()
	s.amounts("2|20.00", "3|30.00", "4|40.00")
}

func TestCorrectedPartIsNoLongerBlamed(t *testing.T) {
	s := newShop(t, keyed+marked)
	s.put("d/a.csv", csv("1,2026-03-01,1,much"))
	s.put("d/_SUCCESS", "")
	s.syncRejects("d/a.csv: line 2")
	s.put("d/a.csv", csv(order(1, 1, 10)))
	s.put("d/b.csv", csv("2,2026-03-01,1,more"))
	s.put("d/_SUCCESS", "")
	for range 2 {
		s.bucket.Downloads()
		rejections := s.ends(Attention, s.trySync(SyncOptions{})).Rejections
		mentions(t, fmt.Sprint(rejections), "d/a.csv: it waits for another part", "d/b.csv: line 2")
	}
	equal(t, "downloads", s.bucket.Downloads(), nil)
	s.want(`select path from orderly.dead_letters`, "d/b.csv")

	s.delete("d/b.csv")
	s.sync()
	s.amounts("1|10.00")
}

func TestMaxBadRowsIsForTheWholeDelivery(t *testing.T) {
	cases{"count": "max_bad_rows: 1\n", "share": "max_bad_rows: 25%\n"}.run(t, many+marked, func(t *testing.T, s *shop) {
		s.put("a.csv", csv("1,2026-03-01,1,much"))
		s.put("b.csv", csv(order(1, 1, 10), order(2, 1, 20), order(3, 1, 30)))
		s.put("_SUCCESS", "")
		s.sync()
		s.amounts("2|20.00", "3|30.00")
		s.put("c.csv", csv("4,2026-03-01,1,much"))
		s.put("_SUCCESS", "")
		mentions(t, s.ends(Attention, s.trySync(SyncOptions{})).Rejections[0].Error, "2 bad rows in its delivery")

		s.put("a.csv", csv(order(1, 1, 5)))
		s.put("_SUCCESS", "")
		s.sync()
		s.amounts("1|5.00", "1|10.00", "2|20.00", "3|30.00")
		s.verified()
	})
}

func TestDeliveryThatPostgreSQLRefusesOrThatCannotBeReadStaysWhole(t *testing.T) {
	s := newShop(t, plain+marked)
	s.sync()
	s.query(`alter table orders add check (amount < 100)`)
	s.put("d/a.csv", csv(order(1, 1, 10)))
	s.put("d/b.csv", csv(order(2, 1, 200)))
	s.put("e/a.csv", csv(order(3, 1, 30)))
	s.put("_SUCCESS", "")
	s.syncRejects("refused the rows of delivery d")
	s.amounts("3|30.00")

	s.put("d/b.csv", csv(order(2, 1, 20)))
	s.put("_SUCCESS", "")
	for _, status := range []int{http.StatusForbidden, http.StatusServiceUnavailable} {
		s.bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/b.csv") {
				w.WriteHeader(status)
				return
			}
			next.ServeHTTP(w, r)
		})
		if message := s.ends(Failed, s.trySync(SyncOptions{})).Error; !strings.Contains(message, "d/b.csv") || strings.Contains(message, "more failures") {
			t.Errorf("the error is %q", message)
		}
		s.amounts("3|30.00")
	}
	s.bucket.Intercept(nil)
	s.sync()
	s.amounts("1|10.00", "2|20.00", "3|30.00")
}

func TestWorkerThatReadAnEarlierExportLoadsNoneOfIt(t *testing.T) {
	s := newShop(t, plain+marked)
	s.sync()
	s.put("d/old.csv", csv(order(1, 1, 10)))
	s.put("d/_SUCCESS", "")
	s.beforeAnswering("old.csv", func() {
		s.delete("d/old.csv")
		s.put("d/new.csv", csv(order(2, 1, 20)))
		s.put("d/_SUCCESS", "")
		s.trySync(SyncOptions{Paths: []string{"d/new.csv"}})
	})
	s.sync()
	s.amounts("2|20.00")
}

func TestMarkerIsTrustedOnlyIfItCameBeforeTheListing(t *testing.T) {
	s := newShop(t, plain+marked)
	s.put("1.csv", csv(order(1, 1, 10)))
	s.put("_SUCCESS", "")
	s.beforeAnswering("", func() { // as if the listing had passed this name already
		s.put("0.csv", csv(order(2, 1, 20)))
		s.put("_SUCCESS", "")
	})
	s.waits(".", "0.csv is newer")
	s.sync()
	s.counts(2)
}

func TestPathStandsForItsDeliveryAndAMarkerAboveForASweep(t *testing.T) {
	s := newShop(t, plain+marked)
	for i, path := range []string{"x/a/1.csv", "x/a/2.csv", "x/a/sub/1.csv", "x/b/1.csv", "y/1.csv", "z/1.csv"} {
		s.put(path, csv(order(i, 1, 1)))
	}
	equal(t, "deliveries waiting", len(s.sync("x/a/1.csv").Waiting), 1)
	for _, marker := range []string{"x/_SUCCESS", "y/_SUCCESS", "z/_SUCCESS"} {
		s.put(marker, "")
	}
	result := s.sync("x/a/1.csv", "x/a/typo.csv")
	warns(t, result, "x/a/typo.csv", "no such file")
	equal(t, "files listed and loaded", []int64{result.FilesListed, result.FilesLoaded}, []int64{2, 2})
	event := fmt.Appendf(nil, `{"Records":[{"s3":{"bucket":{"name":%q},"object":{"key":"in/y/_SUCCESS"}}}]}`, s.bucket.Name)
	equal(t, "warnings", s.try(func(w *Worker) ([]Result, error) { return w.HandleEvent(t.Context(), event) }).Warnings, nil)
	s.entries("x/a/1.csv|loaded", "x/a/2.csv|loaded", "y/1.csv|loaded")
	s.sync("x/_SUCCESS")
	s.counts(6)
}

func TestQuietTimeAndGroup(t *testing.T) {
	s := newShop(t, plain+"delivery: {quiet: 1h, group: '^(run-\\d)_'}\n")
	s.source = t.TempDir()
	write := func(path string, age time.Duration, rows ...string) {
		file := filepath.Join(s.source, path)
		s.check(os.WriteFile(file, []byte(csv(rows...)), 0o600))
		s.check(os.Chtimes(file, time.Time{}, time.Now().Add(-age)))
	}
	write("run-1_0.csv", 3*time.Hour, order(1, 1, 10))
	write("run-1_1.csv", time.Minute, order(2, 1, 20))
	s.waits("run-1", "run-1_1.csv", "quiet")
	write("run-1_1.csv", 2*time.Hour, order(2, 1, 20))
	s.sync("run-1_0.csv")
	s.counts(2)
	write("stray.csv", 2*time.Hour, order(3, 1, 30))
	s.syncRejects("stray.csv", "does not match `group`")

	s.check(os.Rename(filepath.Join(s.source, "stray.csv"), filepath.Join(s.source, "run-1_2.csv")))
	s.settings = plain + "delivery: {marker: DONE.json, quiet: 1h}\n"
	s.waits(".", "no DONE.json")
	write("DONE.json", 9*time.Hour)
	s.sync()
	s.counts(3)
}

func TestAddingDeliveryNamesTheMissingFilesThatJoin(t *testing.T) {
	keyModes.times(rowSettings).run(t, unjudged, func(t *testing.T, s *shop) {
		s.load("d/old.csv", order(1, 1, 10), order(2, 1, 20))
		s.load("d-2.csv", order(2, 1, 21))
		s.delete("d/old.csv")
		s.load("d/new.csv", order(1, 1, 11))
		s.settings += marked
		warns(t, s.sync(), "d/old.csv", "purge")
		s.want(`select path, delivery from orderly.files where former = 0 order by 1`, "d-2.csv|.", "d/new.csv|d", "d/old.csv|d")
		switch s.verified(); {
		case s.has("many"):
			s.amounts("1|10.00", "1|11.00", "2|20.00")
		case s.has("key:"):
			s.amounts("1|10.00", "2|20.00")
		}
		s.settings = strings.TrimSuffix(s.settings, marked)
		s.sync()
		s.verified()
		s.purge("d/old.csv")
		s.amounts("1|11.00", "2|21.00")
	})
}

func TestRewriteThatLosesMostRowsIsHeld(t *testing.T) {
	s := newShop(t, plain+marked)
	s.put("d/a.csv", csv(orderRange(1, 30)...))
	s.put("e/a.csv", csv(orderRange(100, 99)...))
	s.put("_SUCCESS", "")
	s.sync()
	s.delete("d/a.csv")
	s.put("d/b.csv", csv(orderRange(1, 14)...))
	s.put("f/a.csv", csv(order(0, 2, 1)))
	s.put("_SUCCESS", "")
	s.syncHolds(hold.Shrinks, "d: ", "16 of the 30 orders out of the delivery")
	s.counts(130)
	equal(t, "unverifiable", s.verified().Unverifiable, []string{"d/a.csv", "d/b.csv"})
	s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true}))
	s.counts(114)
}

const listed = "delivery: {listed_in: '**/*manifest*'}\n"

// list writes one as Redshift does.
func (s *shop) list(path string, parts ...string) {
	var entries []string
	for _, part := range parts {
		entries = append(entries, fmt.Sprintf(`{"url": %q}`, s.bucket.URL("in/"+part)))
	}
	s.put(path, `{"entries": [`+strings.Join(entries, ",")+`]}`)
}

func TestListSaysWhatADeliveryIs(t *testing.T) {
	keyModes.run(t, listed, func(t *testing.T, s *shop) {
		s.put("1/part_00", csv(order(1, 1, 10)))
		s.put("1/other.csv", csv(order(9, 1, 90)))
		s.list("1/manifest", "1/part_00", "1/part_01")
		s.waits("1/manifest", "1 of the 2 files", "1/part_01")
		s.put("1/part_01", csv(order(2, 1, 20)))
		s.waits("1/manifest", "1/part_01 is newer")
		s.put("1/manifest", fmt.Sprintf(`{"entries": [{"url": %q, "meta": {"content_length": 1}}]}`, s.bucket.URL("in/1/part_01")))
		s.waits("1/manifest", "the list states 1")
		s.put("1/manifest", "part_00\r\npart_01\r\n")
		equal(t, "files skipped", s.sync().FilesSkipped, 1)
		s.amounts("1|10.00", "2|20.00")
		s.bucket.Downloads()
		s.sync()
		equal(t, "downloads", s.bucket.Downloads(), nil)

		s.list("2/manifest", "1/part_01")
		s.sync("2/manifest")
		s.want(`select path, delivery from orderly.files where former = 0 order by 1`, "1/part_00|1/manifest", "1/part_01|2/manifest")
		s.list("1/manifest", "1/other.csv", "1/part_01")
		s.sync("1/other.csv")
		s.amounts("2|20.00", "9|90.00")
		s.verified()

		for _, path := range []string{"2/manifest", "1/other.csv", "1/manifest", "1/part_01"} {
			s.delete(path)
			equal(t, "waiting", s.sync().Waiting, nil)
			s.amounts("2|20.00", "9|90.00")
			s.verified()
		}
		s.want(`select count(*) from orderly.lists`, "0")
	})
}

func TestFaultyListRejectsItsDeliveryAndFetchesNothing(t *testing.T) {
	s := newShop(t, plain+listed)
	s.put("a", csv(order(1, 1, 10)))
	s.list("manifest", "a")
	s.sync()
	s.put("b", csv(order(2, 1, 20)))
	for content, cause := range map[string]string{
		"b\n" + s.bucket.URL("private/c"): "outside `source`",
		"b\n../c":                         "outside `source`",
		`{"entries": [{"url": "b"}`:       "JSON",
		"b\nmanifest":                     "narrower",
		strings.Repeat("b\n", 9<<20):      "16 MiB",
	} {
		s.put("manifest", content)
		s.bucket.Downloads()
		s.syncRejects("manifest: ", cause)
		s.syncRejects(cause)
		if downloads := s.bucket.Downloads(); len(downloads) > 1 || slices.Contains(downloads, "in/b") {
			t.Errorf("%s: downloaded %q", cause, downloads)
		}
		s.amounts("1|10.00")
	}
	s.verified()
	s.list("manifest", "b")
	s.sync()
	s.amounts("2|20.00")
	s.entries("b|loaded")
}

func TestPartWhosePathCannotBeRecordedHoldsItsDeliveryBack(t *testing.T) {
	s := newShop(t, plain+marked)
	s.source = t.TempDir()
	for _, name := range []string{"a.csv", "b\xff.csv", "_SUCCESS"} {
		s.check(os.WriteFile(filepath.Join(s.source, name), []byte(csv(order(1, 1, 10))), 0o600))
	}
	s.waits(".", "rename that part")
}
