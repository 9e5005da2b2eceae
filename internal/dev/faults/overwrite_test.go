package faults

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// safeguards has the store leave out either of the two ways to tell that a
// file has changed, since each would cover for a mistake in the other.
var safeguards = map[string]func(*world) handler{
	"only If-Match tells": func(*world) handler {
		return func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			answer := fetch(r, next)
			answer.Header().Del("ETag")
			relay(out, answer, answer.Body.Len())
		}
	},
	"only the answer's ETag tells": func(w *world) handler {
		return func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Del("If-Match")
			w.resign(r)
			next.ServeHTTP(out, r)
		}
	},
}

func TestOverwriteAfterTheListingIsLoadedUnderItsOwnETag(t *testing.T) {
	t.Parallel()
	for name, store := range safeguards {
		t.Run(name, func(t *testing.T) {
			w := withChangePending(t, model.One)
			download := w.holdRequest(downloadOf("a.csv").numbered(1, 1), store(w))
			p := w.start(nil)
			download.await(p)
			w.put("a.csv", order(1, "2024-05-10", 3, 12), order(2, "2024-02-10", 3, 22))
			download.release()
			w.wantCounted(p.finish().wantExit(exitDone), 2, 5, 4)
			w.wantCurrent()
		})
	}
}

func TestOverwriteBetweenTwoRangedReadsNeverMixesParquetVersions(t *testing.T) {
	t.Parallel()
	for name, store := range safeguards {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, model.One)
			w.putParquet("a.parquet", order(1, "2024-01-10", 1, 10), order(2, "2024-02-10", 1, 20))
			ranged := requests(func(r *http.Request) bool { return r.Header.Get("Range") != "" })
			// The footer and the first row group have been read by the third.
			secondGroup := w.holdRequest(ranged.numbered(3, 3), store(w))
			p := w.start(nil)
			secondGroup.await(p)
			w.putParquet("a.parquet", order(1, "2024-01-10", 2, 11), order(2, "2024-02-10", 2, 21))
			secondGroup.release()
			w.wantCounted(p.finish().wantExit(exitDone), 1, 2, 0)
			w.wantCurrent()
		})
	}
}

type paddedRow struct {
	ID      int64  `parquet:"id"`
	Day     string `parquet:"day"`
	Version int32  `parquet:"version"`
	Amount  int32  `parquet:"amount"`
	Status  string `parquet:"status"`
	Padding string `parquet:"padding"`
}

// putParquet gives each row a row group, so large that it is fetched by itself.
// Versions have the same layout, so that a mix of two would be a valid file.
func (w *world) putParquet(path string, rows ...model.Row) {
	var content bytes.Buffer
	writer := parquet.NewGenericWriter[paddedRow](&content, parquet.SkipPageBounds("padding"), parquet.SkipPageStatistics("padding"))
	for _, row := range rows {
		_, err := writer.Write([]paddedRow{{row.ID, row.Day, int32(row.Version), int32(row.Amount), row.Status, strings.Repeat(" ", 9<<20)}})
		must(w.t, err)
		must(w.t, writer.Flush())
	}
	must(w.t, writer.Close())
	w.contents[w.upload(path, content.Bytes())] = rows
}
