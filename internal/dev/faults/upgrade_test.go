package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orderly/orderly/internal/dev/testrig/model"
	"github.com/orderly/orderly/internal/dev/testrig/release"
)

const releases = "../../../testdata/releases"

// upgrade is the database of an earlier release, on its way to this one.
type upgrade struct {
	*world
	dump release.Dump
}

func newUpgrade(t *testing.T, dump release.Dump) upgrade {
	t.Parallel()
	w := newEmptyWorld(t, model.NoKey)
	w.configure(dump.Settings)
	dump.Restore(t, w.database, w.bucket)
	return upgrade{w, dump}
}

func TestKillAtAnyStatementOfAnUpgradeLosesNothing(t *testing.T) {
	t.Parallel()
	for _, dump := range release.Dumps(t, releases) {
		t.Run(dump.Name, func(t *testing.T) {
			u := newUpgrade(t, dump)
			const schema = `select count(*), max(version_id) from pg_class, orderly.migrations where relnamespace = 'orderly'::regnamespace`
			dice, stride := dice(t), scale(6, 1)
			for n, before := 1, u.query(schema); ; n += 1 + dice.IntN(stride) {
				p := u.start(nth(n, anyStatement))
				s := p.next()
				if s == nil {
					p.finish().wantExit(exitAttention)
					break
				}
				u.kill(p, s)
				// The next run leaves out what has committed, so its statements count anew.
				if now := u.query(schema); !slices.Equal(now, before) {
					n, before = 0, now
				}
			}
			u.wantNothingLost()
		})
	}
}

func TestKillAsTheRowsKeptAsideAreDroppedLosesNothing(t *testing.T) {
	t.Parallel()
	dropsAside := func(s *statement) bool { return saying("drop table")(s) && saying("orders_aside_")(s) }
	for _, dump := range release.Dumps(t, releases) {
		if dump.Name != "1/one" && dump.Name != "1/many" {
			continue
		}
		t.Run(dump.Name, func(t *testing.T) {
			u := newUpgrade(t, dump)
			const aside = `select count(*) from pg_class where relkind = 'r' and relname like 'orders\_aside\_%'`
			for _, where := range []point{first(dropsAside), commitAfter(dropsAside)} {
				p := u.start(where)
				u.kill(p, p.stopped())
				u.wantQuery(aside, "1")
			}
			p := u.start(commitAfter(dropsAside))
			commit := p.stopped()
			commit.deliver()
			u.kill(p, commit)
			u.wantQuery(aside, "0")
			u.wantNothingLost()
			u.configure(dump.Settings + "\n" + model.Forgetting)
			u.sync().wantExit(exitAttention)
			hasTwins := dump.Name == "1/many"
			u.wantQuery(release.DistinctQuery(u.query(model.SupersededTableQuery)[0]), fmt.Sprint(dump.Withdrawn.Distinct(hasTwins)))
		})
	}
}

// kill ends the process at the statement, and checks what readers see afterwards.
func (u upgrade) kill(p *process, s *statement) {
	u.t.Helper()
	p.kill()
	s.cut()
	p.finish()
	if diff := cmp.Diff(u.dump.Dumped.Tables, release.Ask(u.t, u.database, nil).Tables); diff != "" {
		u.t.Fatalf("after a kill at %s (-released +got):\n%s", s.sql, diff)
	}
}

func (u upgrade) wantNothingLost() {
	u.t.Helper()
	u.wantAnswers(u.dump.Dumped, u.syncAndAsk())
	wantLines(u.t, "downloads", u.bucket.Downloads())
	release.Withdraw(u.bucket)
	u.wantAnswers(u.dump.Withdrawn.WithoutOrigins(), u.syncAndAsk().WithoutOrigins())
}

func (u upgrade) syncAndAsk() release.Answers {
	u.t.Helper()
	u.sync().wantExit(exitAttention)
	var explained []byte
	if u.dump.Keyed() {
		p := u.startCommand("explain", nil, release.Keys...)
		p.finish().wantExit(exitDone)
		explained = p.stdout.Bytes()
	}
	return release.Ask(u.t, u.database, explained)
}

func (u upgrade) wantAnswers(want, got release.Answers) {
	u.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		u.t.Fatalf("(-released +got):\n%s", diff)
	}
}
