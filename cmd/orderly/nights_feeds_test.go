package main

import (
	"fmt"
	"slices"
)

const (
	exportersPage = "docs/exporters.md"
	lineItemsPage = "docs/line-items.md"
	extractPage   = "docs/extract.md"
	shopPage      = "docs/sources.md"
)

// feed is an exporter, the recipe that loads its files, and what the tables should then show.
type feed struct {
	recipe
	edits          []string // as for newExporter
	export         func(*play)
	cannotCancel   bool   // its files have no way to say so
	needsEachNight bool   // it overwrites what a later load would need
	foreignKeys    string // the heading of the SQL that adds them, under which each sync is atomic
	views          []view
}

func exporterRecipe(heading string) recipe { return recipe{exportersPage, heading} }

var feeds = map[string]feed{
	"daily files with no key": {
		recipe: exporterRecipe("A rolling window"),
		edits:  []string{"replaces: days", ""},
		export: exportChangedDays,
		views:  []view{allOrders},
	},
	"daily increments": {
		recipe: exporterRecipe("Daily increments"),
		export: exportIncrement,
		views:  []view{allOrders},
	},
	"window": {
		recipe: exporterRecipe("A rolling window"),
		export: exportDatedWindow,
		views:  []view{allOrders},
	},
	"window with a key": {
		recipe:       exporterRecipe("A rolling window"),
		edits:        []string{"replaces: days", "key: order_id"},
		export:       exportNumberedWindow,
		cannotCancel: true,
		views:        []view{allOrders},
	},
	"one file": {
		recipe:         exporterRecipe("A rolling window in one file"),
		export:         overwriteWindow,
		needsEachNight: true,
		views:          []view{allOrders},
	},
	"snapshots": {
		recipe: exporterRecipe("Full snapshots"),
		export: exportSnapshot,
		views:  []view{allOrders},
	},
	"Spark": {
		recipe: exporterRecipe("Spark"),
		export: rewritePartitions,
		views:  []view{allOrders},
	},
	"Spark, the whole table": {
		recipe: exporterRecipe("Spark, the whole table"),
		export: rewriteAllPartitions,
		views:  []view{retainedOrders},
	},
	"Redshift": {
		recipe: exporterRecipe("Redshift"),
		export: unloadFromRedshift,
		views:  []view{notedOrders},
	},
	"Snowflake": {
		recipe: exporterRecipe("Snowflake"),
		export: copyFromSnowflake,
		views:  []view{notedOrders},
	},
	"BigQuery": {
		recipe: exporterRecipe("BigQuery"),
		export: exportFromBigQuery,
		views:  []view{notedOrders},
	},
	"DMS": {
		recipe: exporterRecipe("DMS"),
		export: replicateByDMS,
		views:  []view{notedOrders},
	},
	"several shops": {
		recipe: exporterRecipe("Several shops"),
		export: overwriteEachShop,
		views:  []view{ordersByShop},
	},
	"several shops' windows": {
		recipe: exporterRecipe("Several shops"),
		edits:  []string{"key: [shop, order_id]", "key: [shop, order_id]\n    replaces: days\n    replaces_per: shop"},
		export: exportEachShopsWindow,
		views:  []view{ordersByShop},
	},
	"line items": {
		recipe:       recipe{lineItemsPage, "Orders with their line items"},
		export:       exportWithItems,
		cannotCancel: true,
		views:        []view{allOrders, allItems},
	},
	"three channels": {
		recipe:      recipe{shopPage, shopRecipe},
		export:      exportChannels,
		foreignKeys: "Foreign keys",
		views:       channelViews,
	},
	"extract": {
		recipe:       recipe{extractPage, ""},
		export:       extractFromLiveShop,
		cannotCancel: true,
		views:        []view{allOrders},
	},
	"an old table's history": {
		recipe:       recipe{extractPage, historyRecipe},
		export:       exportAfterHistory,
		cannotCancel: true,
		views:        []view{allOrders},
	},
}

// view is a query, and the rows that the shop expects of it.
type view struct {
	query string
	rows  func(*business) []string
}

const orderFields = `order_id, to_char(order_date, 'YYYY-MM-DD'), amount`

func asRow(s sale) string { return fmt.Sprintf("%d|%s|%s", s.id, s.date(), s.amount()) }

var (
	allOrders = view{
		query: `select ` + orderFields + ` from orders`,
		rows:  func(b *business) []string { return spell(b.standing(), asRow) },
	}
	retainedOrders = view{
		query: allOrders.query,
		rows:  func(b *business) []string { return spell(b.ofLast(retainedDays), asRow) },
	}
	notedOrders = view{
		query: `select ` + orderFields + `, note from orders`,
		rows: func(b *business) []string {
			return spell(b.standing(), func(s sale) string { return asRow(s) + "|" + s.note })
		},
	}
	ordersByShop = view{
		query: `select shop, ` + orderFields + ` from orders`,
		rows: func(b *business) (rows []string) {
			for shop, sales := range byShop(b.standing()) {
				rows = slices.Concat(rows, spell(sales, func(s sale) string { return shop + "|" + asRow(s) }))
			}
			return rows
		},
	}
	allItems = view{
		query: `select order_id, sku, amount from order_items`,
		rows: func(b *business) (rows []string) {
			for _, s := range b.standing() {
				for _, item := range itemsOf(s) {
					rows = append(rows, fmt.Sprintf("%d|%s|%s", s.id, item.sku, inUnits(item.quantity*item.cents)))
				}
			}
			return rows
		},
	}
)

// byShop splits the sales between two shops, each of which numbers its own from 1.
func byShop(sales []sale) map[string][]sale {
	shops := map[string][]sale{}
	for _, s := range sales {
		shop := []string{"eu", "jp"}[s.id%2]
		s.id = (s.id + 1) / 2
		shops[shop] = append(shops[shop], s)
	}
	return shops
}

type lineItem struct {
	sku      string
	quantity int
	cents    int
}

// itemsOf gives a sale up to three items, which change along with its amount.
func itemsOf(s sale) (items []lineItem) {
	for i, sku := range []string{"mug", "tea", "pot"}[:s.cents%4] {
		items = append(items, lineItem{sku: sku, quantity: i + 1, cents: s.cents / 6})
	}
	return items
}
