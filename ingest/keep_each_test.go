package ingest

import "testing"

func TestKeepMissingCarriesLineItems(t *testing.T) {
	changes := map[string][]string{
		"types":    {"id: bigint", "id: text", "qty: {type: integer,", "units: {type: numeric, renamed_from: qty,", "qty = 0", "units = 0"},
		"no key":   {"key: id\nversion: version\nrows_per_key: many\n", ""},
		"no rule":  {"drop_rows: {none: qty = 0}", "replaces: days"},
		"computed": {"day: day", "  code: {type: text, required: true, sql: \"concat(id, sku)\"}\nday: day", "key: id", "key: code"},
		"removed":  {"  sku: {type: text, from: line_items.sku, required: true}\n", "", "many\n", "many\n" + rewriting},
	}
	for name, change := range changes {
		if testing.Short() && name != "types" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			a := newArchive(t, itemizedByKey+"drop_rows: {none: qty = 0}\n")
			a.add("a.jsonl", basket(1, 1, "a:1", "b:1")+basket(2, 1, "a:1", "a:1", "z:0")+basket(1, 2, "a:1", "c:1")+basket(3, 1, "a:1"))
			a.add("b.jsonl", basket(3, 2)+basket(2, 1, "a:1", "a:1", "z:0")+basket(4, 1, "z:0"))
			a.add("c.jsonl", basket(1, 2, "c:1", "d:2"))
			a.lose("a.jsonl", "b.jsonl")
			a.edit(change...)
			a.carries(Success)
			a.equalsFirstLoad()
			a.matchesItsFiles()
		})
	}
}

func TestKeepMissingKeepsTheRepairOfAnElement(t *testing.T) {
	s := newShop(t, itemized+"max_bad_rows: 1\n")
	s.edit("day: day", "  share: {type: integer, sql: 12 / qty}\nday: day")
	s.put("a.jsonl", basket(1, 1, "a:2", "b:0")+basket(2, 1, "a:3"))
	s.sync()
	s.fixesLine(1, `{"line_items.1.share": 99}`)
	s.sync()
	s.expire("a.jsonl")
	s.edit("share: {type: integer", "share: {type: text")
	s.carries(Success)
	s.want(`select id, sku, share from orders order by 1, 2`, "1|a|6", "1|b|99", "2|a|4")

	s.edit("read: {each: line_items}\n", "")
	s.cannotCarry("a.jsonl: line 1", "`each` was removed")
}
