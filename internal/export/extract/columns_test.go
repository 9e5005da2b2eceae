package extract_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
)

const withColumns = "columns: {id: bigint, placed: date, updated_at: timestamptz, "

func TestEveryTypeLoadsAsTheSourceHoldsIt(t *testing.T) {
	s := newSite(t)
	// Settings meant for the table's CSV files must not change how these are read.
	s.configure("", `timezone: Asia/Tokyo, read: {decimal: ",", date_order: dmy, header: false}, `+withColumns+`note: text, paid: boolean,
      items: integer, amount: "numeric(12,2)", rate: "numeric(38,18)", free: numeric, weight: double,
      due: {type: date, date_format: "%d.%m.%Y"}, seen: timestamp, token: uuid, extra: jsonb}`)
	s.inShop(`
		alter table orders add paid boolean, add items integer, add amount numeric(12,2), add rate numeric(38,18), add free numeric,
			add weight float8, add due date, add seen timestamp, add token uuid, add extra jsonb;
		insert into orders values
			(-9223372036854775808, ' 注文 ', '1900-01-01', '2020-11-01 05:30:00.000001Z', true, -2147483648, -0.01,
			 -12345678901234567890.123456789012345678, 1.005, 0.30000000000000004, '0001-01-01', '1969-12-31 23:59:59.999999',
			 gen_random_uuid(), '{"a": [1.50, null]}'),
			(2, '', '2026-03-01', now(), false, 0, 0, 0, 1e60 + 0.10, 1e-300, '9999-12-31', '2026-03-08 02:30', null, 'null');
		insert into orders (id, extra) values (3, '"text"'), (4, '""'), (5, null)`)
	s.extract(5)
	s.equal(s.sync().Warnings)
	const all = `select row(id, note, placed, updated_at, paid, items, amount, rate, free, weight, due, seen, token, extra) from orders order by id`
	s.equal(s.query(all), s.inShop(all)...)
}

func TestColumnsAreFoundAndConvertedAsInAnyFile(t *testing.T) {
	s := newSite(t)
	s.configure("", `timezone: Asia/Tokyo, columns: {
      id: {type: bigint, from: [number, order no]}, placed: date, updated_at: {type: timestamptz, from: changed},
      city: {type: text, from: ship.address.city}, kind: {type: text, from_path: "^([a-z]+)-"}, state: text, tags: jsonb,
      total: {type: "numeric(8,2)", round: true}, share: numeric, price: numeric, absent: text}`)
	s.inShop(`
		create type state as enum ('paid'); create domain moment as timestamp; drop table orders;
		create table orders ("OrderNo" smallint, placed timestamptz, changed moment, ship json, kind text, state state, tags text[],
			total numeric, share real, price money, secret text);
		insert into orders values (7, '2026-02-28 15:00Z', '2020-01-01 09:00', '{"address": {"city": "京都"}}', 'unread', 'paid', '{a,b}',
			1.005, 0.1, 1234.5, 'hunter2')`)
	s.equal([]string{s.extract(1).Watermark}, "2020-01-01T00:00:00Z")
	if warnings := s.sync().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "column absent is null") {
		t.Errorf("want only a warning of the absent column, and none of an undeclared one: %q", warnings)
	}
	s.equal(s.query(`select id, placed, updated_at, city, kind, state, tags, total, share, price, absent from orders`),
		`7|2026-03-01|2020-01-01 00:00:00+00|京都|extract|paid|["a", "b"]|1.01|0.1|1234.50|`)
}

func TestAValueThatDoesNotFitBecomesADeadLetter(t *testing.T) {
	s := newSite(t)
	s.configure("", withColumns+`amount: "numeric(6,2)"}`)
	s.inShop(`
		alter table orders add amount numeric(8,3);
		insert into orders (id, amount) values (1, 1.005), (2, 'NaN'), (3, 10000), (4, 1.5);
		insert into orders (id, updated_at) values (5, 'infinity'), (6, '-infinity');
		insert into orders (id, placed) values (7, 'infinity')`)
	s.extract(7)
	if result := s.sync(); result.Status != ingest.Attention {
		t.Errorf("got %+v", result)
	}
	s.equal(s.query(`select record->>'id' from orderly.dead_letters order by 1`), "1", "2", "3", "5", "6", "7")
	s.extract(0) // and it succeeds, or `extract && sync` would never apply a repair
}

func TestANewColumnIsExtractedForOldRowsToo(t *testing.T) {
	s := newSite(t)
	s.configure("lookback: 0s", withColumns+"}")
	s.inShop(`insert into orders (id, note, updated_at) values (1, 'a', '2020-01-01'), (2, 'b', '2020-01-02')`)
	s.extract(2)
	s.sync()
	s.configure("lookback: 0s", ordinary)
	s.extract(2)
	s.loads("1|a", "2|b")
}

func TestASourceThatDoesNotFitTheSettingsIsRefused(t *testing.T) {
	for change, complaint := range map[string]string{
		`drop table orders`:                                           "no such table",
		`alter table orders drop placed`:                              "no column placed",
		`alter table orders drop updated_at`:                          "as the cursor",
		`alter table orders alter updated_at type text`:               "as the cursor",
		`alter table orders drop note, add no_te int, add "Note" int`: "matches both",
	} {
		t.Run(change, func(t *testing.T) {
			s := newSite(t)
			s.inShop(change)
			_, err := s.worker().Extract(t.Context(), ingest.ExtractOptions{})
			if _, usage := errors.AsType[*config.Error](err); !usage || !strings.Contains(err.Error(), complaint) {
				t.Errorf("got %v", err)
			}
		})
	}
}
