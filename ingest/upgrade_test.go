package ingest

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/release"
)

// testdata/releases/NAME holds, for each key mode, a dump of the history in
// package release, and what the command that wrote it answered. Those of
// format 1 were written by the command of commit 2a71b7a:
//
//	go test ./ingest -run EarlierReleasesUpgrade -write-release 1 -released-command PATH

var releasedCommand = flag.String("released-command", "", "have the orderly at `PATH` write the key modes' dumps, instead of this build")

// restored gives the test a shop for each dump, on which no command has run.
func restored(t *testing.T, test func(*testing.T, *shop, release.Dump)) {
	testrig.SkipIfShort(t, "TestDumpsOfEarlierReleasesUpgradeWithNothingReadOrLost")
	t.Parallel()
	for _, dump := range oneIfShort(t, release.Dumps(t, releases)) {
		t.Run(dump.Name, func(t *testing.T) {
			s := newEmptyShop(t, dump.Settings)
			dump.Restore(t, s.database, s.bucket)
			test(t, s, dump)
		})
	}
}

// answers asks explain first, and then the documented tables.
func (s *shop) answers() release.Answers {
	s.t.Helper()
	var explained []byte
	if s.has("key:") {
		worker := s.open()
		explanations, err := worker.Explain(s.t.Context(), "", release.Keys)
		s.check(errors.Join(err, worker.Close()))
		for _, explanation := range explanations {
			text, err := json.Marshal(explanation)
			s.check(err)
			explained = append(explained, text...)
		}
	}
	return release.Ask(s.t, s.database, explained)
}

func TestDumpsOfEarlierReleasesUpgradeWithNothingReadOrLost(t *testing.T) {
	if *writeRelease != "" {
		for mode, settings := range release.Modes {
			t.Run(mode, func(t *testing.T) { newEmptyShop(t, settings).writeDumpAndRecord(mode) })
		}
		return
	}
	restored(t, func(t *testing.T, s *shop, dump release.Dump) {
		const untouched = `select xmin, * from orders order by _file_id, _line; select * from orderly.days order by day`
		before := s.query(untouched)
		s.wrote(s.syncRejects("rejected.csv"), 0, 0, 0)
		equal(t, "downloads", s.bucket.Downloads(), nil)
		equal(t, "answers", s.answers(), dump.Dumped)
		s.want(untouched, before...)
		equal(t, "faults of origins", s.originFaults(), nil)
		s.verified()

		release.Withdraw(s.bucket)
		s.syncRejects("rejected.csv")
		equal(t, "answers after winners were withdrawn", s.answers().WithoutOrigins(), dump.Withdrawn.WithoutOrigins())
		s.want(`select amount from orders where id in (1, 2, 5, 7) group by id, amount order by id`, "10", "20", "1.0", "70")
		s.verified()

		s.ends(Attention, s.tryReingest(ReingestOptions{Globs: []string{"repaired.csv"}}))
		equal(t, "answers after the repairs were applied again", s.answers().WithoutOrigins(), dump.Withdrawn.WithoutOrigins())
	})
}

func TestUpgradeStoresEachRepeatedRowOnce(t *testing.T) {
	restored(t, func(_ *testing.T, s *shop, dump release.Dump) {
		s.syncRejects("rejected.csv")
		if dump.Keyed() {
			twins := s.has("many") || !strings.HasPrefix(dump.Name, "1/") // format 2 stored them with one row per key too
			s.want(release.DistinctQuery(s.kept()), fmt.Sprint(dump.Dumped.Distinct(twins)))
		}
		s.want(`select relname from pg_class where relname like 'orders\_aside\_%' and relkind = 'r'`)
	})
}

func TestVerifyAndExplainLeaveTheUpgradeToSync(t *testing.T) {
	restored(t, func(t *testing.T, s *shop, dump release.Dump) {
		before := s.query(everything)
		worker := s.open()
		_, err := worker.Verify(t.Context(), VerifyOptions{})
		mentions(t, fmt.Sprint(err), "`orderly sync` upgrades it")
		if dump.Keyed() {
			_, err = worker.Explain(t.Context(), "", release.Keys)
			mentions(t, fmt.Sprint(err), "`orderly sync` upgrades it")
		}
		s.check(worker.Close())
		s.want(everything, before...)

		s.syncRejects("rejected.csv")
		equal(t, "unverifiable", s.verified().Unverifiable, []string{"1.csv", "2.csv", "rejected.csv"})
	})
}

func TestDryRunMayBeTheFirstCommandAfterAnUpgrade(t *testing.T) {
	restored(t, func(t *testing.T, s *shop, dump release.Dump) {
		release.Withdraw(s.bucket)
		before := s.query(everything)
		predicted := s.ends(Attention, s.trySync(SyncOptions{DryRun: true}))
		equal(t, "files", predicted.Files, []string{"3.csv", "4.csv"})
		s.want(everything, before...)

		result := s.syncRejects("rejected.csv")
		equal(t, "days", predicted.Days, result.Days)
		equal(t, "rows in and out", []int64{predicted.RowsInserted, predicted.RowsDeleted}, []int64{result.RowsInserted, result.RowsDeleted})
		equal(t, "answers", s.answers().WithoutOrigins(), dump.Withdrawn.WithoutOrigins())
	})
}

func TestFirstNightAfterAnUpgradeWritesOnlyWhatChanged(t *testing.T) {
	restored(t, func(t *testing.T, s *shop, dump release.Dump) {
		path, unchanged := "4.csv", int64(6)
		if dump.Keyed() {
			path = "5.csv"
		}
		if dump.Keyed() && !s.has("many") {
			unchanged = 4 // orders 4 and 9 have two rows each
		}
		s.settings += unjudged
		release.Repeat(s.bucket, path)
		result := s.syncRejects("rejected.csv")
		equal(t, "downloads", s.bucket.Downloads(), []string{"in/" + path})
		s.wrote(result, 2, 1, unchanged)
		equal(t, "days", result.Days, []string{"2026-04-01", "2026-04-03"})
		s.verified()
	})
}

func (s *shop) writeDumpAndRecord(mode string) {
	program := *releasedCommand
	if program == "" {
		program = testrig.Binary(s.t)
	}
	command := func(args ...string) []byte {
		cmd := exec.CommandContext(s.t.Context(), program, slices.Concat(args, []string{"--json", "-c", s.configFile()})...)
		output, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != 3 { // a file stands rejected
			s.check(err)
		}
		return output
	}
	ask := func() release.Answers {
		if !s.has("key:") {
			return release.Ask(s.t, s.database, nil)
		}
		return release.Ask(s.t, s.database, command(append([]string{"explain"}, release.Keys...)...))
	}
	stem := filepath.Join(*writeRelease, mode)
	release.Play(s.t, s.database, s.bucket, func() { command("sync") })
	s.addToReleases(stem+".sql", s.dump())
	record := release.Record{Dumped: ask()}
	release.Withdraw(s.bucket)
	command("sync")
	record.Withdrawn = ask()
	text, err := json.MarshalIndent(record, "", "  ")
	s.check(err)
	s.addToReleases(stem+".json", append(text, '\n'))
}
