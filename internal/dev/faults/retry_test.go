package faults

import (
	"net/url"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestWrongStoreCredentialsAreTriedOnce(t *testing.T) {
	t.Parallel()
	testrig.RequireMinIO(t) // the stand-in checks no signatures
	w := withChangePending(t, model.One)
	w.secretKey = "not-the-secret-key"
	for _, paths := range [][]string{nil, {"a.csv"}} {
		requests := w.on(anyRequest, forward)
		w.sync(paths...).wantExit(exitFailed).wantRetries(0).wantOutput("credentials")
		if requests.Load() != 1 {
			t.Errorf("sync %q made %d requests", paths, requests.Load())
		}
	}
	w.wantQuery(`select id from orderly.runs r where r::text like '%` + w.secretKey + `%'`)
	w.wantRuns("success", "failed", "failed")
	w.wantUnchanged()
	w.secretKey = testrig.SecretKey
	w.converge()
}

func TestWrongDatabasePasswordIsTriedOnce(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	w.workerURL = withPassword(t, w.database, "not-the-password")
	w.sync().wantExit(exitFailed).wantRetries(0).wantOutput("password authentication failed")
	w.wantUnchanged()
	w.workerURL = w.database
	w.converge()
}

func withPassword(t *testing.T, database, password string) string {
	address, err := url.Parse(database)
	must(t, err)
	address.User = url.UserPassword(address.User.Username(), password)
	return address.String()
}

// raiseOnInsert makes each insert into the table fail with that SQLSTATE, and count itself in the sequence tries.
func (w *world) raiseOnInsert(code string) {
	w.query(`create sequence tries;
		create function fail() returns trigger language plpgsql as $$
		begin perform nextval('tries'); raise 'made to fail' using errcode = '` + code + `'; end $$;
		create trigger fail before insert on orders execute function fail()`)
}

func TestOnlyPassingSQLErrorsAreRetried(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		code, tries string
		exit        int
	}{
		"undefined table":   {"42P01", "1", exitFailed},
		"permission denied": {"42501", "1", exitFailed},
		"deadlock":          {"40P01", "3", exitTemporary},
		"disk full":         {"53100", "3", exitTemporary},
	} {
		t.Run(name, func(t *testing.T) {
			w := withChangePending(t, model.One)
			w.raiseOnInsert(c.code)
			w.wantCounted(w.sync().wantExit(c.exit).wantOutput(c.code), 0, 0, 0)
			w.wantQuery(`select last_value from tries`, c.tries)
			w.wantQuery(`select status from orderly.runs where error like '%made to fail%'`, "failed")
			w.wantUnchanged()
			w.query(`drop trigger fail on orders`)
			w.converge()
		})
	}
}

func TestBadDataIsReadOnceAndExits3(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	w.spoil("a.csv")
	downloads := w.on(downloadOf("a.csv"), forward)
	w.converge().wantExit(exitAttention).wantRetries(0)
	w.converge().wantExit(exitAttention).wantRetries(0)
	if downloads.Load() != 1 {
		t.Errorf("the rejected file was downloaded %d times", downloads.Load())
	}
	w.wantRuns("success", "attention", "attention")
}

func TestLastingFailureOutranksAPassingOneWhichOutranksBadData(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	w.spoil("c.csv")
	w.on(downloadOf("a.csv"), slowDown)
	w.sync("--attempts=1").wantExit(exitTemporary).wantRetries(0)

	w.put("d.csv", order(9, "2024-01-10", 1, 90))
	w.on(anyDownload, either(downloadOf("a.csv"), slowDown, forbidden))
	w.sync("--attempts=1").wantExit(exitFailed).wantRetries(0)

	w.mendStore()
	w.converge().wantExit(exitAttention)
}

func TestLockWaitTimesOutAndIsRetried(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	holder := w.start(first(batchCommit))
	commit := holder.stopped()

	w.patience = 300 * time.Millisecond
	w.sync("--attempts=1").wantExit(exitTemporary)
	waiter := w.start(nil, persist)
	waiter.awaitLog("lock timeout")
	w.wantUnchanged()

	holder.kill()
	commit.cut()
	holder.finish()
	w.wantCounted(waiter.finish().wantExit(exitDone), 2, 5, 4)
	w.wantCurrent()
}
