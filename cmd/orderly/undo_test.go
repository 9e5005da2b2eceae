package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"testing"
)

func TestUndoFindsTheTableOfARun(t *testing.T) {
	s := newTwoShops(t)
	s.export("west", 25)
	var result struct{ Run int }
	if err := json.Unmarshal([]byte(s.orderly(0, "sync", "--table", "west", "--json").stdout), &result); err != nil {
		t.Fatal(err)
	}
	run := strconv.Itoa(result.Run)

	has(t, s.orderly(2, "undo", "all.csv").stderr, "not the number of a run", "--path")
	has(t, s.orderly(2, "undo", "--path", "all.csv").stderr, "--table")
	has(t, s.orderly(2, "undo", run, "--table", "east").stderr, "another table, west")
	has(t, s.orderly(3, "undo", run, "--dry-run").stdout, "west (dry run): would undo 1 file, 1 put back", "2026-03-01  0 in, 5 out")
	s.hasOrders("1-20", "1-25")

	has(t, s.orderly(3, "undo", run, "--json").stdout, `"undone":["all.csv"],"restored":["all.csv"]`)
	s.hasOrders("1-20", "1-20")
	has(t, s.orderly(3, "status").stdout, "all.csv (undone)", "`orderly accept --table west all.csv`")
}

func TestStatusNamesARetirementThatIsHeld(t *testing.T) {
	s := newTwoShops(t)
	s.configure(shopSettings + ", retain: 1d")
	s.orderly(3, "sync")
	has(t, s.orderly(3, "status").stdout, "the retirement of old months is held", "would take 2026-03 out", "`orderly sync --allow-mass-delete --table east`")
	has(t, s.orderly(2, "sync", "--allow-mass-delete").stderr, "east, west", "--table")

	has(t, s.orderly(0, "sync", "--allow-mass-delete", "--table", "east").stdout, "retired: 2026-03")
	s.hasOrders("none", "1-20")
	s.orderly(0, "status", "--table", "east")
	s.configure(shopSettings)
	s.orderly(0, "status", "--table", "west")
}

func TestStatusNamesUnusedFilesOnceTheyOutgrowTheTable(t *testing.T) {
	s := newTwoShops(t)
	for day := 2; day <= 4; day++ {
		text := "id,day\n"
		for id := range 20 {
			text += fmt.Sprintf("%d,2026-03-0%d\n", id+1, day)
		}
		s.write(fmt.Sprintf("east/later-%d.csv", day), text)
	}
	s.orderly(0, "sync")
	s.run(0, "rm", "east/all.csv", "east/later-2.csv")
	s.orderly(0, "sync")
	has(t, s.orderly(0, "status").stdout, "about 40 rows", "`orderly purge --unused --table east`")

	has(t, s.orderly(0, "purge", "--unused", "--table", "east").stdout, "2 removed", "no rows changed", "unused: all.csv", "unused: later-2.csv")
	s.hasOrders("1-20", "1-20")
	has(t, s.orderly(0, "status", "--json", "--table", "east").stdout, `"warnings":[]`)
}
