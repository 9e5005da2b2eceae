package ingest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// lakeShop is a shop whose source is a bucket or a directory, and which hears of files by sweeps or by their paths.
// Content decides a file's format, so its .parquet files are CSV.
type lakeShop struct {
	*shop
	inDirectory bool
	byPath      bool
}

// onEveryRoad runs a test for each kind of source and each way to hear of files.
func onEveryRoad(t *testing.T, settings string, test func(*testing.T, lakeShop)) {
	for _, store := range []string{"bucket", "directory"} {
		for _, road := range []string{"sweep", "paths"} {
			t.Run(store+"/"+road, func(t *testing.T) {
				s := lakeShop{shop: newShop(t, settings), inDirectory: store == "directory", byPath: road == "paths"}
				if s.inDirectory {
					s.source = t.TempDir()
				}
				test(t, s)
			})
		}
	}
}

func (s lakeShop) put(path, content string) {
	if !s.inDirectory {
		s.shop.put(path, content)
		return
	}
	s.check(os.MkdirAll(filepath.Dir(filepath.Join(s.source, path)), 0o700))
	s.check(os.WriteFile(filepath.Join(s.source, path), []byte(content), 0o600))
}

// delete takes the folder too, if that is then empty.
func (s lakeShop) delete(path string) {
	if !s.inDirectory {
		s.shop.delete(path)
		return
	}
	s.check(os.Remove(filepath.Join(s.source, path)))
	_ = os.Remove(filepath.Dir(filepath.Join(s.source, path)))
}

// hears syncs after those paths have changed.
func (s lakeShop) hears(status Status, paths ...string) Result {
	s.t.Helper()
	if !s.byPath {
		paths = nil
	}
	return s.ends(status, s.trySync(SyncOptions{Paths: paths}))
}

// manifests writes a list as Delta does.
func (s lakeShop) manifests(list string, parts ...string) {
	var lines strings.Builder
	for _, part := range parts {
		if s.inDirectory {
			fmt.Fprintf(&lines, "file:%s/%s\n", filepath.ToSlash(s.source), part)
		} else {
			fmt.Fprintf(&lines, "s3a://%s/in/%s\n", s.bucket.Name, part)
		}
	}
	s.put(list, lines.String())
}

const (
	deltaCommit  = "_delta_log/00000000000000000000.json"
	bySuccess    = "delivery: {marker: _SUCCESS}\n"
	bySymlinks   = "delivery: {listed_in: \"**/_symlink_format_manifest/**/manifest\"}\n"
	failedPart   = "t/part-00000-tid-71-5f0c-1-1-c000.csv"
	retriedPart  = "t/part-00000-tid-72-9a1e-2-1-c000.csv"
	unmarkedPart = "t/part-00000-tid-7-77b2-3-1-c000.csv"
)

func TestFilesOfALakeTableAreRejectedForAsLongAsItsLogIsThere(t *testing.T) {
	for _, c := range []struct{ format, root, log, delivery string }{
		{"Delta", "", deltaCommit, ""},
		{"Delta", "db/t/", deltaCommit, bySuccess},
		{"Iceberg", "db/t/", "metadata/00001-5f0c.metadata.json", ""},
		{"Hudi", "", ".hoodie/hoodie.properties", bySuccess},
	} {
		t.Run(c.format+"/"+c.root, func(t *testing.T) {
			onEveryRoad(t, plain+c.delivery, func(t *testing.T, s lakeShop) {
				early, late, log := c.root+"d=1/a.parquet", c.root+"d=2/b.parquet", c.root+c.log
				s.put(early, csv(order(1, 1, 10)))
				s.put(c.root+"d=1/_SUCCESS", "")
				s.hears(Success, early)

				s.put(log, "{}")
				mentions(t, s.hears(Attention, log).Rejections[0].Error, early, c.format+" table", "listed_in")
				s.put(late, csv(order(2, 2, 20)))
				s.hears(Attention, late)
				s.entries(early+"|rejected", late+"|rejected")
				s.holds("1|2026-03-01|10.00|" + early)
				equal(t, "files rejected anew", s.hears(Attention, early, late).FilesRejected, 0)
				equal(t, "downloaded", slices.Contains(s.bucket.Downloads(), "in/"+late), false)

				s.put(c.root+"d=2/_SUCCESS", "")
				s.delete(log)
				s.hears(Success, log)
				s.holds("1|2026-03-01|10.00|"+early, "2|2026-03-02|20.00|"+late)
				s.entries(early+"|loaded", late+"|loaded")
			})
		})
	}
}

