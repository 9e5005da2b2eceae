package status

import (
	"fmt"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/config"
)

func tableWith(t *testing.T, settings string) *config.Table {
	t.Helper()
	cfg, err := config.Parse("orderly.yaml", fmt.Appendf(nil,
		"database: embedded\ntables: {orders: {source: in, day: d, columns: {id: bigint, d: timestamptz}, %s}}", settings))
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Tables[0]
}

// known is the facts of a table with one source.
type known struct {
	tableFacts
	sourceFacts
}

func (k known) judge(table *config.Table, replica Replica) Health {
	return judge(table, facts{k.tableFacts, []source{{table, k.sourceFacts}}}, replica)
}

func at(text string) *time.Time {
	parsed, err := time.Parse("Mon 2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return &parsed
}

func TestEachReasonHasItsCause(t *testing.T) {
	now, failed := *at("Tue 2026-03-10 12:00"), &ending{Status: "failed"}
	ago := func(hours time.Duration) *time.Time { return new(now.Add(-hours * time.Hour)) }
	const extract = "key: id, version: d, extract: {database: host=shop, table: live}"
	for _, c := range []struct {
		name, settings string
		change         func(*known)
		want           string
		alarming       bool
	}{
		{"nothing is wrong", "fresh_within: 2h, files_due: 2h", func(*known) {}, "[]", false},
		{"it has never run", "files_due: 2h", func(f *known) { *f = known{tableFacts: tableFacts{Now: now}} }, "[stale overdue]", true},
		{"sweeps have stopped", "fresh_within: 2h", func(f *known) { f.LastSuccess = ago(3) }, "[stale]", true},
		{"uploads have stopped", "files_due: 2h", func(f *known) { f.LastFile = ago(3) }, "[overdue]", true},
		{"no file is due", "", func(f *known) { f.LastFile = ago(3000) }, "[]", false},
		{"a file is rejected", "", func(f *known) { f.Rejected = 1 }, "[rejected]", true},
		{"the run failed", "", func(f *known) { f.LastRun = failed }, "[failing]", false},
		{"the extract before a good sweep failed", extract, func(f *known) { f.LastExtract = failed }, "[failing]", false},
		{"both failed", extract, func(f *known) { f.LastRun, f.LastExtract = failed, failed }, "[failing]", false},
		{"an extract failed that is no longer set", "", func(f *known) { f.LastExtract = failed }, "[]", false},
		{"it was written to by hand", "", func(f *known) { f.MayBeEdited = true }, "[edited]", true},
		{"it differs from what orderly wrote", "", func(f *known) { f.EditedRows = 1 }, "[edited]", true},
		{"a file could not be read by an earlier run", "", func(f *known) { f.Unread = &unread{Files: 1} }, "[failing]", false},
		{"a rejected file has expired", "", func(f *known) { f.GoneRejected = 1 }, "[rejected]", true},
		{"a file is held", "", func(f *known) { f.HeldContents = 1 }, "[held]", true},
		{"a removal is held", "on_delete: remove", func(f *known) { f.HeldFiles = 11 }, "[held]", true},
		{"the settings no longer delete", "", func(f *known) { f.HeldFiles = 11 }, "[]", false},
		{"a header has come", "", func(f *known) { f.NewHeaders = []string{"Coupon"} }, "[new_column]", true},
		{"it is declared now", "", func(f *known) { f.NewHeaders = []string{"ID"} }, "[]", false},
		{"it is ignored now", "ignore_columns: [cou*]", func(f *known) { f.NewHeaders = []string{"Coupon"} }, "[]", false},
		{"such are added now", "on_new_column: add", func(f *known) { f.NewHeaders = []string{"Coupon"} }, "[]", false},
		{"a delivery is under way", "delivery: {marker: _SUCCESS}", func(f *known) { f.WaitingSince = ago(23) }, "[]", false},
		{"a delivery is stuck", "delivery: {marker: _SUCCESS}", func(f *known) { f.WaitingSince = ago(24) }, "[waiting]", false},
	} {
		f := known{tableFacts{Now: now, LastSuccess: ago(1), LastRun: &ending{Status: "success"}}, sourceFacts{LastFile: ago(1)}}
		c.change(&f)
		h := f.judge(tableWith(t, c.settings), Replica{})
		if fmt.Sprint(h.Reasons) != c.want || h.Alarming() != c.alarming || h.Well() != (c.want == "[]") {
			t.Errorf("%s: %v, alarming: %t, well: %t", c.name, h.Reasons, h.Alarming(), h.Well())
		}
	}
}

func TestDeadlinesAreInTheTablesZoneAndEachNeedsAFile(t *testing.T) {
	table := tableWith(t, `timezone: Asia/Tokyo, files_due: "0 15 * * 1-5"`) // 06:00 UTC
	for _, c := range []struct {
		last, now string
		overdue   bool
	}{
		{"Mon 2026-03-09 05:00", "Tue 2026-03-10 05:59", false},
		{"Mon 2026-03-09 05:00", "Tue 2026-03-10 06:00", true},
		{"Tue 2026-03-10 07:00", "Tue 2026-03-10 08:00", false}, // it came late
		{"Tue 2026-03-10 07:00", "Thu 2026-03-12 06:01", true},
		{"Fri 2026-03-13 05:00", "Mon 2026-03-16 05:59", false},
		{"Fri 2026-03-13 05:00", "Mon 2026-03-16 06:01", true},
		{"Sat 2026-03-14 05:00", "Mon 2026-03-16 06:01", false},
	} {
		h := known{tableFacts{Now: *at(c.now), LastSuccess: at(c.now)}, sourceFacts{LastFile: at(c.last)}}.judge(table, Replica{})
		if h.Alarming() != c.overdue {
			t.Errorf("the last file on %s, seen on %s: %v", c.last, c.now, h.Reasons)
		}
	}
}

func TestWhatOneReplicaKnowsIsAFindingButNoReason(t *testing.T) {
	now := time.Now()
	for _, replica := range []Replica{{Halted: "newer settings"}, {Outages: []Outage{{"its bucket", "refused"}}}, {Unsent: Unsent{Messages: 2}}} {
		h := known{tableFacts: tableFacts{Now: now, LastSuccess: &now}}.judge(tableWith(t, ""), replica)
		if h.Verdict() != "needs attention" || len(h.Reasons) > 0 {
			t.Errorf("%+v: %s, %v", replica, h.Verdict(), h.Reasons)
		}
	}
}
