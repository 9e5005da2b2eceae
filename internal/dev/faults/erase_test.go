package faults

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

var (
	person, bystander = model.Names[0], model.Names[1]
	ofPerson          = model.Erasure{Column: "name", Values: []string{person}}
)

func orderBy(name string, id int64, day string, version, amount int) model.Row {
	row := order(id, day, version, amount)
	row.Name = name
	return row
}

func erasureCommit() point { return commitAfter(saying("insert into orderly.erasures")) }

func (w *world) startErasing(e model.Erasure, stopAt point, args ...string) *process {
	return w.startCommand("erase", stopAt, slices.Concat(args, []string{e.Column}, e.Values)...)
}

// request is a table with a mirror, from which a person is to be erased.
type request struct {
	*world
	mirror string
	files  model.Source
	table  model.Table // before the erasure
}

// newRequest deals the key modes, layouts and both settings of `unchanged_rows` to the variants.
func newRequest(t *testing.T, variant int) *request {
	r := &request{world: newWorld(t, modes[variant%3].mode), mirror: t.TempDir(), files: model.Source{}}
	r.rules.Skips, r.rules.Tolerates, r.rules.Layout = variant%2 == 0, 1, []model.Layout{model.Computed, model.AsRead}[variant/6%2]
	r.table.Rules = r.rules
	r.configure(r.rules.Settings() + "\npublish: " + r.mirror)
	return r
}

func (r *request) write(path string, rows ...model.Row) {
	r.put(path, rows...)
	r.files[path] = r.rules.Layout.Data(rows)
}

// loaded has the person in the table, in rows that lost, in an expired file, in
// a dead letter and in a file that is rejected for that person's rows alone.
func (r *request) loaded() *request {
	r.write("expired.csv", orderBy(person, 1, "2024-01-10", 1, 10), orderBy(person, 2, "2024-02-10", 1, 20), orderBy(bystander, 3, "2024-02-10", 1, 30))
	r.write("present.csv", orderBy(bystander, 2, "2024-02-11", 2, 21), orderBy(person, 3, "2024-03-10", 2, 31), orderBy(bystander, 3, "2024-03-10", 1, 32),
		orderBy(person, 4, "2024-03-10", 1, -1), orderBy(bystander, 5, "2024-03-10", 1, 50))
	r.write("rejected.csv", orderBy(person, 6, "2024-04-10", 1, -1), orderBy(person, 7, "2024-04-10", 1, -1), orderBy(bystander, 8, "2024-04-10", 1, 80))
	r.sync().wantExit(exitAttention)
	r.table.Sync(r.files, model.Run{})
	r.delete("expired.csv")
	delete(r.files, "expired.csv")
	return r
}

// due returns the table once the erasure has committed, and once the files have been read again.
func (r *request) due() (erased, settled model.Table) {
	erased = r.table
	erased.Erase(ofPerson, true)
	settled = erased
	settled.Sync(r.files, model.Run{})
	return erased, settled
}

// wantAllOrNothing reports which it is.
func (r *request) wantAllOrNothing() (all bool) {
	r.t.Helper()
	if all = len(r.query(`select id from orderly.erasures`)) > 0; all {
		r.wantOneOf(r.due())
		r.wantNoTraceInDump(person)
		return true
	}
	r.wantOneOf(r.table)
	r.wantQuery(`select count(*) from orderly.dead_letters where record ->> 'name' = '`+person+`'`, "3")
	if !strings.Contains(r.mirrored(), person) {
		r.t.Fatal("the mirror has lost the person, and the table has not")
	}
	return false
}

func (w *world) wantNoTraceInDump(values ...string) {
	w.t.Helper()
	dump, err := exec.CommandContext(w.t.Context(), testrig.RequireProgram(w.t, "pg_dump"), w.database).Output()
	must(w.t, err)
	for _, value := range append(values, model.Unstored) {
		if at := max(bytes.Index(dump, []byte(value)), bytes.Index(dump, hex.AppendEncode(nil, []byte(value)))); at >= 0 {
			w.t.Fatalf("the dump has %s: %s", value, dump[bytes.LastIndexByte(dump[:at], '\n')+1:at+len(value)])
		}
	}
}

