package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/value"
)

// nearDays is how far the date in an export's name usually lies from its last row, at most.
const nearDays = 35

func dateIn(name, pattern string) (calendar.Day, bool) {
	t, found := value.FindTime(name, pattern)
	return calendar.Date(t.Date()), found && 1990 <= t.Year() && t.Year() < 2100
}

// findDatePatterns returns the spellings of a date that the names have: all of them, or failing that most.
func findDatePatterns(names []string) []string {
	names = spread(names, 200)
	for _, spellings := range fileorder.Spellings() {
		if best := commonestSpellings(spellings, names); len(best) > 0 {
			return best
		}
	}
	return nil
}

// commonestSpellings returns those that the most names have, if that is over half of them.
func commonestSpellings(spellings, names []string) (best []string) {
	mostFound := 0
	for _, pattern := range spellings {
		found := 0
		for _, name := range names {
			_, has := dateIn(maskRandom(name), pattern)
			count(&found, has)
		}
		switch {
		case !most(found, len(names)):
		case found > mostFound:
			best = []string{pattern}
			mostFound = found
		case found == mostFound:
			best = append(best, pattern)
		}
	}
	return best
}

// likelyOrder is the best that is known of `file_order`, so far.
func (p *plan) likelyOrder() fileorder.Order {
	switch {
	case p.table.FileOrder != config.ByName:
		return fileorder.Order(p.table.FileOrder)
	case len(p.datePatterns) > 0:
		return fileorder.Order(p.datePatterns[0])
	case p.namesTellNoOrder():
		return fileorder.Order(config.ByTime)
	}
	return fileorder.Order(config.ByName)
}

// namesTellNoOrder reports whether most exports' names are random, or have a month without a year.
func (p *plan) namesTellNoOrder() bool {
	unordered := 0
	for _, name := range p.names {
		stem := withoutEnding(name)
		before, _, isMasked := strings.Cut(maskMonths(maskRandom(stem)), "*")
		// A counter or a time that comes first sets the order.
		count(&unordered, isMasked && !digits.MatchString(before))
	}
	return most(unordered, len(p.names))
}

// settleFileOrder sets `file_order` where names do not sort as the exports were made.
func (p *plan) settleFileOrder(s *survey) {
	if len(p.datePatterns) > 0 && p.useDatePattern(s) {
		return
	}
	p.datePatterns = nil
	if !p.namesTellNoOrder() && p.namesRankSurely(s) {
		return
	}
	p.table.FileOrder = config.ByTime
	if !p.timesFollowRows(s) {
		p.decide("file_order", "if the export written last is the newest, which the rows leave in doubt; or name, with `accept: [order]`, if the greatest name is")
	}
}

// settleTimeOrder takes `file_order: time` back if the table has no key and rank decides nothing,
// since copying the files upsets that order. If rank decides nothing, the user need not decide on it either.
func (p *plan) settleTimeOrder(s *survey, id identity) {
	if p.table.FileOrder != config.ByTime {
		return
	}
	// Without a version, rank decides between the rows of a key, if only in files that were not sampled.
	mayTieUnseen := p.sampled < p.total && len(p.table.Key) > 0 && p.table.Version == ""
	isRanked := p.table.Replaces != "" || mayTieUnseen
	s.eachRecurrence(id, func(again recurrence) {
		if again.was.version() == again.is.version() && !again.was.equals(again.is, byContent) {
			isRanked = true
		}
	})
	if !isRanked {
		delete(p.hints, "file_order")
	}
	if !isRanked && len(p.table.Key) == 0 {
		p.table.FileOrder = config.ByName
	} else if p.hints["file_order"] == "" {
		p.doubt("the names do not say which export is newer, so the one written later wins; copying the files would change that")
	}
}

