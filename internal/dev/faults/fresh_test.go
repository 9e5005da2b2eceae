package faults

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

const privateMonths = `select relname from pg_class where relnamespace = 'orderly'::regnamespace and relkind = 'r' and relname like 'orders\_20%'`

// putLarge pads a file, so that its batch fills fresh months though the table has others.
func (w *world) putLarge(path string, rows ...model.Row) {
	padding := bytes.Repeat([]byte("\n"), 4<<20)
	w.contents[w.upload(path, append(w.rules.Layout.CSV(rows), padding...))] = rows
}

func fillsAMonth(s *statement) bool { return saying(`copy "orderly"."orders_20`)(s) }

// since picks every statement from the first that p does.
func since(p point) point {
	var begun bool
	return func(s *statement) bool {
		begun = begun || p(s)
		return begun
	}
}

func TestKillsWhileNewMonthsAreFilledLeaveNothingBehind(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w, dice := newWorld(t, mode), dice(t)
		w.putOrders()
		w.converge()

		kills, leftovers := 0, 0
		for n, year := 1, 2025; ; n, year = n+1+dice.IntN(scale(30, 1)), year+1 {
			path, id := fmt.Sprintf("%d.csv", year), int64(10*year)
			w.putLarge(path, order(id, fmt.Sprintf("%d-01-10", year), 1, 10), order(id+1, fmt.Sprintf("%d-02-10", year), 1, 20))
			p := w.start(nth(n, since(fillsAMonth)))
			s := p.next()
			if s == nil {
				p.finish().wantExit(exitDone)
				break
			}
			p.kill()
			s.cut()
			p.finish()
			kills++
			leftovers += len(w.query(privateMonths))
			w.wantOldOrNew()

			w.converge()
			w.wantQuery(privateMonths)
		}
		w.wantCurrent()
		if leftovers == 0 {
			t.Fatalf("none of %d kills came between the filling of a month and its attachment", kills)
		}
	})
}

func TestRunLeavesThePrivateMonthsOfAnOpenBatchAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.One)
	w.putOrders()
	p := w.start(first(saying("(table_name, day, file_id, path,")))
	open := p.stopped()
	filled := w.query(privateMonths)
	if len(filled) != 3 {
		t.Fatalf("private months: %q, want three", filled)
	}

	other := filepath.Join(t.TempDir(), "other.yaml")
	settings := fmt.Sprintf("database: ${DATABASE_URL}\ntables: {refunds: {source: %s, columns: {day: date}, day: day}}", t.TempDir())
	must(t, os.WriteFile(other, []byte(settings), 0o600))
	w.sync("--config", other).wantExit(exitDone)
	w.wantQuery(privateMonths, filled...)

	open.pass()
	p.finish().wantExit(exitDone).wantRetries(0)
	w.wantCurrent()
}

func TestReaderSeesAllOrNoneOfABackfill(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.One)
	w.putOrders()
	w.converge()
	r := &reader{name: "prepared, in a long transaction", mode: pgx.QueryExecModeCacheStatement}
	r.connect(w)
	const added = `select count(*) from orders where id > 4`
	seen := func() (rows int) {
		must(t, r.conn.QueryRow(t.Context(), added, r.mode).Scan(&rows))
		return rows
	}

	must(t, r.play("begin"))
	seen()
	w.putLarge("c.csv", order(5, "2024-06-10", 1, 50), order(6, "2024-07-10", 1, 60))
	w.converge().wantRetries(0)
	if rows := seen(); rows != 0 && rows != 2 {
		t.Fatalf("the reader saw %d of the batch's 2 rows", rows)
	}

	// This one also adds a row to a month that the reader knows, so it has to wait.
	before := seen()
	w.putLarge("d.csv", order(7, "2024-08-10", 1, 70), order(8, "2024-01-10", 1, 80))
	w.patience = 300 * time.Millisecond
	p := w.start(nil, persist)
	p.awaitLog(fmt.Sprint(r.conn.PgConn().PID(), "]"))
	if rows := seen(); rows != before && rows != 2 {
		t.Fatalf("the reader saw %d rows while the batch waited, and %d before", rows, before)
	}
	must(t, r.play("commit"))
	p.finish().wantExit(exitDone)
	w.wantCurrent()
	w.wantQuery(privateMonths)
}
