package faults

import (
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestHistoriesThroughPgBouncerInTransactionModeEndAsTheModelSays(t *testing.T) {
	struck := newScore(t)
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w := newEmptyWorld(t, mode)
		w.workerURL = testrig.PgBouncer(t, w.database)
		newHistory(w, anyVariant(t), struck).play(scale(5, 25))
	})
}

// PgBouncer gives the same SQLSTATE for a lost server as for a wrong password.
func TestServerLostBehindPgBouncerIsRetriedButAWrongPasswordIsNot(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	behind := newWire(t, w.database, first(batchCommit))
	pooler := testrig.PgBouncer(t, behind.url)

	w.workerURL = withPassword(t, pooler, "not-the-password")
	w.sync().wantExit(exitFailed).wantRetries(0).wantOutput("authentication failed")

	w.workerURL = pooler
	p := w.start(nil)
	p.await("its batch was to commit", func() bool { return len(behind.stops) > 0 })
	commit := <-behind.stops
	commit.deliver()
	commit.cut()
	w.wantCounted(p.finish().wantExit(exitDone), 2, 5, 4)
	w.wantCurrent()
}
