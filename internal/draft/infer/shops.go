package infer

import (
	"fmt"
	"hash/maphash"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

var (
	// timeFolder is named for a time or a run. It applies to a name in which those are masked.
	timeFolder = regexp.MustCompile(`(?i)^(\w+=)?[-_. *]*((q|w|week|run|export|batch|job|snapshot|v|t|z)[-_. *]*)*$|^(year|month|day|hour|week)=`)
	// stageWords say what became of an export, or how much of the orders it has.
	stageWords = regexp.MustCompile(`(?i)archiv|backup|processed|incoming|inbox|histor|backfill|initial|incr|delta|correct|fix|update|change|status|pending|shipped|paid|` +
		`(^|[^a-z])(old|new|done|current|latest|late|full|all|daily|weekly|monthly|open|closed|copy|final|load)([^a-z]|$)`)
	shopInName = regexp.MustCompile(`(?:^|/)([^/\d]+?)[-_. ]*\d[^/]*$`)
	partition  = regexp.MustCompile(`^\w+=`)
)

func shopOf(pattern *regexp.Regexp, file string) string {
	if pattern == nil {
		return ""
	}
	if found := pattern.FindStringSubmatch(file); found != nil {
		return found[1]
	}
	return ""
}

// findShops returns a `from_path` for the part of the paths that may name a shop, or nil.
func findShops(files []decode.File) *regexp.Regexp {
	for level := range strings.Count(files[0].Path, "/") {
		folder := strings.Split(files[0].Path, "/")[level]
		pattern := regexp.MustCompile("^" + strings.Repeat("[^/]+/", level) + partition.FindString(folder) + "([^/]+)/")
		isNumberedShop := shopWords.MatchString(strings.TrimSuffix(partition.FindString(folder), "="))
		isTimed := timeFolder.MatchString(digits.ReplaceAllString(maskMonths(maskRandom(folder)), "*")) || throughDate.MatchString(folder)
		if (isNumberedShop || !isTimed) && namesShops(pattern, files) {
			return pattern
		}
	}
	if namesShops(shopInName, files) && haveSameDates(files) {
		return shopInName
	}
	return nil
}

// namesShops reports whether every file has a value, there are several, and none is a stage.
func namesShops(pattern *regexp.Regexp, files []decode.File) bool {
	shops := map[string]bool{}
	for _, f := range files {
		shops[shopOf(pattern, f.Path)] = true
	}
	for shop := range shops {
		if shop == "" || stageWords.MatchString(shop) {
			return false
		}
	}
	return len(shops) > 1
}

// haveSameDates reports whether two files differ only in what stands before their numbers.
func haveSameDates(files []decode.File) bool {
	shops := map[string]string{}
	for _, f := range files {
		shop := shopOf(shopInName, f.Path)
		rest := path.Dir(f.Path) + "/" + strings.TrimPrefix(withoutEnding(path.Base(f.Path)), shop)
		other, seen := shops[rest]
		isSecondShop := seen && other != shop && maskMonths(shop) == shop // a month's name is no shop's
		if isSecondShop && throughDate.MatchString(rest) {
			return true
		}
		shops[rest] = shop
	}
	return false
}

// settleShops returns the columns that tell whose an order is, where its number alone may not.
// It then makes them part of every identity in the survey.
func (p *plan) settleShops(s *survey) (columns []string) {
	hasShopColumn := s.shop >= 0 && s.hasSureID() && len(p.flags.Key) == 0
	if hasShopColumn && !s.determines(byOrder, byShop) {
		// An order may also move between shops, or have lines from several.
		if s.determines(byOrder, byMoment) {
			p.decide("key", fmt.Sprintf("if each %s numbers its own orders; if one number is always one order, take that column out", p.table.Columns[s.shop].Name))
		}
		columns = append(columns, p.table.Columns[s.shop].Name)
		s.eachRow(func(_ *export, row *sampledRow) { row.scope(row.shop) })
	}
	if p.shopInPath == nil || len(p.table.Columns) == maxColumns || !p.pathsNameShops(s) {
		for _, u := range p.uploads {
			u.shop = ""
		}
		p.shopInPath = nil
		return columns
	}
	column := config.Column{Name: p.sqlName("shop"), Type: config.Type{Kind: config.Text}, FromPath: p.shopInPath}
	p.table.Columns = append(p.table.Columns, column)
	p.shopColumn = column.Name
	s.eachRow(func(e *export, row *sampledRow) { row.scope(maphash.String(idSeed, e.upload.shop)) })
	return append(columns, column.Name)
}

func (s *survey) eachRow(visit func(*export, *sampledRow)) {
	for _, e := range s.exports {
		for _, row := range e.rows {
			visit(e, row)
		}
	}
}

// scope makes a row's identities differ from those of any other shop's rows.
func (row *sampledRow) scope(shop uint64) {
	row.order = combine(row.order, shop)
	row.own = combine(row.own, shop)
	row.content = combine(row.content, shop)
}

// pathsNameShops reports whether what findShops saw in the paths really names shops.
// It judges by the orders that two of them have under one number.
func (p *plan) pathsNameShops(s *survey) bool {
	id := byOrder
	if len(s.order) == 0 {
		id = byContent
	}
	var across recurrences
	var one, other string
	differ := 0
	s.eachRecurrence(id, func(again recurrence) {
		if again.earlier.upload.shop != again.later.upload.shop {
			across.add(again)
			count(&differ, !again.was.equals(again.is, byMoney))
			one, other = again.earlier.upload.shop, again.later.upload.shop
		}
	})
	if across.all == 0 {
		one, other = s.shopsAtOneTime()
	}
	if one == "" || most(across.unchanged, across.all) {
		return false
	}
	p.doubt("%s and %s are taken for different shops, which may use the same order numbers", one, other)
	// Corrections would have other amounts too, but not for most of the orders.
	allRepriced := most(differ, across.all) && most(across.all, max(s.countOf(one, id), s.countOf(other, id)))
	areDifferent := across.all == 0 || most(across.moved, across.all) || allRepriced
	if !areDifferent || len(p.flags.Key) > 0 {
		p.decide("key", fmt.Sprintf("if %s and %s number their orders apart; if one number is one order in both, take the shop out", one, other))
	}
	return true
}

// shopsAtOneTime returns two shops whose exports cover some of the same days, if there are any.
func (s *survey) shopsAtOneTime() (one, other string) {
	for _, a := range s.exports {
		i := slices.IndexFunc(s.exports, func(b *export) bool {
			return a.upload.shop != b.upload.shop && a.first <= b.last && b.first <= a.last
		})
		if i >= 0 {
			return a.upload.shop, s.exports[i].upload.shop
		}
	}
	return "", ""
}

func (s *survey) countOf(shop string, id identity) int {
	ids := map[uint64]bool{}
	s.eachRow(func(e *export, row *sampledRow) {
		if e.upload.shop == shop {
			ids[id(row)] = true
		}
	})
	return len(ids)
}
