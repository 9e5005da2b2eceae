{{define "suspect months"}}
-- The partitions and the recorded months that do not match each other. It reads
-- only catalogs. A default partition is the user's own affair.
-- $1 table, $2 its quoted name, $3 whether the day column has a time zone
with partitions as (
    select c.oid, c.relfilenode, c.relkind, regexp_match(pg_get_expr(c.relpartbound, 0), $$^FOR VALUES FROM \('([^']*)'\) TO \('([^']*)'\)$$) as bounds
{{- if .Plain}}
    from pg_class c where oid = to_regclass($2)
{{- else}}
    from pg_inherits join pg_class c on c.oid = inhrelid
    where inhparent = to_regclass($2) and not inhdetachpending and pg_get_expr(c.relpartbound, 0) <> 'DEFAULT'
{{- end}}
), recorded as (select month, relation::oid, filenode from orderly.months where table_name = $1)
select month, p.oid::regclass::text,
       array(select case when $3 then bound::timestamptz else bound::timestamp at time zone 'UTC' end
             from unnest(bounds) bound where relkind = 'r' and bound not like '%infinity')
from partitions p full join recorded on relation = p.oid
where (filenode = relfilenode) is not true
order by month nulls first
{{end}}

{{define "adopt month"}}
-- One that takes the place of another keeps its key range.
-- $1 table, $2 month, $3 relation
insert into orderly.months (table_name, month, relation, by_hand, indexed) values ($1, $2, $3::text::regclass, true, false)
on conflict (table_name, month) do update set relation = excluded.relation, by_hand = true, indexed = false, settled = false
{{end}}

{{define "has our indexes"}}
-- $1 relation, $2 the names of the key's columns
select exists (select from pg_index where indrelid = $1::text::regclass and pg_get_indexdef(indexrelid, 2, true) = '_file_id')
   and (cardinality($2::name[]) = 0 or exists (
        select from pg_index join pg_attribute on (attrelid, attnum) = (indrelid, indkey[0])
        where indrelid = $1::text::regclass and attname = ($2::name[])[1]))
{{end}}

{{define "accept month"}}
-- $1 table, $2 month
update orderly.months set filenode = pg_relation_filenode(relation) where table_name = $1 and month = $2
{{end}}

{{define "forget month"}}
delete from orderly.months where table_name = $1 and month = $2
{{end}}

{{define "stored days of a month"}}
-- $1 table, $2 month
select distinct day from orderly.holdings where table_name = $1 and day >= $2 and day < $2::date + interval '1 month' order by day
{{end}}

{{define "unused months"}}
-- Those in which no file has a row, not even a superseded one that may return. A snapshot
-- from before a month was emptied would miss its rows, and not yet see where they went.
-- $1 table, $2 its quoted name, $3 the present month, $4 how many
select month, relation::text from orderly.months m
join pg_inherits on inhrelid = relation and inhparent = to_regclass($2)
where table_name = $1 and not by_hand and month not in ($3::date, $3::date + interval '1 month')
  and not exists (select from orderly.edited_days e where e.table_name = $1 and day >= month and day < month + interval '1 month')
  and not exists (select from orderly.holdings h where h.table_name = $1 and day >= month and day < month + interval '1 month' offset 0)
  and not exists (
      select from orderly.days d, pg_stat_activity
      where d.table_name = $1 and day >= month and day < month + interval '1 month'
        and datname = current_database() and pid <> pg_backend_pid() and usesysid is not null and age(backend_xmin) >= age(d.xmin)
      offset 0)
order by month limit $4
{{end}}

{{define "keep months"}}
-- A batch counts on the months that it has seen. $1 table
select pg_advisory_xact_lock_shared({{template "_months in use"}})
{{end}}

{{define "months are idle"}}
select pg_try_advisory_xact_lock({{template "_months in use"}})
{{end}}

{{define "_months in use"}}hashtextextended('orderly the use of the months of ' || $1, 0){{end}}

{{define "lock the table at once"}}
lock table only {{.Table}} in access exclusive mode nowait;
set local lock_timeout = 1;
select pg_stat_clear_snapshot()
{{end}}

{{define "has rows"}}
select exists (select from {{.Rows}})
{{end}}

{{define "leave month alone"}}
update orderly.months set by_hand = true where table_name = $1 and month = $2
{{end}}