// mirrored spells the rows of every Parquet file in the mirror, whatever its name.
func (r *request) mirrored() string {
	r.t.Helper()
	var files []string
	must(r.t, filepath.WalkDir(r.mirror, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if len(content) > 4 && bytes.HasSuffix(content, []byte("PAR1")) {
			files = append(files, "'"+path+"'")
		} else if bytes.Contains(content, []byte(person)) {
			r.t.Errorf("%s has the person", path)
		}
		return err
	}))
	rows, err := exec.CommandContext(r.t.Context(), testrig.RequireProgram(r.t, "duckdb"), "-list", "-noheader", "-c",
		"select id, amount, name from read_parquet(["+strings.Join(files, ", ")+"]) order by 1, 2").Output()
	must(r.t, err)
	return string(rows)
}

// wantErased checks that the person is nowhere, and that the mirror is as the table.
func (r *request) wantErased(last outcome) {
	r.t.Helper()
	r.wantNoTraceInDump(person)
	wantLines(r.t, "the mirror", strings.Fields(r.mirrored()), r.query(`select id, amount, name from orders order by 1, 2`)...)
	if strings.Contains(last.output, person) {
		r.t.Fatalf("the output has the person\n%s", last.output)
	}
}

func (r *request) wantSettled() {
	r.t.Helper()
	_, settled := r.due()
	r.wantOneOf(settled)
}

// atEachOf runs a subtest for a sample of the points of a run, or in the long form for all of them.
func atEachOf(t *testing.T, counted *process, samples int, test func(t *testing.T, n int)) {
	total := 0
	for s := counted.next(); s != nil; s = counted.next() {
		total++
		s.pass()
	}
	counted.finish()
	t.Log(total, "points")
	stride := scale(total/samples, 1)
	for n := 1 + dice(t).IntN(stride); n <= total; n += stride {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			test(t, n)
		})
	}
}

// killAt kills an erasure, and runs it again.
func (r *request) killAt(stopAt point, before func(*statement)) (committed bool) {
	p := r.startErasing(ofPerson, stopAt)
	if s := p.next(); s != nil { // variants differ in how many statements they send
		r.t.Logf("killed at %.60q", s.sql)
		before(s)
		p.kill()
		s.cut()
	}
	p.finish()
	r.outwaitPooler()
	committed = r.wantAllOrNothing()
	r.wantErased(r.startErasing(ofPerson, nil).finish().wantExit(exitDone))
	r.sync().wantExit(exitDone)
	r.wantSettled()
	r.wantNoRunLeftRunning()
	return committed
}

func TestKilledErasureIsAllOrNothingAndEndsWithNoTraceWhenRunAgain(t *testing.T) {
	t.Parallel()
	atEachOf(t, newRequest(t, 2).loaded().startErasing(ofPerson, anyStatement), 4, func(t *testing.T, n int) {
		newRequest(t, dice(t).IntN(12)).loaded().killAt(nth(n, anyStatement), func(s *statement) {
			if anyCommit(s) {
				s.deliver()
			}
		})
	})
}

func TestErasureSurvivesALostConnectionAtAnyStatement(t *testing.T) {
	t.Parallel()
	atEachOf(t, newRequest(t, 2).loaded().startErasing(ofPerson, anyStatement), 4, func(t *testing.T, n int) {
		dice := dice(t)
		r := newRequest(t, dice.IntN(12)).loaded()
		p := r.startErasing(ofPerson, nth(n, anyStatement))
		switch s := p.next(); {
		case s == nil:
		case anyCommit(s):
			s.deliver()
			s.cut()
		case dice.IntN(2) == 0:
			s.cut()
		default:
			r.terminateBackends()
			s.pass()
		}
		r.wantErased(p.finish().wantExit(exitDone))
		r.wantSettled()
	})
}

