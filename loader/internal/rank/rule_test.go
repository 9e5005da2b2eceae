package rank

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
)

// Files, whose ids say nothing of their paths.
const (
	a int64 = 7
	b int64 = 3
	c int64 = 5
)

var byPath = index.Files{a: {ID: a, Path: "a"}, b: {ID: b, Path: "b"}, c: {ID: c, Path: "c"}}.Order()

// underDays returns the order as it is if every file has `replaces: days`.
func underDays(order index.Order) index.Order {
	order = maps.Clone(order)
	for id, standing := range order {
		standing.Replaces = config.ReplacesDays
		order[id] = standing
	}
	return order
}

func at(file, line int64) index.Place { return index.Place{File: file, Line: line} }

type judged struct {
	Offer
	want Verdict
}

func good(version, file, line int64, want Verdict) judged {
	return judged{Offer{Version: version, Place: at(file, line)}, want}
}

func dropped(version, file, line int64, want Verdict) judged {
	return judged{Offer{Version: version, Place: at(file, line), Dropped: true}, want}
}

func replaced(version, file, line int64) judged {
	return judged{Offer{Version: version, Place: at(file, line), Replaced: true}, Replaced}
}

func TestVerdictsWhateverTheOrderOfTheOffers(t *testing.T) {
	for name, c := range map[string]struct {
		many   bool
		offers []judged
	}{
		"alone":                       {offers: []judged{good(0, a, 2, Wins)}},
		"version before path":         {offers: []judged{good(2, a, 2, Wins), good(1, c, 9, OlderVersion)}},
		"path before line":            {offers: []judged{good(1, b, 2, Wins), good(1, a, 9, LesserPath)}},
		"the later line":              {offers: []judged{good(1, a, 3, Wins), good(1, a, 2, EarlierLine), good(0, a, 4, OlderVersion)}},
		"a dropped row hides":         {offers: []judged{dropped(2, a, 2, WinsButDropped), good(1, b, 2, OlderVersion)}},
		"a dropped row loses":         {offers: []judged{dropped(1, c, 2, Dropped), good(2, a, 2, Wins)}},
		"many: the whole file":        {true, []judged{good(1, a, 2, Wins), good(3, a, 3, Wins), good(2, b, 2, OlderVersion)}},
		"many: by its newest row":     {true, []judged{good(2, b, 2, Wins), good(2, a, 2, LesserPath), good(1, a, 3, LesserPath)}},
		"many: led by a dropped row":  {true, []judged{dropped(3, a, 2, WinsButDropped), good(1, a, 3, Wins), good(2, c, 2, OlderVersion)}},
		"many: dropped in the winner": {true, []judged{good(2, a, 2, Wins), dropped(1, a, 3, Dropped)}},
	} {
		wantVerdicts(t, name, Rule{Many: c.many, Files: byPath}, c.offers)
	}
}

func TestReplacedRowPutsOutThoseThatItOutranksInLesserPaths(t *testing.T) {
	for name, c := range map[string]struct {
		many   bool
		offers []judged
	}{
		"moved, then cancelled":        {offers: []judged{replaced(2, b, 2), good(1, a, 2, Outranked)}},
		"the same version":             {offers: []judged{replaced(1, b, 2), good(1, a, 2, Outranked)}},
		"a newer version stays":        {offers: []judged{replaced(1, b, 2), good(2, a, 2, Wins)}},
		"a greater path stays":         {offers: []judged{replaced(2, a, 2), good(1, b, 2, Wins)}},
		"the same file stays":          {offers: []judged{replaced(2, a, 3), good(1, a, 2, Wins)}},
		"the rest compete":             {offers: []judged{good(2, a, 2, Outranked), replaced(3, b, 2), good(1, c, 2, Wins), good(0, c, 3, OlderVersion)}},
		"the newest replaced row":      {offers: []judged{replaced(3, b, 2), replaced(1, c, 2), good(2, a, 2, Outranked)}},
		"the greatest replaced path":   {offers: []judged{replaced(3, a, 2), replaced(1, c, 2), good(1, b, 2, Outranked)}},
		"neither outranks it alone":    {offers: []judged{replaced(3, a, 2), replaced(1, c, 2), good(2, b, 2, Wins)}},
		"a dropped row still competes": {offers: []judged{dropped(2, a, 2, WinsButDropped), replaced(3, b, 2), good(1, c, 2, OlderVersion)}},
		"many: row by row":             {true, []judged{good(1, a, 2, Outranked), good(3, a, 3, Wins), replaced(3, a, 4), replaced(2, b, 2)}},
	} {
		wantVerdicts(t, name, Rule{Many: c.many, ByDay: true, Files: underDays(byPath)}, c.offers)
	}
	apart := underDays(index.Files{a: {ID: a, Path: "x/a", Source: index.Source{Mount: "x/"}}, b: {ID: b, Path: "y/b", Source: index.Source{Mount: "y/"}}}.Order())
	wantVerdicts(t, "another source stays", Rule{ByDay: true, Files: apart}, []judged{replaced(2, b, 2), good(1, a, 2, Wins)})
	wantVerdicts(t, "a replaced snapshot plays no part", Rule{Files: byPath}, []judged{replaced(2, b, 2), good(1, a, 2, Wins)})
}

func TestPartsOfADeliveryAreJudgedAsOneFile(t *testing.T) {
	inParts := index.Files{
		a: {ID: a, Path: "z/0", Delivery: "d"}, b: {ID: b, Path: "z/1", Delivery: "d"}, c: {ID: c, Path: "e"},
	}.Order()
	one, many := Rule{ByDay: true, Files: underDays(inParts)}, Rule{Many: true, ByDay: true, Files: underDays(inParts)}
	wantVerdicts(t, "by its name", one, []judged{good(1, c, 2, Wins), good(1, b, 2, LesserPath)})
	wantVerdicts(t, "no part outranks another", one, []judged{replaced(2, b, 2), good(1, a, 2, Wins)})
	wantVerdicts(t, "all are outranked", one, []judged{replaced(1, c, 2), good(1, a, 2, Outranked), good(1, b, 2, Outranked)})
	wantVerdicts(t, "an order spans them", many, []judged{good(3, a, 2, Wins), good(1, b, 2, Wins), good(2, c, 2, OlderVersion)})
}

// wantVerdicts judges the offers in several orders.
func wantVerdicts(t *testing.T, name string, rule Rule, all []judged) {
	t.Helper()
	dice := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		dice.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		var offers []Offer
		var want []Verdict
		for _, o := range all {
			offers, want = append(offers, o.Offer), append(want, o.want)
		}
		if got := rule.Judge(nil, offers); !slices.Equal(got, want) {
			t.Fatalf("%s: %+v got %q, want %q", name, offers, got, want)
		}
	}
}
