package main

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// waitingIn returns "name: reason" of each delivery that waits, by a command's JSON.
func waitingIn(t *testing.T, out output) string {
	t.Helper()
	var result struct {
		Waiting []struct{ Name, Reason string }
	}
	if err := json.Unmarshal([]byte(out.stdout), &result); err != nil || result.Waiting == nil {
		t.Fatalf("no list under waiting: %v\n%s", err, out.stdout)
	}
	var all []string
	for _, d := range result.Waiting {
		all = append(all, d.Name+": "+d.Reason)
	}
	return strings.Join(all, "\n")
}

func TestSyncAndStatusSayWhatWaits(t *testing.T) {
	const waits = "dt=2026-03-01: there is no _SUCCESS in its folder or above: let the export finish, or write that file"
	e := newExporter(t, "Spark")
	e.sparkPart("03-01", 0, "f3a1", sparkRow{1, 10})
	has(t, e.syncs(), "\n  waiting: "+waits+"\n")
	has(t, e.orderly(0, "status").stdout, "\n  waiting       "+waits+"\n")
	same(t, waitingIn(t, e.orderly(0, "sync", "--json")), waits)
	same(t, waitingIn(t, e.orderly(0, "status", "--json")), waits)

	for day := 2; day <= 22; day++ {
		e.sparkPart(fmt.Sprintf("03-%02d", day), 0, "f3a1")
	}
	for _, command := range []string{"sync", "status"} {
		has(t, e.orderly(0, command).stdout, "dt=2026-03-20: ", "and 2 more waiting deliveries; see --json")
	}

	e.put("_SUCCESS", "")
	same(t, waitingIn(t, e.orderly(0, "sync", "--json")), "")
	same(t, waitingIn(t, e.orderly(0, "status", "--json")), "")
	e.holds("1|03-01|10.00")
}

func TestFormerContentIsExplainedAndPurgedByItsETag(t *testing.T) {
	e := newExporter(t, "A rolling window in one file", "replaces: days", "key: order_id")
	var etags []string
	for _, content := range []string{orders("1,2026-03-01,10", "2,2026-03-02,20"), orders("2,2026-03-02,99", "9,2026-03-02,90"), orders("3,2026-03-03,30")} {
		e.put("last30.csv", content)
		e.orderly(0, "sync")
		etags = append(etags, fmt.Sprintf("%x", md5.Sum([]byte(content))))
	}
	e.holds("1|03-01|10.00", "2|03-02|99.00", "3|03-03|30.00", "9|03-02|90.00")
	has(t, e.orderly(0, "explain", "2").stdout, "last30.csv line 2, former content "+etags[1]+": wins", "last30.csv line 3, former content "+etags[0]+": ")
	has(t, e.orderly(0, "explain", "--json", "9").stdout, `"missing":true`, `"etag":"`+etags[1]+`"`)
	has(t, e.orderly(0, "explain", "3").stdout, "last30.csv line 2: wins")

	has(t, e.orderly(2, "purge", "last30.csv", "other.csv", "--etag", etags[1]).stderr, "one path")
	has(t, e.orderly(2, "purge", "last30.csv", "--etag", "").stderr, "ETag")
	has(t, e.orderly(0, "purge", "last30.csv", "--etag", etags[2]).stdout, "not purged")
	e.orderly(0, "purge", "last30.csv", "--etag", etags[1])
	e.holds("1|03-01|10.00", "2|03-02|20.00", "3|03-03|30.00")
}

func TestHeldSnapshotExits3UntilItIsAllowed(t *testing.T) {
	e := newExporter(t, "Full snapshots")
	var rows, loaded []string
	for id := range 12 {
		rows, loaded = append(rows, fmt.Sprintf("%d,2026-03-01,1", id)), append(loaded, fmt.Sprintf("%d|03-01|1.00", id))
	}
	e.put("all-2026-03-01.csv", orders(rows...))
	e.syncs(loaded...)
	e.put("all-2026-03-02.csv", orders(rows[0]))
	has(t, e.orderly(3, "sync").stdout, "held: all-2026-03-02.csv (shrinks): it would take 11 of the 12 orders", "`orderly accept all-2026-03-02.csv`")
	e.holds(loaded...)
	e.orderly(0, "sync", "--allow-mass-delete")
	e.holds(loaded[0])
}
