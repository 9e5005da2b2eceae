package faults

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// reader counts the four orders of putOrders again and again.
type reader struct {
	name   string
	mode   pgx.QueryExecMode
	script []string // "" for a count
	query  string   // for how many orders there are, and the sum of their ids

	conn   *pgx.Conn
	counts atomic.Int64
}

func kindsOfReader() (readers []*reader) {
	spanning := make([]string, 300) // so many counts that a whole load can fall within the transaction
	for style, mode := range map[string]pgx.QueryExecMode{"simple": pgx.QueryExecModeSimpleProtocol, "prepared": pgx.QueryExecModeCacheStatement} {
		readers = append(readers,
			&reader{name: style + ", autocommit", mode: mode, script: []string{""}},
			&reader{name: style + ", read committed", mode: mode, script: slices.Concat([]string{"begin"}, spanning, []string{"commit"})},
			&reader{name: style + ", repeatable read", mode: mode, script: []string{"begin isolation level repeatable read", "", "", "commit"}})
	}
	return readers
}

func (r *reader) connect(w *world) {
	var err error
	r.conn, err = pgx.Connect(w.t.Context(), w.database+"&lock_timeout=60000")
	must(w.t, err)
	w.t.Cleanup(func() { r.conn.Close(context.Background()) })
}

func (r *reader) play(script ...string) (err error) {
	for _, sql := range script {
		if sql == "" {
			err = r.count()
		} else {
			_, err = r.conn.Exec(context.Background(), sql)
		}
		if err != nil {
			return fmt.Errorf("reader (%s): %w", r.name, err)
		}
	}
	return nil
}

func (r *reader) count() error {
	var rows, sum int
	err := r.conn.QueryRow(context.Background(), cmp.Or(r.query, `select count(*), sum(id) from orders`), r.mode).Scan(&rows, &sum)
	r.counts.Add(1)
	if err == nil && (rows != 4 || sum != 1+2+3+4) {
		return fmt.Errorf("saw %d orders, whose ids add up to %d", rows, sum)
	}
	return err
}

// keepReading has the readers read until the test ends.
func keepReading(w *world, readers []*reader) {
	var group sync.WaitGroup
	for _, r := range readers {
		r.connect(w)
		group.Go(func() {
			for w.t.Context().Err() == nil {
				if err := r.play(r.script...); err != nil {
					w.t.Error(err)
					return
				}
			}
		})
	}
	w.t.Cleanup(group.Wait)
}

// awaitReads returns when each reader has begun and finished a count from now on.
func awaitReads(p *process, readers []*reader) {
	for _, r := range readers {
		for goal := r.counts.Load() + 2; r.counts.Load() < goal; {
			if p.t.Failed() {
				p.t.FailNow()
			}
			time.Sleep(time.Millisecond)
		}
	}
}

// The worker is stopped before each of its commits, when it holds the most
// locks, and goes on only after every reader has read.
func TestReadersNeverMiscountOrWaitWhileAnOrderMovesIntoNewMonths(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.One)
	w.putOrders()
	w.converge()
	readers := kindsOfReader()
	keepReading(w, readers)
	for month := range scale(6, 60) {
		day := time.Date(2019, time.Month(1+month), 15, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		w.put("moves.csv", order(1, day, 2+month, 10))
		p := w.start(anyCommit, persist)
		for commit := p.next(); commit != nil; commit = p.next() {
			awaitReads(p, readers)
			commit.pass()
		}
		p.finish().wantExit(exitDone)
		w.wantCurrent()
	}
}

func TestLoadIntoANewMonthWaitsForAReaderThatCannotSeeIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.One)
	w.putOrders()
	w.converge()
	r := &reader{name: "prepared, in a long transaction", mode: pgx.QueryExecModeCacheStatement}
	r.connect(w)
	must(t, r.play("begin", ""))

	w.put("c.csv", order(2, "2024-03-20", 2, 20))
	w.converge() // a month that the reader knows needs no wait
	must(t, r.play(""))

	w.put("d.csv", order(1, "2024-08-10", 2, 10))
	w.patience = 300 * time.Millisecond
	p := w.start(nil, persist)
	p.awaitLog(fmt.Sprint(r.conn.PgConn().PID(), "]"))
	w.wantUnchanged()
	must(t, r.play("", "commit"))
	p.finish().wantExit(exitDone)
	must(t, r.play(""))
	w.wantCurrent()
}