func TestErasureWhoseCommitGetsNoAnswerIsCountedOnce(t *testing.T) {
	t.Parallel()
	strikes := map[string]func(*request, func(*statement), bool){
		"goes on": func(r *request, send func(*statement), _ bool) {
			p := r.startErasing(ofPerson, erasureCommit())
			commit := p.stopped()
			send(commit)
			commit.cut()
			o := p.finish().wantExit(exitDone).wantRetries(1)
			r.wantErased(o)
			r.wantSettled()
			r.wantQuery(latestCounters, counters(o))
			wantLines(r.t, "files that have the data", o.SourceFiles, "expired.csv", "present.csv", "rejected.csv") // no sweep has missed the first
		},
		"has no attempt left": func(r *request, send func(*statement), committed bool) {
			p := r.startErasing(ofPerson, erasureCommit(), "--attempts=1")
			commit := p.stopped()
			send(commit)
			commit.cut()
			o := p.finish().wantExit(exitTemporary)
			r.outwaitPooler()
			if all := r.wantAllOrNothing(); all != committed || o.RowsDeleted > 0 != committed {
				r.t.Fatalf("erased: %t, with %d rows deleted", all, o.RowsDeleted)
			}
			r.wantQuery(latestCounters, counters(o))
		},
		"is killed": func(r *request, send func(*statement), committed bool) {
			if all := r.killAt(erasureCommit(), send); all != committed {
				r.t.Fatalf("erased: %t", all)
			}
		},
	}
	for name, strike := range strikes {
		for committed, send := range map[bool]func(*statement){true: (*statement).deliver, false: func(*statement) {}} {
			t.Run(fmt.Sprintf("%s, committed %t", name, committed), func(t *testing.T) {
				t.Parallel()
				strike(newRequest(t, dice(t).IntN(12)).loaded(), send, committed)
			})
		}
	}
}

// One of the two is held at a statement while the other runs as far as it can.
// No run follows to mend what they leave.
func TestWorkerThatLoadsThePersonDuringAnErasureLeavesNoTrace(t *testing.T) {
	t.Parallel()
	arrive := func(r *request) *request {
		r.write("new.csv", orderBy(person, 5, "2024-05-10", 2, 51), orderBy(person, 9, "2024-02-10", 1, 90), orderBy(bystander, 10, "2024-02-10", 1, 100))
		r.write("spoilt.csv", orderBy(person, 11, "2024-02-10", 1, -1), orderBy(person, 12, "2024-02-10", 1, -1), orderBy(bystander, 13, "2024-02-10", 1, 13))
		return r
	}
	load := func(r *request, stopAt point) *process { return r.start(stopAt, persist) }
	erase := func(r *request, stopAt point) *process { return r.startErasing(ofPerson, stopAt, persist) }
	for name, c := range map[string]struct {
		prepare    func(*request) *request
		held, free func(*request, point) *process
	}{
		"worker held":      {(*request).loaded, load, erase},
		"first sweep held": {func(r *request) *request { return r }, load, erase},
		"erasure held":     {(*request).loaded, erase, load},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			atEachOf(t, c.held(arrive(c.prepare(newRequest(t, 2))), anyStatement), 3, func(t *testing.T, n int) {
				r := arrive(c.prepare(newRequest(t, dice(t).IntN(12))))
				held := c.held(r, nth(n, anyStatement))
				s := held.next()
				free := c.free(r, nil)
				if s != nil {
					t.Logf("held at %.60q", s.sql)
					r.awaitEndOrWait(free)
					s.pass()
				}
				for _, o := range []outcome{held.finish(), free.finish()} {
					if o.code != exitAttention { // it may have ended while a file stood rejected
						o.wantExit(exitDone)
					}
				}
				r.wantErased(outcome{})
				r.wantSettled()
			})
		})
	}
}

// awaitEndOrWait returns when a process has ended, or can get no further.
func (w *world) awaitEndOrWait(p *process) {
	for !w.someoneWaits() && !strings.Contains(p.stderr.String(), `"msg":"retrying"`) {
		select {
		case <-p.exited:
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}
