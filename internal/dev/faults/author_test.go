package faults

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// author changes a bucket at random. Its files share rows, and its orders
// wander into ever more months.
type author struct {
	*world
	dice     *rand.Rand
	exporter *model.Exporter
	past     [][]model.Row
	cleared  model.Paths // and perhaps not loaded since
}

// newAuthor also picks the settings. Of six variants in a row, dealt to the
// three modes in turn, each mode gets one with `skip` and one with `rewrite`.
func newAuthor(w *world, variant int) *author {
	a := &author{world: w, dice: dice(w.t), cleared: model.Paths{}}
	a.exporter = w.rules.Layout.Exporter(a.dice, 30, 4)
	w.rules.Skips, w.rules.Strict = variant%6 < 3, variant%4 < 2
	if variant%5 >= 3 {
		w.rules.Mode = w.rules.Mode.Unversioned()
	}
	w.follow(w.rules)
	for _, path := range paths[:5] {
		a.write(path)
	}
	return a
}

func anyVariant(t *testing.T) int { return dice(t).IntN(60) }

// Their order as bytes is not their order in English.
var paths = []string{"a.csv", "B.csv", "c.csv", "c/d.csv", "E f.csv", "g+h.csv", "é.csv", "z.csv"}

func (a *author) path() string { return paths[a.dice.IntN(len(paths))] }

func (a *author) write(path string) {
	rows := a.exporter.Novel(a.contents[a.source[path]], a.rules)
	a.past = append(a.past, rows)
	a.put(path, rows...)
}

// overwrite uploads content that loads, and was never seen before.
func (a *author) overwrite() {
	a.exporter.Months += a.dice.IntN(2)
	a.write(a.path())
}

// change does a few things of any kind, and leaves at least one file to load.
func (a *author) change() {
	for range a.dice.IntN(4) {
		switch path := a.path(); a.dice.IntN(9) {
		case 0:
			a.delete(path)
		case 1:
			a.spoil(path)
		case 2:
			a.put(path)
		case 3:
			a.put(path, a.past[a.dice.IntN(len(a.past))]...)
		case 4:
			a.clearEntries(path)
		case 5:
			a.rules.Skips = !a.rules.Skips
			a.follow(a.rules)
		default:
			a.put(path, a.exporter.Next(a.contents[a.source[path]], a.rules)...)
		}
	}
	a.overwrite()
}

func (a *author) clearEntries(fromPath string) {
	if !a.created {
		return
	}
	for _, path := range a.query(fmt.Sprintf(`delete from orderly.manifest where path >= '%s' returning path`, fromPath)) {
		a.cleared[path] = true
	}
}
