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

// Mounts are in neither the order of their names, nor that of English, nor that of their numbers.
var Mounts = []string{"B/", "a-b/", "a/", "z10/", "z9/"}

// AnyRules picks the rest of the settings, among those that are allowed.
func AnyRules(dice *rand.Rand, mode Mode, delivery Delivery, replaces Replaces) Rules {
	coin := func() bool { return dice.IntN(2) == 0 }
	r := Rules{Mode: mode, Delivery: delivery, Replaces: replaces, Skips: coin(), Removes: coin(), Strict: replaces != "" || dice.IntN(4) == 0}
	if !r.Strict {
		r.Tolerates = pick(dice, 0, 2, 3)
	}
	r.PerShop = replaces != "" && coin()
	r.HasShop = r.PerShop
	r.ShopInKey = r.PerShop && mode != NoKey && coin()
	if coin() {
		r.Mode = mode.Unversioned()
	}
	if !r.delivers() && (replaces == WholeDays && coin() || replaces == "" && mode != NoKey) {
		r.Accumulates, r.Removes = true, false
	}
	return r
}

// AnySources picks the rest of the settings of a table with so many sources. Of the given ones it
// heeds Mode, Undated, Adds and Layout. The first source has no `each`, so that it can do without its Mount.
func AnySources(dice *rand.Rand, given Rules, sources int) (u Union) {
	kinds := slices.Concat(Kinds, slices.Repeat([]Kind{{}, {}, {Replaces: WholeTable}, {Replaces: WholeDays}}, 2))
	kinds = slices.DeleteFunc(kinds, func(k Kind) bool { return given.Undated && k.Replaces == WholeDays })
	coin := func() bool { return dice.IntN(2) == 0 }
	common := AnyRules(dice, given.Mode, Delivery{}, "")
	common.Undated, common.Adds, common.Layout = given.Undated, given.Adds, given.Layout
	common.HasShop = dice.IntN(3) == 0
	common.ShopInKey = common.HasShop && given.Mode != NoKey && coin()
	allowsEach := (given.Mode == NoKey || given.Mode.many()) && (given.Layout == NoPeople || given.Layout == AsRead)

	for i, mount := range dice.Perm(len(Mounts))[:sources] {
		r, kind := common, pick(dice, kinds...)
		r.Mount, r.Delivery, r.Replaces = Mounts[mount], kind.Delivery, kind.Replaces
		r.PerShop = r.Replaces != "" && r.HasShop && (r.ShopInKey || coin())
		r.Accumulates = r.mayAccumulate() && coin()
		r.Removes = !r.Accumulates && coin()
		r.Each = i > 0 && allowsEach && dice.IntN(3) == 0
		u = append(u, Table{Rules: r})
	}
	if slices.ContainsFunc(u, func(t Table) bool { return t.Replaces != "" }) {
		for i := range u {
			u[i].Strict, u[i].Tolerates = true, 0
		}
	}
	return u
}

func (r Rules) mayAccumulate() bool {
	return !r.delivers() && (r.Replaces == WholeDays || r.Replaces == "" && r.Mode != NoKey)
}
