package deploy

import (
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const header = "order_id,customer_id,status,amount,currency,country,order_date,updated_at\n"

// shop is a folder of exports, with the table of the Kubernetes recipe.
type shop struct {
	t                     *testing.T
	dir, config, database string
}

func newShop(t *testing.T) shop {
	testrig.SkipIfShort(t)
	s := shop{t: t, dir: t.TempDir(), database: testrig.EmptyDatabase(t)}
	_, tables, _ := strings.Cut(read(t, "kubernetes/orderly.yaml"), "\ntables:")
	s.config = write(t, s.dir, "orderly.yaml",
		"database: ${DATABASE_URL}\ntables:"+strings.Replace(tables, "s3://exports/orders/", "exports", 1))
	return s
}

// export writes orders given as "id,amount,currency,day".
func (s shop) export(name string, orders ...string) {
	content := header
	for _, order := range orders {
		f := strings.Split(order, ",")
		content += f[0] + ",1,paid," + f[1] + "," + f[2] + ",DE," + f[3] + ",2026-03-09T00:00:00Z\n"
	}
	write(s.t, s.dir, "exports/"+name, content)
}

func (s shop) orderly(args ...string) {
	run(s.t, []string{"DATABASE_URL=" + s.database}, append([]string{testrig.Binary(s.t), "-c", s.config}, args...)...)
}

// compile fills in the little Jinja that the model uses.
func compile(t *testing.T, incremental bool) string {
	keep := ""
	if incremental {
		keep = "$1"
	}
	sql := read(t, "dbt/models/daily_revenue.sql")
	sql = regexp.MustCompile(`(?s)\{% if is_incremental\(\) %\}(.*?)\{% endif %\}`).ReplaceAllString(sql, keep)
	return strings.NewReplacer(
		"{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day') }}", "",
		"{{ source('orderly', 'days') }}", "orderly.days",
		"{{ source('shop', 'orders') }}", "public.orders",
		"{{ this }}", "daily_revenue").Replace(sql)
}

func TestIncrementalModelFollowsChangedAndEmptiedDays(t *testing.T) {
	s := newShop(t)
	// refresh does what delete+insert does, and returns the days that it replaced.
	refresh := func() []string {
		return testrig.Query(t, s.database, `create temp table fresh as `+compile(t, true)+`;
			delete from daily_revenue where day in (select day from fresh);
			insert into daily_revenue select * from fresh;
			select distinct day from fresh order by 1`)
	}
	model := func() []string {
		return testrig.Query(t, s.database, `select day, currency, orders, revenue from daily_revenue order by 1, 2`)
	}

	s.export("a.csv", "1,10,EUR,2026-03-01", "2,5,GBP,2026-03-01", "3,7,EUR,2026-03-02")
	s.export("b.csv", "4,1,EUR,2026-03-03")
	s.orderly("sync")
	testrig.Query(t, s.database, "create table daily_revenue as "+compile(t, false))
	same(t, "first build", []string{
		"2026-03-01|EUR|1|10.00", "2026-03-01|GBP|1|5.00", "2026-03-02|EUR|1|7.00", "2026-03-03|EUR|1|1.00",
	}, model())

	// Order 2 goes, and order 3 leaves its day empty.
	s.export("a.csv", "1,10,EUR,2026-03-01", "3,7,EUR,2026-03-01")
	s.orderly("sync")
	same(t, "days replaced", []string{"2026-03-01", "2026-03-02"}, refresh())
	same(t, "after the correction", []string{"2026-03-01|EUR|2|17.00", "2026-03-02||0|0", "2026-03-03|EUR|1|1.00"}, model())
	same(t, "days replaced without a change", nil, refresh())

	// A rebuild must not set change_seq back, or later changes would be missed.
	s.export("b.csv", "4,2,EUR,2026-03-02")
	s.orderly("reingest", "--rebuild")
	refresh()
	same(t, "after a rebuild", []string{"2026-03-01|EUR|2|17.00", "2026-03-02|EUR|1|2.00", "2026-03-03||0|0"}, model())
}

func TestSourceFreshnessIsTheLastRunThatLoaded(t *testing.T) {
	var file struct {
		Sources []struct {
			Name   string
			Tables []struct {
				Name   string
				Config struct {
					Field     string `yaml:"loaded_at_field"`
					Freshness struct{ Filter string }
				}
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(read(t, "dbt/models/sources.yml")), &file))
	s := newShop(t)
	s.export("a.csv", "1,10,EUR,2026-03-01")
	s.orderly("sync")
	testrig.Query(t, s.database, `
		update orderly.runs set finished_at = '2026-03-02';
		insert into orderly.runs (table_name, trigger, status, finished_at)
		values ('orders', 'sync', 'failed', '2026-03-03'), ('refunds', 'sync', 'success', '2026-03-04'),
		       ('orders', 'extract', 'success', '2026-03-05')`)

	var loadedAt []string
	for _, source := range file.Sources {
		for _, table := range source.Tables {
			if c := table.Config; c.Field != "" {
				loadedAt = append(loadedAt, testrig.Query(t, s.database,
					"select max("+c.Field+")::date from "+source.Name+"."+table.Name+" where "+c.Freshness.Filter)...)
			}
		}
	}
	same(t, "loaded at", []string{"2026-03-02"}, loadedAt)
}
