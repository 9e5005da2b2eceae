package ingest

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"testing"
)

func TestPartitionFoldersLoadThoughTheyStartWithAnUnderscore(t *testing.T) {
	for name, delivery := range map[string]string{"loose": "", "marked": bySuccess, "listed": "delivery: {listed_in: \"**/manifest\"}\n"} {
		t.Run(name, func(t *testing.T) {
			onEveryRoad(t, plain+delivery, func(_ *testing.T, s lakeShop) {
				var paths []string
				for i, folder := range []string{"_NULL_/", "a/_shop=x/", "_temporary/", "_NULL_/.staging=1/"} {
					s.put(folder+"p.csv", csv(order(i+1, 1, 10)))
					paths = append(paths, folder+"p.csv")
					if name == "listed" {
						s.put(folder+"manifest", "p.csv")
					} else {
						s.put(folder+"_SUCCESS", "")
					}
				}
				s.hears(Success, paths...)
				s.holds("1|2026-03-01|10.00|_NULL_/p.csv", "2|2026-03-01|10.00|a/_shop=x/p.csv")
			})
		})
	}
}

func TestZipArchiveLoadsUnasked(t *testing.T) {
	s := newShop(t, plain)
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	member, err := w.Create("_NULL_/b.csv")
	s.check(err)
	_, err = io.WriteString(member, csv(order(2, 1, 20)))
	s.check(err)
	s.check(w.Close())
	s.put("a.csv", csv(order(1, 1, 10)))
	s.put("b.zip", archive.String())
	s.sync()
	s.holds("1|2026-03-01|10.00|a.csv", "2|2026-03-01|20.00|b.zip")
}

func TestPartThatUnpacksToNothingIsEmptyIfAMarkerVouchesForIt(t *testing.T) {
	s := newShop(t, plain)
	var nothing bytes.Buffer
	s.check(gzip.NewWriter(&nothing).Close())
	s.put("1/a.csv", csv(order(1, 1, 10)))
	s.put("1/b.csv.gz", nothing.String())
	s.put("1/_SUCCESS", "")
	s.syncRejects("1/b.csv.gz", "empty once it is unpacked")

	s.settings += bySuccess
	s.sync()
	s.holds("1|2026-03-01|10.00|1/a.csv")
	s.entries("1/a.csv|loaded", "1/b.csv.gz|loaded")
}
