package summary

import (
	"testing"

	"github.com/orderly/orderly/internal/config"
)

func TestSchemaIsTakenOffOnlyWhereItNamesTheTable(t *testing.T) {
	name := config.Name{Schema: "public", Table: "orders"}
	for query, want := range map[string]string{
		`select public.orders.id from PUBLIC.Orders;`:           `select orders.id from Orders`,
		`from "public"."orders", public . /* it's */ orders`:    `from "orders",   /* it's */ orders`,
		`'it''s', public.orders, '\', public.orders`:            `'it''s', orders, '\', orders`,
		`$1, a$b$, public.orders, $b$`:                          `$1, a$b$, orders, $b$`,
		`from public.orders_old, republic.orders, "Public".id`:  "",
		`'public.orders', E'\' public.orders', "public.orders"`: "",
		"e'a'\n'\\' public.orders'":                             "",
		`$$public.orders$$, $a$ $$ public.orders $a$`:           "",
		"-- public.orders\n/* /* */ public.orders */ 1":         "",
	} {
		if want == "" {
			want = query
		}
		if got := unqualified(query, name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
