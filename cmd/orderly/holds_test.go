package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// twoShops has the tables east and west, each with one file of 20 orders.
type twoShops struct {
	*folder
	database string
}

const shopSettings = "columns: {id: bigint, day: date}, day: day, key: id"

func newTwoShops(t *testing.T) twoShops {
	testrig.SkipIfShort(t)
	s := twoShops{newFolder(t), testrig.Database(t)}
	s.configure(shopSettings)
	s.export("east", 20)
	s.export("west", 20)
	s.orderly(0, "sync")
	return s
}

func (s twoShops) configure(settings string) {
	s.write("orderly.yaml", fmt.Sprintf("database: %s\ntables:\n  east: {source: east, %[2]s}\n  west: {source: west, %[2]s}\n", s.database, settings))
}

func (s twoShops) export(shop string, orders int) {
	text := "id,day\n"
	for id := range orders {
		text += fmt.Sprintf("%d,2026-03-01\n", id+1)
	}
	s.write(shop+"/all.csv", text)
}

func (s twoShops) hasOrders(east, west string) {
	s.t.Helper()
	const ids = `select coalesce(min(id) || '-' || max(id), 'none') from `
	same(s.t, strings.Join(testrig.Query(s.t, s.database, ids+"east;"+ids+"west"), " "), east+" "+west)
}

func TestAnswerToOneTablesHoldReachesNoOther(t *testing.T) {
	s := newTwoShops(t)
	s.export("east", 2)
	has(t, s.orderly(3, "sync").stdout, "held: all.csv (shrinks): it would take 18 of the 20 orders", "`orderly accept --table east all.csv`")

	s.export("west", 0)
	s.orderly(3, "sync", "--allow-mass-delete")
	s.hasOrders("1-2", "1-20")

	s.write("east/all.csv", "id,day\n1,2026-03-01\n2,2026-03-0")
	s.write("east/more.csv", "id,day\n5,2026-03-01\n5,2026-03-02\n")
	s.orderly(3, "sync")
	for _, command := range [][]string{{"sync", "--allow-mass-delete"}, {"accept", "all.csv"}} {
		has(t, s.orderly(2, command...).stderr, "east, west", "--table")
	}
	s.hasOrders("1-2", "1-20")
	s.orderly(0, "accept", "--table", "west", "all.csv")
	s.hasOrders("1-2", "none")
}

func TestStatusNamesWhatIsHeldAndWhatWentWhileItWas(t *testing.T) {
	s := newTwoShops(t)
	s.write("east/more.csv", "id,day\n30,2026-03-01\n30,2026-03-02\n")
	for _, command := range []string{"sync", "status"} {
		var result struct {
			Held []struct{ Name, Kind, Reason string }
		}
		out := s.orderly(3, command, "--table", "east", "--json").stdout
		if err := json.Unmarshal([]byte(out), &result); err != nil || len(result.Held) != 1 {
			t.Fatalf("%s does not have one hold: %v\n%s", command, err, out)
		}
		same(t, result.Held[0].Name+" "+result.Held[0].Kind, "more.csv ties")
		has(t, result.Held[0].Reason, "line 2 and line 3 differ", "rows_per_key: many")
	}

	s.run(0, "rm", "east/more.csv")
	s.orderly(0, "sync")
	has(t, s.orderly(0, "status", "--strict").stdout, "more.csv left the source while it was held for `ties`", "orderly purge --table east more.csv")
	s.orderly(0, "purge", "--table", "east", "more.csv")
	if out := s.orderly(0, "status").stdout; strings.Contains(out, "more.csv") {
		t.Errorf("status still names the file:\n%s", out)
	}
	s.hasOrders("1-20", "1-20")
}

// dump leaves out what a transaction changes even if it is rolled back, and the keys that pg_dump makes up.
func (s twoShops) dump() string {
	text := s.run(0, testrig.RequireProgram(s.t, "pg_dump"), s.database).stdout
	return regexp.MustCompile(`(?m)^(SELECT pg_catalog.setval|\\(un)?restrict).*`).ReplaceAllString(text, "")
}

func TestCommandsThatOnlyLookChangeNothing(t *testing.T) {
	s := newTwoShops(t)
	before := s.dump()
	s.configure("columns: {id: bigint, day: date, note: text}, day: day, key: id, file_order: time")
	has(t, s.orderly(2, "verify").stderr, "changes nothing", "sync --table east --dry-run")
	has(t, s.orderly(2, "explain", "--table", "east", "1").stderr, "`orderly sync` applies them")
	s.orderly(0, "status")
	has(t, s.orderly(0, "sync", "--dry-run").stdout, "note", "stop the workers")
	same(t, s.dump(), before)

	s.configure(shopSettings)
	has(t, s.orderly(0, "verify").stdout, "east: every day matches")
	s.orderly(0, "explain", "--table", "east", "1")
	same(t, s.dump(), before)
}