// useDatePattern takes the spelling that puts each export nearest to its rows, and reports whether there is one.
func (p *plan) useDatePattern(s *survey) bool {
	distances := p.distancesFromRows(s)
	slices.SortStableFunc(p.datePatterns, func(a, b string) int { return distances[a] - distances[b] })
	best := p.datePatterns[0]
	isNear := distances[best] <= nearDays*len(s.exports)
	if strings.Contains(best, "%y") && !isNear {
		return false
	}
	order := fileorder.Order(best)
	undated := slices.IndexFunc(p.names, func(name string) bool { return !order.Admits(name) })
	if fileorder.SortsByName(best) && (undated >= 0 || p.namesSortAs(order)) {
		return true
	}
	p.table.FileOrder = config.FileOrder(best)
	// Spellings that differ only in their separators read the same date.
	rival := slices.IndexFunc(p.datePatterns, func(other string) bool {
		return !slices.Equal(letters.FindAllString(other, -1), letters.FindAllString(best, -1))
	})
	switch {
	case undated >= 0:
		p.decide("file_order", fmt.Sprintf("and `exclude` or rename files such as %s, which has no such date; or time", p.names[undated]))
	case rival >= 0 && (!isNear || distances[p.datePatterns[rival]] <= 2*distances[best]):
		p.decide("file_order", fmt.Sprintf("or %q: how %s spells its date", p.datePatterns[rival], p.names[len(p.names)-1]))
	}
	return true
}

// distancesFromRows adds up, for each spelling, the days between the date in an export's name and its last row.
func (p *plan) distancesFromRows(s *survey) map[string]int {
	distances := map[string]int{}
	for _, pattern := range p.datePatterns {
		for _, e := range s.exports {
			if day, has := dateIn(e.name, pattern); has && p.table.HasDay() {
				distances[pattern] += int(max(day-e.last, e.last-day))
			}
		}
	}
	return distances
}

// ranked returns the names of each shop's exports in an order.
func (p *plan) ranked(order fileorder.Order) map[string][]string {
	byShop, ranks := map[string][]string{}, map[string]fileorder.Rank{}
	for _, name := range p.names {
		shop := shopOf(p.shopInPath, name)
		if p.table.Delivery != nil {
			shop = cmp.Or(shop, shopOf(p.shopInPath, name+"/"))
		}
		byShop[shop] = append(byShop[shop], name)
		ranks[name] = p.rank(order, name)
	}
	for _, names := range byShop {
		slices.SortFunc(names, func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
	}
	return byShop
}

func (p *plan) namesSortAs(order fileorder.Order) bool {
	byName := p.ranked(fileorder.Order(config.ByName))
	for shop, names := range p.ranked(order) {
		if !slices.Equal(names, byName[shop]) {
			return false
		}
	}
	return true
}

// namesRankSurely reports whether sync would trust the names of every two sampled exports.
func (p *plan) namesRankSurely(s *survey) bool {
	byName := fileorder.Order(config.ByName)
	describe := func(e *export) fileorder.Export {
		return fileorder.Export{Name: e.name, Written: p.written[e.name], LastDay: e.last}
	}
	for _, lesser := range s.exports {
		for _, greater := range s.exports {
			competes := lesser.upload.shop == greater.upload.shop && p.rank(byName, lesser.name) < p.rank(byName, greater.name)
			if competes && byName.Uncertainty(describe(lesser), describe(greater)) != fileorder.Sure {
				return false
			}
		}
	}
	return true
}

// timesFollowRows reports whether the exports with later rows were written later. They were not in a copied bucket.
func (p *plan) timesFollowRows(s *survey) bool {
	newest := map[*export]int64{}
	for _, e := range s.exports {
		if s.version >= 0 {
			newest[e] = group(e.rows).version()
		} else {
			newest[e] = int64(e.last)
		}
	}
	for _, a := range s.exports {
		for _, b := range s.exports {
			hasLaterRows := a.upload.shop == b.upload.shop && newest[b] > newest[a]
			if hasLaterRows && !p.written[b.name].After(p.written[a.name]) {
				return false
			}
		}
	}
	return true
}
