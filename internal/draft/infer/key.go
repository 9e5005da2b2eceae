package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
)

// fewRows is how many values may all differ by chance.
const fewRows = 10

// key is columns that may identify rows.
type key struct {
	columns []string
	id      identity
}

// noKey tells rows apart by all their values.
var noKey = key{id: byContent}

func (k key) String() string { return "[" + strings.Join(k.columns, ", ") + "]" }

// keyChooser works out `key` and `rows_per_key`.
type keyChooser struct {
	*plan
	*survey
	shops []string // the columns that name the shop, with which every key starts
}

func (c *keyChooser) keyOf(id identity, positions ...int) key {
	columns := slices.Clone(c.shops)
	for _, i := range positions {
		columns = append(columns, c.table.Columns[i].Name)
	}
	return key{columns, id}
}

// chooseKey sets the key, and returns which rows are the same under it.
func (p *plan) chooseKey(s *survey, shops []string) (identity, error) {
	c := &keyChooser{plan: p, survey: s, shops: shops}
	chosen, err := c.choose()
	if err != nil {
		return nil, err
	}
	isOurChoice := len(chosen.columns) > 0 && len(p.flags.Key) == 0
	if isOurChoice && !p.isReference && c.isReused(chosen) {
		delete(p.hints, "key")
		p.decide("key", fmt.Sprintf("if every row counts, since most values of %s that come again have other dates or amounts; or %[1]s, if a later export replaces them", chosen))
		chosen = noKey
		p.table.ManyRowsPerKey = false
		delete(p.hints, "rows_per_key")
	}
	p.table.Key = chosen.columns
	return chosen.id, nil
}

func (c *keyChooser) choose() (key, error) {
	if len(c.order) == 0 {
		return noKey, nil
	}
	order := c.keyOf(byOrder, c.order...)
	within := c.repeatsOf(byOrder)
	if c.isReference {
		return c.keyOfReference(order, within), nil
	}
	if c.isGuess {
		guess := c.tryGuess(order, within)
		isProved := len(guess.columns) > 0 && c.hints["key"] == ""
		if isProved || c.evidence == nil {
			return guess, nil
		}
		c.trustValues(order)
	}
	hasLineID := c.own >= 0 && lineID.MatchString(c.table.Columns[c.own].Name)
	hasItems := len(c.items) > 0 || c.line >= 0 || hasLineID
	isChangeFeed := within.versions > 0 && within.lines == 0
	if c.dayColumn().FillDown || hasItems && !isChangeFeed {
		return c.keyOfLines(order, within), nil
	}
	if own, has := c.ownKey(); has && !c.determines(byOrder, byOwnID) {
		if c.determines(byOrder, byMoment) {
			c.decide("key", fmt.Sprintf("if each row counts; or %s, if the rows of an order are its versions", order))
		}
		return own, nil
	}
	return c.keyOfOrders(order, within)
}

// ownKey is a row's own id, unless that is a mere count of the rows in each file.
func (c *keyChooser) ownKey() (key, bool) {
	if c.own < 0 || !c.determines(byOwnID, byOrder) || c.repeatsOf(byOwnID).tied > 0 {
		return noKey, false
	}
	return c.keyOf(byOwnID, c.own), true
}

// tryGuess takes a column that is not named like a key only if the exports bear it out.
func (c *keyChooser) tryGuess(guess key, within repeats) key {
	again := c.recurrencesOf(guess.id)
	comesAgain := again.all > 0 && !most(again.moved, again.all)
	isUnique := within.all == 0
	isStable := again.moved == 0 && again.unchanged > fewRows
	rowsChange := comesAgain && again.unchanged < again.all
	switch {
	case isUnique && isStable && !c.namesEvents():
		return guess
	case isUnique && rowsChange:
		c.decide("key", "if it identifies a row, which later exports change; or [], if every row counts")
		return guess
	case rowsChange || c.version >= 0:
		c.decide("key", "if every row counts; rows seem to change, so name the columns that identify one")
	}
	return noKey
}

