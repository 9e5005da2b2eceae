package model

import (
	"fmt"
	"strings"
)

// Settings are the table's settings but for its source and mode. They tolerate
// any number of bad rows.
const Settings = `columns: {id: bigint, day: date, version: integer, amount: integer, status: text}` + byDaySetting + `
max_bad_rows: 100%
drop_rows: {cancelled: "status = 'cancelled'"}
checks: {amount_ok: amount >= 0, modest: {sql: amount < 50, severity: warn}}` + summarySetting

const (
	byDaySetting   = "\nday: day"
	summarySetting = "\nsummaries:\n  totals: select _day as day, sum(amount) as total from orders group by 1 having sum(amount) > 0"
	shopFromPath   = `from_path: "^([^/]+)/"`
)

// yaml builds the text of settings. Its methods do nothing unless their first argument is true.
type yaml struct{ text string }

func (y *yaml) add(set bool, line string) {
	if set {
		y.text += "\n" + line
	}
}

func (y *yaml) alter(set bool, from, to string) {
	if set {
		y.text = strings.Replace(y.text, from, to, 1)
	}
}

// Settings spells the settings of a table with one source, without the location of that source.
func (r Rules) Settings() string { return r.tableSettings() + r.sourceSettings() }

// Settings spells the table's settings. If it has `sources`, each gets the location at its index.
func (u Union) Settings(locations []string) string {
	if u[0].Mount == "" {
		return u[0].Settings()
	}
	text := u.Rules().tableSettings() + "\nsources:"
	for i, t := range u {
		own := "\nsource: " + locations[i] + t.sourceSettings() + t.ownColumns()
		text += "\n  " + strings.TrimSuffix(t.Mount, "/") + ":" + strings.ReplaceAll(own, "\n", "\n    ")
	}
	return text
}

func (r Rules) tableSettings() string {
	y := yaml{Settings + "\n" + string(r.Mode)}
	y.alter(r.Undated, byDaySetting, "")
	y.alter(r.Undated, summarySetting, "")
	y.alter(r.Layout != NoPeople, plainColumns, r.Layout.columns())
	y.add(r.Layout == Untidy, untidySettings)
	y.add(!r.Skips, "unchanged_rows: rewrite")
	y.alter(r.Strict, "max_bad_rows: 100%", "max_bad_rows: 0")
	y.alter(r.Tolerates > 0, "max_bad_rows: 100%", fmt.Sprint("max_bad_rows: ", r.Tolerates))
	y.alter(r.HasShop, "status: text}", "status: text, shop: {type: text, "+shopFromPath+"}}")
	y.alter(r.ShopInKey, "key: id", "key: [shop, id]")
	y.add(r.Adds, "on_new_column: add")
	y.add(r.Forgets, Forgetting)
	y.add(r.Records, "history: forever")
	y.add(r.Retains, retainSetting())
	return y.text
}

func (r Rules) sourceSettings() string {
	var y yaml
	y.add(len(r.Judges) < len(Doubts), accepting(r.Judges))
	y.add(r.Removes, "on_delete: remove")
	y.add(r.delivers(), "delivery:")
	y.add(r.Delivery.Marker, "  marker: "+Marker)
	y.add(r.Delivery.Quiet, "  quiet: 24h")
	y.add(r.Delivery.Listed, `  listed_in: "**/`+List+`"`)
	y.add(r.Delivery.Grouped, `  group: "^[^/]+/([^/]+)/"`)
	y.add(r.Replaces != "", "replaces: "+string(r.Replaces))
	y.add(r.PerShop, "replaces_per: shop")
	y.add(r.Accumulates, "on_overwrite: accumulate")
	y.add(r.Each, "read: {each: items}")
	return y.text
}

// ownColumns spells how an entry of `sources` reads columns.
func (r Rules) ownColumns() string {
	var y yaml
	y.add(r.HasShop || r.Each, "columns:")
	y.add(r.HasShop, "  shop: {"+shopFromPath+"}")
	y.add(r.Each, "  amount: {from: items.amount}\n  status: {from: items.status}")
	y.add(r.Each && r.Layout != NoPeople, "  name: {from: items.name}\n  buyer: {from: items.buyer}")
	return y.text
}

// HasPrimaryKey reports whether ForeignKey can be used.
func (r Rules) HasPrimaryKey() bool { return r.Undated && r.Mode.one() }

// ForeignKey is the statement that has the empty table refunds point at the primary key, unless it does already.
func (r Rules) ForeignKey() string {
	if r.ShopInKey {
		return `create table if not exists refunds (shop text, id bigint, foreign key (shop, id) references orders (shop, id))`
	}
	return `create table if not exists refunds (id bigint references orders)`
}
