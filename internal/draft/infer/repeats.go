package infer

import "slices"

// repeats counts the ids that have several rows within one export, by how those rows differ.
type repeats struct {
	all      int
	lines    int // they differ in what was bought
	versions int // in their version
	moments  int // in the value of the day column
	days     int // in their day
	relisted int // one line has several versions
	tied     int // they differ in content, but not in version

	in      string // the export that has the first such id
	example group  // that id's rows
}

func (s *survey) repeatsOf(id identity) (r repeats) {
	bought := func(row *sampledRow) uint64 { return combine(row.item, row.line) }
	byVersion := func(row *sampledRow) uint64 { return uint64(row.version) }
	for _, e := range s.exports {
		for _, g := range groupsOf(e.rows, id) {
			if len(g) == 1 {
				continue
			}
			isFirst := r.all == 0 || r.in == e.name && g[0].number < r.example[0].number
			if isFirst {
				r.in = e.name
				r.example = g
			}
			r.all++
			count(&r.lines, g.variesIn(bought))
			count(&r.versions, g.hasVersions())
			count(&r.moments, g.variesIn(byMoment))
			count(&r.days, g.variesIn(byDay))
			count(&r.relisted, someGroup(g, bought, group.hasVersions))
			count(&r.tied, someGroup(g, byVersion, func(g group) bool { return g.variesIn(byContent) }))
		}
	}
	return r
}

// someGroup reports whether a condition is true of the rows of some identity.
func someGroup(rows []*sampledRow, id identity, isTrue func(group) bool) bool {
	for _, g := range groupsOf(rows, id) {
		if isTrue(g) {
			return true
		}
	}
	return false
}

// recurrences counts the ids that come again in a later export, by how they come.
type recurrences struct {
	all          int
	unchanged    int
	moved        int // with another value in the day column
	repriced     int // with other amounts, and no newer version
	whole        int // with all of several lines, or with one that is unchanged
	partial      int // without a line, and with none that is unchanged
	split        int // with other lines only, in another file of the same upload
	lostVersions int // changed, and without the version that they had
}

func (r *recurrences) add(again recurrence) {
	was, is := again.was, again.is
	bought := func(row *sampledRow) uint64 { return combine(combine(row.item, row.line), row.own) }
	lines := groupsOf(is, bought)
	lacksLine := slices.ContainsFunc(was, func(row *sampledRow) bool { return lines[bought(row)] == nil })
	// An order that lost a line has the others as they were, and perhaps with a new version.
	keepsLine := was.shares(is, func(row *sampledRow) uint64 { return combine(bought(row), row.money) })
	isWhole := !lacksLine || keepsLine && len(is) > 1
	isUnchanged := was.equals(is, byContent)

	r.all++
	count(&r.unchanged, isUnchanged)
	count(&r.moved, !was.shares(is, byMoment))
	count(&r.repriced, !was.equals(is, byMoney) && is.version() <= was.version())
	count(&r.whole, len(was) > 1 && isWhole)
	count(&r.partial, !isWhole)
	count(&r.split, again.earlier.upload == again.later.upload && !was.shares(is, bought))
	count(&r.lostVersions, !isUnchanged && is.version() == noVersion && was.version() != noVersion)
}

func (s *survey) recurrencesOf(id identity) (r recurrences) {
	s.eachRecurrence(id, r.add)
	return r
}
