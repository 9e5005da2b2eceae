{{define "months"}}
-- $1 table, $2 its quoted name
select month, relation::text, settled, indexed, low, high
{{- if .Plain}}
from orderly.months where table_name = $1 and relation = to_regclass($2)
{{- else}}
from orderly.months join pg_inherits on inhrelid = relation and inhparent = to_regclass($2)
where table_name = $1
{{- end}}
{{end}}

{{define "layout"}}
select layout from orderly.tables where table_name = $1
{{end}}

{{define "create month"}}
-- CREATE TABLE PARTITION OF would lock readers out; ATTACH does not. The check
-- spares that a scan, and until then says whose month this is.
create {{if .Unlogged}}unlogged {{end}}table {{.Rows}} (
    like {{.Table}} including defaults including constraints including generated including storage including compression,
    constraint {{.Bounds}} check ({{.DayColumn}} is not null and {{.DayColumn}} >= {{.From}} and {{.DayColumn}} < {{.To}}));
comment on constraint {{.Bounds}} on {{.Rows}} is {{.Name}}
{{end}}

{{define "index days"}}
create index {{.Name}} on {{.Rows}} ({{.Day}}, _file_id)
{{end}}

{{define "index keys"}}
{{- if .Keyed}}
create {{if not .Many}}unique {{end}}index {{.Name}} on {{.Rows}} ({{.Key}})
{{- end}}
{{end}}

{{define "move to schema"}}
alter table {{.Rows}} set schema {{.Name}}
{{end}}

{{define "drop private months"}}
-- Statements for at most $2 of those of table $1.
select format('drop table if exists %s', c.oid::regclass)
from pg_constraint bounds join pg_class c on c.oid = conrelid
where conname = '{{.Bounds}}' and connamespace = 'orderly'::regnamespace
  and obj_description(bounds.oid, 'pg_constraint') = $1 and pg_has_role(relowner, 'usage')
limit $2
{{end}}

{{define "attach month"}}
alter table {{.Table}} attach partition {{.Rows}} for values from ({{.From}}) to ({{.To}});
alter table {{.Rows}} drop constraint {{.Bounds}};
{{template "watch" .}}
{{end}}

{{define "record month"}}
-- $1 table, $2 month, $3 relation, $4 whether it has its indexes
insert into orderly.months (table_name, month, relation, indexed, filenode, columns)
select $1, $2, oid, $4, relfilenode, relnatts from pg_class where oid = $3::text::regclass
on conflict (table_name, month) do update -- it was dropped, and its rows may come back: the key range stays
set (relation, indexed, filenode, columns, settled, by_hand) = (excluded.relation, excluded.indexed, excluded.filenode, excluded.columns, false, false)
{{end}}

{{define "record plain table"}}
-- It is its own only month. $1 table, $2 month, $3 relation
insert into orderly.months (table_name, month, relation, indexed, settled, filenode, columns)
select $1, $2, oid, true, true, relfilenode, relnatts from pg_class where oid = $3::text::regclass
{{end}}

{{define "record indexes"}}
update orderly.months set indexed = true where table_name = $1 and month = $2
{{end}}

{{define "record key range"}}
update orderly.months set low = $3, high = $4 where table_name = $1 and month = $2
{{end}}

{{define "name is free"}}
select to_regclass($1) is null and to_regtype($1) is null
{{end}}

{{define "readers"}}
-- The transactions that are reading the table, other than batches.
-- $1 the table's quoted name, $2 the only transactions to look at, or null
with locks as materialized (
    select * from pg_locks
    where granted and database = (select oid from pg_database where datname = current_database()))
select array_agg(distinct virtualtransaction), array_agg(distinct coalesce(pid, 0)) from locks
where locktype = 'relation' and relation = to_regclass($1)
  and ($2::text[] is null or virtualtransaction = any ($2))
  and virtualtransaction not in (
      select virtualtransaction from locks
      where locktype = 'advisory' and (classid, objid, objsubid) = ({{template "_batch lock"}}, 2))
{{end}}

{{define "settle months"}}
update orderly.months set settled = true
where table_name = $1 and month in (
    select month from orderly.months where table_name = $1 and month = any ($2) for update skip locked)
{{end}}

{{/* Batches share this advisory lock, by which they tell each other from readers.
A batch looks the months up afresh, so none need wait for it. Two that waited for each other would never end. */}}
{{define "_batch lock"}}1869767788, 1{{end}}
