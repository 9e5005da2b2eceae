package faults

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestKillsAmongLineItemsEndAsTheModelSays(t *testing.T) {
	t.Parallel()
	struck := newScore(t)
	inRounds(t, scale(3, 12), never, func(t *testing.T, n int) {
		w, dice := newWorld(t, model.NoKey), dice(t)
		rules := model.EachRules{Keyed: n%3 > 0, Skips: n%2 == 0, Replaces: []string{"", "days", "", "table"}[n%4]}
		rules.Tolerant = rules.Replaces == ""
		w.configure(rules.Settings())
		t.Log(rules.Settings())
		w.sync().wantExit(exitDone)
		shown := func() []string {
			return slices.Sorted(slices.Values(w.query(`select id, version, day, sku, qty, coalesce(note, '') from orders`)))
		}

		shop, stored, statements := model.EachShop{Dice: dice, Tolerant: rules.Tolerant}, model.EachFiles{}, 100
		for range scale(5, 24) {
			path, due := fmt.Sprint("f", dice.IntN(4), ".jsonl"), maps.Clone(stored)
			due[path] = shop.Export(stored[path])
			w.upload(path, []byte(model.EachContent(due[path])))
			if w.killSomewhere(dice, statements).killed {
				struck.add("kill", true, len(stored) == 0)
				if rows := shown(); !slices.Equal(rows, rules.Table(stored)) {
					wantLines(t, "after a kill", rows, rules.Table(due)...)
				}
			}
			o := w.sync("--allow-mass-delete").wantExit(exitDone)
			stored, statements = due, max(o.statements, 100)
			wantLines(t, "the table", shown(), rules.Table(stored)...)
		}
		w.wantNoRunLeftRunning()
	})
}