// trustValues is for a column whose values look like the orders' ids, though its name says nothing.
func (c *keyChooser) trustValues(order key) {
	delete(c.hints, "key")
	if c.evidence.areSure() && !c.namesEvents() {
		c.doubt("%s is taken for the order's id, since its values count on from row to row; check `key`", order)
		return
	}
	c.decide("key", "if it identifies an order, as its values suggest; or [], if every row counts")
}

// keyOfOrders chooses the key where nothing suggests that the rows are the lines of orders.
func (c *keyChooser) keyOfOrders(order key, within repeats) (key, error) {
	if within.all == 0 {
		return order, nil
	}
	where := fmt.Sprintf("lines %d and %d of %s", within.example[0].number, within.example[1].number, within.in)
	switch {
	case within.versions > 0 && within.tied > 0:
		c.table.Accept = append(c.table.Accept, hold.Ties)
		c.decide("accept", "if the last of an order's rows with one version is the newest; if they are its lines, add the column that tells them apart to `key`")
	case within.versions > 0: // `version` tells the rows apart
	case within.moments > 0 && len(c.flags.Key) > 0:
		return noKey, config.Errorf("--key: %s have the same %s, and rows that do so differ in %s, so they are not the lines of one order; add a column to --key",
			where, strings.Join(order.columns, " and "), c.table.Day)
	case within.moments > 0:
		c.decide("key", fmt.Sprintf("if every row counts, as %s do with one id; or %s with `version: %s`, if only the latest does", where, order, c.table.Day))
		return noKey, nil
	default:
		c.table.ManyRowsPerKey = true
		c.decide("rows_per_key", fmt.Sprintf("if %s are lines of one order; or one, with `accept: [ties]`, if only the last counts", where))
	}
	return order, nil
}

// keyOfLines chooses the key where the rows are the lines of orders. It takes the order's id if
// each order is exported whole, since a line that an order loses then leaves the table too.
func (c *keyChooser) keyOfLines(order key, within repeats) key {
	again := c.recurrencesOf(byOrder)
	changeAlone := within.relisted > 0 || within.versions > 0 && again.whole == 0
	comeApart := again.partial > again.whole || again.split > 0 || within.days > 0
	if !comeApart && !changeAlone {
		c.table.ManyRowsPerKey = true
		return order
	}
	if own, has := c.ownKey(); has {
		return own
	}
	if c.line >= 0 && c.repeatsOf(byLine).tied == 0 {
		return c.keyOf(byLine, append(slices.Clone(c.order), c.line)...)
	}
	const whole = "each export has all the present lines of its orders, and no others"
	if len(c.flags.Key) == 0 && c.itemsAreFilled && c.repeatsOf(byItem).tied == 0 {
		c.decide("key", fmt.Sprintf("if lines are exported one by one; or %s with `rows_per_key: many`, if %s", order, whole))
		return c.keyOf(byItem, slices.Concat(c.order, c.items)...)
	}
	c.table.ManyRowsPerKey = true
	c.decide("rows_per_key", "if "+whole+"; if lines are exported one by one, put what identifies a line in `key`, or set no key")
	return order
}

// isReused reports whether a key's values stand for other things in later exports,
// as when each file counts from 1, or each is another shop's.
func (c *keyChooser) isReused(k key) bool {
	again := c.recurrencesOf(k.id)
	if again.all == 0 {
		return false
	}
	day := c.dayColumn()
	dayMoves := day.FromPath != nil || stampWords.MatchString(day.Name) || updateWords.MatchString(day.Name)
	ids := 0
	for _, e := range c.exports[1:] {
		ids += len(groupsOf(e.rows, k.id))
	}
	// Corrections change some amounts, but hardly those of most orders.
	allRepriced := again.unchanged == 0 && again.repriced > 2 && most(again.repriced, ids)
	return !dayMoves && most(again.moved, again.all) || allRepriced
}
