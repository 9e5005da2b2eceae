package model

import (
	"encoding/json"
	"strings"
)

// This file is the model of `read.each`, written from docs/line-items.md. It shares nothing with the loader.

// EachRules are the settings of a table of line items, and its erasures.
type EachRules struct {
	Keyed, Skips, Tolerant, InParts bool
	Replaces                        string
	// Whether these are read from the item, and not from the order. Such a key is the order's id and the item's SKU.
	KeyInItem, VersionInItem, DayInItem bool

	ErasedNotes map[string]bool
}

// EachOrder is a record. It has no array at all if Items is nil.
type EachOrder struct {
	ID      int        `json:"id"`
	Version int        `json:"version"`
	Day     string     `json:"day"`
	Void    bool       `json:"void"` // a drop rule matches it
	Items   []EachItem `json:"items,omitzero"`
}

// EachItem is an element. A drop rule matches a Qty of 0, and a check fails one below.
type EachItem struct {
	SKU     string `json:"sku"`
	Qty     int    `json:"qty"`
	Note    string `json:"note,omitempty"`
	Version int    `json:"version"`
	Day     string `json:"day"`
}

// EachFiles are the contents that count, by path. With InParts a folder is a delivery.
type EachFiles map[string][]EachOrder

// EachContent spells orders as JSON Lines.
func EachContent(orders []EachOrder) string {
	if len(orders) == 0 {
		return "[]"
	}
	var text strings.Builder
	for _, order := range orders {
		line, _ := json.Marshal(order) // it has nothing that could fail
		text.Write(append(line, '\n'))
	}
	return text.String()
}

const eachSettings = `columns:
  id: bigint
  version: {type: integer, from: version}
  day: {type: date, from: day}
  void: boolean
  sku: {type: text, from: items.sku}
  qty: {type: integer, from: items.qty}
  note: {type: text, from: items.note}
day: day
read: {each: items}
drop_rows: {void: void, none: qty = 0}
checks: {positive: qty >= 0}`

// Settings spells the rules in YAML.
func (r EachRules) Settings() string {
	y := yaml{eachSettings}
	y.alter(r.VersionInItem, "from: version", "from: items.version")
	y.alter(r.DayInItem, "from: day", "from: items.day")
	y.add(r.Keyed, "key: [id]\nversion: version\nrows_per_key: many")
	y.alter(r.KeyInItem, "key: [id]", "key: [id, sku]")
	y.add(!r.Skips, "unchanged_rows: rewrite")
	y.add(true, "accept: all")
	y.add(r.Tolerant, "max_bad_rows: 100%")
	y.add(r.InParts, "delivery: {marker: _SUCCESS}")
	y.add(r.Replaces != "", "replaces: "+r.Replaces)
	return y.text + "\n"
}
