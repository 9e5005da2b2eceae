package model

import (
	"math/rand/v2"
	"slices"
)

// Kind is how a source's files arrive.
type Kind struct {
	Delivery Delivery
	Replaces Replaces
}

// Kinds are those that the model knows.
var Kinds = []Kind{
	{Delivery{Marker: true}, ""},
	{Delivery{Listed: true}, ""},
	{Delivery{}, WholeDays},
	{Delivery{Marker: true}, WholeTable},
	{Delivery{Marker: true, Grouped: true}, ""},
	{Delivery{Marker: true}, WholeDays},
	{Delivery{}, ""},
	{Delivery{}, WholeTable},
	{Delivery{Listed: true}, WholeDays},
	{Delivery{Quiet: true}, ""},
	{Delivery{Marker: true, Quiet: true, Grouped: true}, WholeDays},
	{Delivery{Listed: true}, WholeTable},
	{Delivery{Quiet: true, Grouped: true}, WholeTable},
	{Delivery{Marker: true, Quiet: true}, ""},
}

// Mounts are the names of sources, each with its slash. They are in byte order, which differs here
// from the order of the bare names, from English order and from the order of their numbers.
var Mounts = []string{"B/", "a-b/", "a/", "z10/", "z9/"}

// AnyRules picks the rest of the settings, among those that are allowed.
func AnyRules(dice *rand.Rand, mode Mode, delivery Delivery, replaces Replaces) Rules {
	r := Rules{Mode: mode, Delivery: delivery, Replaces: replaces}
	r.Skips = oneIn(dice, 2)
	r.Removes = oneIn(dice, 2)
	r.Strict = replaces != "" || oneIn(dice, 4)
	if !r.Strict {
		r.Tolerates = pick(dice, 0, 2, 3)
	}
	r.PerShop = replaces != "" && oneIn(dice, 2)
	r.HasShop = r.PerShop
	r.ShopInKey = r.PerShop && mode != NoKey && oneIn(dice, 2)
	if oneIn(dice, 2) {
		r.Mode = mode.Unversioned()
	}
	r.Accumulates = r.mayAccumulate() && (replaces == "" || oneIn(dice, 2))
	if r.Accumulates {
		r.Removes = false
	}
	return r
}

// AnySources picks the rest of the settings of a table with so many sources. Of the given ones it
// heeds Mode, Undated, Adds and Layout. The first source has no `each`, so that it can do without its Mount.
func AnySources(dice *rand.Rand, given Rules, sources int) (u Union) {
	common := anyCommonRules(dice, given)
	kinds := kindsOfSource(given)
	for i, mount := range dice.Perm(len(Mounts))[:sources] {
		kind := pick(dice, kinds...)
		r := common
		r.Mount = Mounts[mount]
		r.Delivery = kind.Delivery
		r.Replaces = kind.Replaces
		mayReplacePerShop := r.Replaces != "" && r.HasShop
		r.PerShop = mayReplacePerShop && (r.ShopInKey || oneIn(dice, 2))
		r.Accumulates = r.mayAccumulate() && oneIn(dice, 2)
		r.Removes = !r.Accumulates && oneIn(dice, 2)
		r.Each = i > 0 && given.allowsEach() && oneIn(dice, 3)
		u = append(u, Table{Rules: r})
	}
	if slices.ContainsFunc(u, func(t Table) bool { return t.Replaces != "" }) {
		for i := range u {
			u[i].Strict = true
			u[i].Tolerates = 0
		}
	}
	return u
}

// anyCommonRules picks the settings that all the sources of a table share.
func anyCommonRules(dice *rand.Rand, given Rules) Rules {
	common := AnyRules(dice, given.Mode, Delivery{}, "")
	common.Undated = given.Undated
	common.Adds = given.Adds
	common.Layout = given.Layout
	common.HasShop = oneIn(dice, 3)
	common.ShopInKey = common.HasShop && given.Mode != NoKey && oneIn(dice, 2)
	return common
}

// kindsOfSource returns the kinds that suit a table. Those without deliveries are repeated, so that they are picked more often.
func kindsOfSource(given Rules) []Kind {
	singleFiles := []Kind{{}, {}, {Replaces: WholeTable}, {Replaces: WholeDays}}
	kinds := slices.Concat(Kinds, singleFiles, singleFiles)
	return slices.DeleteFunc(kinds, func(k Kind) bool { return given.Undated && k.Replaces == WholeDays })
}

func (r Rules) allowsEach() bool {
	hasPlainFiles := r.Layout == NoPeople || r.Layout == AsRead
	return hasPlainFiles && !r.Mode.one()
}

func (r Rules) mayAccumulate() bool {
	isKeyedOnly := r.Replaces == "" && r.Mode != NoKey
	return !r.delivers() && (r.Replaces == WholeDays || isKeyedOnly)
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func oneIn(dice *rand.Rand, n int) bool { return dice.IntN(n) == 0 }
