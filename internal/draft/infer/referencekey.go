package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
)

var (
	bareID      = regexp.MustCompile(`^(id|uuid|guid)$`)
	bareCode    = regexp.MustCompile(`^(code|key)$`)
	ownIDEnding = regexp.MustCompile(`^[sn]?` + idEnding)
	codeEnding  = regexp.MustCompile(`(_code|コード)$`)
)

// findReferenceID takes the column likeliest to identify a customer, a product or the like, and the next likeliest.
func (p *plan) findReferenceID(r *roles, fields []*field) {
	var found []int
	// Each call of take adds the columns that fit a weaker rule than the one before.
	take := func(fits func(position int, name string) bool) {
		for i, f := range fields {
			// NA, which was counted as a placeholder, may be Namibia's code.
			isFull := canIdentify(f) || f.kind() == config.Text && f.values+f.spelledNA == f.rows
			if isFull && fits(i, p.table.Columns[i].Name) && !slices.Contains(found, i) {
				found = append(found, i)
			}
		}
	}
	isID := func(i int, name string) bool {
		return fields[i].meaning.isID || codeEnding.MatchString(name) || thingID.MatchString(name)
	}
	take(func(_ int, name string) bool { return bareID.MatchString(name) })
	take(func(_ int, name string) bool {
		rest, isOfThing := strings.CutPrefix(name, p.thing)
		return isOfThing && ownIDEnding.MatchString(rest)
	})
	take(func(_ int, name string) bool { return name == "variant_id" || productCode.MatchString(name) })
	take(func(i int, name string) bool { return i == 0 && isID(i, name) && !p.pointsElsewhere(name) })
	take(func(_ int, name string) bool { return bareCode.MatchString(name) })

	first := p.table.Columns[0]
	mayBeID := canIdentify(fields[0]) && !first.Type.IsTime() && first.Type.Kind != config.Boolean
	r.isGuess = len(found) == 0
	if r.isGuess && mayBeID {
		found = []int{0}
	}
	r.order = found[:min(len(found), 1)]
	if len(found) > 1 {
		r.own = found[1]
	}
}

// pointsElsewhere reports whether a column is the id of another kind of thing, as store_id is among customers.
func (p *plan) pointsElsewhere(column string) bool {
	areBothParties := partyID.MatchString(column) && partyID.MatchString(p.thing)
	return p.thing != "" && thingID.MatchString(column) && !areBothParties
}

// keyOfReference is for rows that each describe one thing, and so are no lines of anything.
func (c *keyChooser) keyOfReference(id key, within repeats) key {
	switch {
	case c.isGuess && within.tied > 0:
		return noKey
	case c.isGuess:
		if c.recurrencesOf(id.id).unchanged <= fewRows {
			c.decide("key", "if it identifies a row, as it does in the sample; or [], if every row counts")
		}
		return id
	}
	if own, has := c.ownKey(); has && within.all > 0 && !c.determines(byOrder, byOwnID) {
		return own // a product with a row for each variant
	}
	if within.tied > 0 {
		c.table.Accept = append(c.table.Accept, hold.Ties)
		c.decide("accept", fmt.Sprintf("if only the last row with one key counts, as of lines %d and %d of %s; else add the column that tells them apart to `key`",
			within.example[0].number, within.example[1].number, within.in))
	}
	again := c.recurrencesOf(id.id)
	mayCountRows := len(c.flags.Key) == 0 && c.version < 0 && bareID.MatchString(c.table.Columns[c.order[0]].Name)
	if mayCountRows && again.all > 2 && again.unchanged == 0 {
		c.decide("key", "if it identifies a row, although all that come again have changed; or [], if each file counts from 1")
	}
	return id
}
