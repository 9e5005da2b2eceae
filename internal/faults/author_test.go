package faults

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/orderly/orderly/internal/testrig/model"
)

// author changes a bucket at random. Its few keys and versions make rows
// compete and tie, and its orders wander into ever more months.
type author struct {
	*world
	dice   *rand.Rand
	months int
	past   [][]model.Row
}

func newAuthor(w *world) *author {
	a := &author{world: w, dice: dice(w.t), months: 4}
	for _, path := range paths[:5] {
		a.put(path, a.rows()...)
	}
	return a
}

// Their order as bytes is not their order in English.
var paths = []string{"a.csv", "B.csv", "c.csv", "c/d.csv", "E f.csv", "g+h.csv", "é.csv", "z.csv"}

func (a *author) path() string { return paths[a.dice.IntN(len(paths))] }

func (a *author) rows() []model.Row {
	rows := make([]model.Row, 1+a.dice.IntN(25))
	for i := range rows {
		day := time.Date(2021, time.Month(1+a.dice.IntN(a.months)), 1+27*a.dice.IntN(2), 0, 0, 0, 0, time.UTC)
		rows[i] = order(a.dice.Int64N(60), day.Format(time.DateOnly), a.dice.IntN(4), a.dice.IntN(100)-5)
		if a.dice.IntN(12) == 0 {
			rows[i].Status = "cancelled"
		}
	}
	a.past = append(a.past, rows)
	return rows
}

// overwrite uploads content that was never seen before.
func (a *author) overwrite() {
	a.months += a.dice.IntN(2)
	a.put(a.path(), a.rows()...)
}

// change does a few things of any kind, and leaves at least one file to load.
func (a *author) change() {
	for range a.dice.IntN(3) {
		switch path := a.path(); a.dice.IntN(6) {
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
		default:
			a.overwrite()
		}
	}
	a.overwrite()
}

func (a *author) clearEntries(fromPath string) {
	if a.created {
		a.query(fmt.Sprintf(`delete from orderly.manifest where path >= '%s'`, fromPath))
	}
}