func TestFilesBesideALakeTableLoad(t *testing.T) {
	onEveryRoad(t, plain, func(_ *testing.T, s lakeShop) {
		s.put("t/"+deltaCommit, "{}")
		s.put("t2/a.parquet", csv(order(1, 1, 10)))
		s.put("t2/metadata/b.parquet", csv(order(2, 1, 20)))
		s.hears(Success, "t/"+deltaCommit, "t2/a.parquet", "t2/metadata/b.parquet")
		s.holds("1|2026-03-01|10.00|t2/a.parquet", "2|2026-03-01|20.00|t2/metadata/b.parquet")
	})
}

func TestDeltaTableLoadsByItsSymlinkManifests(t *testing.T) {
	const first, second = "t/_symlink_format_manifest/d=1/manifest", "t/_symlink_format_manifest/d=2/manifest"
	onEveryRoad(t, plain, func(t *testing.T, s lakeShop) {
		s.put("t/d=1/superseded.parquet", csv(order(1, 1, 5)))
		s.hears(Success, "t/d=1/superseded.parquet")
		s.put("t/"+deltaCommit, "{}")
		s.put("t/d=1/a.parquet", csv(order(1, 1, 10)))
		s.put("t/d=2/b.parquet", csv(order(2, 2, 20)))
		mentions(t, s.hears(Attention, "t/"+deltaCommit, "t/d=1/a.parquet").Rejections[0].Error, strings.TrimSpace(bySymlinks))

		s.settings += bySymlinks
		s.manifests(first, "t/d=1/a.parquet")
		s.manifests(second, "t/d=2/b.parquet")
		s.hears(Success, first, second)
		s.holds("1|2026-03-01|10.00|t/d=1/a.parquet", "2|2026-03-02|20.00|t/d=2/b.parquet")

		s.put("t/d=1/c.parquet", csv(order(1, 1, 11)))
		s.hears(Success, "t/d=1/c.parquet")
		s.manifests(first, "t/d=1/c.parquet")
		s.hears(Success, first)
		s.holds("1|2026-03-01|11.00|t/d=1/c.parquet", "2|2026-03-02|20.00|t/d=2/b.parquet")

		s.delete(second) // as when the partition's last row is deleted
		s.hears(Success, second)
		s.holds("1|2026-03-01|11.00|t/d=1/c.parquet")
		s.verified()

		s.manifests(first) // as when the table is emptied
		s.hears(Success, first)
		s.holds()
	})
}

func TestDatabricksPartLoadsOnceItIsCommitted(t *testing.T) {
	for name, delivery := range map[string]string{"loose": "", "delivered": "delivery: {quiet: 1ms}\n"} {
		t.Run(name, func(t *testing.T) {
			onEveryRoad(t, plain+delivery, func(t *testing.T, s lakeShop) {
				s.put(unmarkedPart, csv(order(7, 1, 70)))
				s.put("t/_started_71", "")
				s.put(failedPart, csv(order(1, 1, 5)))
				s.put("t/_started_72", "")
				s.put(retriedPart, csv(order(1, 1, 10)))
				result := s.hears(Success, unmarkedPart, failedPart, retriedPart)
				equal(t, "warnings", result.Warnings, nil)
				equal(t, "files skipped", result.FilesSkipped, 2)
				s.holds("7|2026-03-01|70.00|" + unmarkedPart)

				s.put("t/_committed_72", "{}")
				s.hears(Success, "t/_committed_72")
				s.holds("1|2026-03-01|10.00|"+retriedPart, "7|2026-03-01|70.00|"+unmarkedPart)
				s.verified()

				s.put("t/_started_7", "") // as for a part that an earlier release loaded
				s.hears(Success, unmarkedPart)
				s.holds("1|2026-03-01|10.00|" + retriedPart)
			})
		})
	}
}

func TestEventsOfALakeReachItsFilesAndOthersListNothing(t *testing.T) {
	s := newShop(t, plain)
	var listings atomic.Int64
	s.bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("list-type") {
			listings.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	arrives := func(path, content string) Result {
		s.put(path, content)
		event := fmt.Appendf(nil, `{"Records":[{"s3":{"bucket":{"name":%q},"object":{"key":%q}}}]}`, s.bucket.Name, "in/"+path)
		return s.try(func(w *Worker) ([]Result, error) { return w.HandleEvent(t.Context(), event) })
	}
	s.ends(Success, arrives("2026/03/a.csv", csv(order(1, 1, 10))))
	equal(t, "listings", listings.Load(), 0)

	s.put("t/_started_72", "")
	s.ends(Success, arrives(retriedPart, csv(order(2, 1, 20))))
	s.ends(Success, arrives("t/_committed_72", "{}"))
	s.ends(Success, arrives("d/b.parquet", csv(order(3, 1, 30))))
	s.ends(Attention, arrives("d/"+deltaCommit, "{}"))
	s.entries("2026/03/a.csv|loaded", "d/b.parquet|rejected", retriedPart+"|loaded")
}
