{{define "is intact"}}
-- Whether the table and its summaries exist, and a foreign key that acts on delete.
-- $1 table, $2 its quoted name, $3 those of its summaries
select exists (select from orderly.tables where table_name = $1 and relation = to_regclass($2))
       and (select count(*) from orderly.summaries where table_name = $1 and definition is not null
            and relation = any (array(select to_regclass(unnest($3::text[]))))) = cardinality($3),
       (select format('%I of %s', conname, conrelid::regclass) from pg_constraint
        where contype = 'f' and confdeltype in ('c', 'n', 'd')
          and coalesce(pg_partition_root(confrelid), confrelid) = to_regclass($2) limit 1)
{{end}}

{{define "deferrable links"}}
-- The pairs of tables with such a foreign key between them, by their places from zero. $1 their quoted names
with tables (oid, place) as (select to_regclass(name), n - 1 from unnest($1::text[]) with ordinality t (name, n))
select a.place, b.place from pg_constraint join tables a on a.oid = conrelid join tables b on b.oid = confrelid
where contype = 'f' and condeferrable
{{end}}

{{define "find table"}}
-- No row if nothing has the name, and no layout if orderly did not create it.
-- $1 table, $2 its quoted name
select layout from to_regclass($2) found
left join orderly.tables on table_name = $1 and relation = found
where found is not null
{{end}}

{{define "name of the recorded table"}}
-- No row if it was dropped. After a restore, its number may be that of any other relation.
-- $1 table
select nspname::text, relname::text
from orderly.tables t join pg_class c on c.oid = relation join pg_namespace n on n.oid = relnamespace
where table_name = $1 and relkind in ('p', 'r') and not relispartition and exists (select from pg_attribute where attrelid = c.oid and attname = '_file_id')
  and not exists (select from orderly.tables other where other.relation = t.relation and other.table_name <> $1)
{{end}}

{{define "former name"}}
-- That under which a table is recorded, if it has another now, and whether its present one is recorded too.
-- $1 table, $2 its quoted name
select table_name, exists (select from orderly.tables where table_name = $1)
from orderly.tables where relation = to_regclass($2) and table_name <> $1
  and not exists (select from orderly.tables where table_name = $1 and relation = to_regclass($2))
  and exists (select from pg_attribute where attrelid = relation and attname = '_file_id')
{{end}}

{{define "lacks schema"}}
select to_regnamespace($1) is null
{{end}}

{{define "create schema"}}
create schema if not exists {{.Name}}
{{end}}

{{define "create table"}}
{{- if .Plain}}
-- .Name and .NewName are for its indexes, by which attachments.sql knows them from a user's.
create table {{.Table}} ({{.Definitions}}, _file_id bigint not null, _line bigint not null
{{- if .HasPrimaryKey}}, constraint {{.Name}} primary key ({{.Key}}){{end}});
{{- if .Many}}
create index {{.Name}} on {{.Table}} ({{.Key}});
{{- end}}
create index {{.NewName}} on {{.Table}} (_file_id);
{{- else}}
create table {{.Table}} ({{.Definitions}}, _day date not null, _file_id bigint not null, _line bigint not null)
partition by range ({{.DayColumn}});
{{- end}}
alter table {{.Table}} replica identity full;
drop table if exists {{.Aside}}, {{.Superseded}}, {{.OutOfRange}};
{{- if .Keyed}}
create table {{.OutOfRange}} ({{.KeyBytewise}}, _month date, primary key ({{.Key}}, _month));
{{- end}}
{{template "create superseded" .}};
{{template "_index superseded" .}};
{{end}}

{{define "create superseded" -}}
-- The stored rows that the table does not have. Those of replaced snapshots and of former contents are _out: they bear on no winner.
create table {{.Superseded}} (
    {{.Bytewise}}, _day date not null, _dropped boolean not null, _file_id bigint not null, _line bigint not null, _out boolean not null);
alter table {{.Superseded}} replica identity full
{{- end}}

{{define "_index superseded" -}}
{{if .Keyed -}}
create index on {{.Superseded}} ({{.Key}}) where not _out;
create index on {{.Superseded}} ({{.Key}}) where _out;
create index on {{.Superseded}} ({{.Key}}) where _dropped and not _out;
{{end -}}
create index on {{.Superseded}} (_day, _file_id)
{{- end}}

{{define "register table"}}
-- Records an empty table, and forgets all about any earlier one.
-- $1 table, $2 relation, $3 layout, $4 whether it is being rebuilt
with months as (delete from orderly.months where table_name = $1),
digests as (delete from orderly.digests where table_name = $1),
places as (delete from orderly.places where table_name = $1),
holdings as (delete from orderly.holdings where table_name = $1),
former_holdings as (delete from orderly.former_holdings where table_name = $1),
edits as (delete from orderly.edits where table_name = $1),
edited_days as (delete from orderly.edited_days where table_name = $1),
registered as (
    insert into orderly.tables as t (table_name, relation, layout, building, format) values ($1, $2::text::regclass, $3, $4, 3)
    on conflict (table_name) do update
    set (relation, layout, building, format, change_seq) =
        (excluded.relation, excluded.layout, excluded.building, excluded.format, t.change_seq + 1)
    returning change_seq)
update orderly.days set rows = 0, change_seq = (select change_seq from registered), updated_at = clock_timestamp()
where table_name = $1 and rows <> 0
{{end}}

{{define "record layout"}}
update orderly.tables set layout = $2 where table_name = $1
{{end}}

{{define "end building"}}
update orderly.tables set building = false where table_name = $1
{{end}}

{{define "add column"}}
alter table {{.Rows}} add column {{.Name}} {{.Type}}
{{end}}

{{define "count added columns"}}
-- Otherwise the months would seem to have had a column replaced by hand. $1 table, $2 how many
update orderly.months set columns = columns + $2 where table_name = $1
{{end}}

{{define "widen columns"}}
alter table {{.Rows}}
{{- range $i, $column := .Typed}}{{if $i}},{{end}}
alter column {{$column.Name}} type {{$column.Type}}{{if $column.Using}} using {{$column.Using}}{{end}}
{{- end}}
{{end}}

{{define "rename column"}}
alter table {{.Rows}} rename column {{.Name}} to {{.NewName}}
{{end}}

{{define "columns"}}
-- $1 the quoted name of a relation, which may not exist
select attname::text from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
{{end}}

{{define "_type" -}}
case atttypid when 'timestamptz'::regtype then 'timestamptz' || coalesce('(' || nullif(atttypmod, -1) || ')', '')
              else replace(format_type(atttypid, atttypmod), ' without time zone', '') end
{{- end}}

{{define "column types"}}
-- $1 table, $2 its quoted name
select attname::text, {{template "_type"}} from orderly.tables join pg_attribute on attrelid = relation
where table_name = $1 and relation = to_regclass($2) and attnum > 0 and not attisdropped order by attnum
{{end}}

{{define "declared types"}}
-- Those of the columns that are not orderly's own. $1 the quoted name of a relation, which may not exist
select attname::text, {{template "_type"}} from pg_attribute
where attrelid = to_regclass($1) and attnum > 0 and not attisdropped and not starts_with(attname, '_') order by attnum
{{end}}

{{define "columns added by hand"}}
-- $1 the table's quoted name, $2 its declared columns
select attname::text from pg_attribute
where attrelid = $1::text::regclass and attnum > 0 and not attisdropped
  and attname <> all ($2::name[] || '{_day, _file_id, _line}')
order by attnum
{{end}}

{{define "drop table"}}
drop table {{.Rows}}
{{end}}

{{define "rename table"}}
alter table {{.Rows}} rename to {{.Name}}
{{end}}

{{define "rename if it exists"}}
alter table if exists {{.Rows}} rename to {{.Name}}
{{end}}

{{define "limit lock waits"}}
-- $1 milliseconds
select set_config('lock_timeout', $1::bigint::text, true)
{{end}}

{{define "try rule"}}
select from (select {{.StagedNulls}}, {{if not .Plain}}null::date as _day, {{end}}null::bigint as _file_id, null::bigint as _line limit 0) {{.Alias}} where {{.Query}}
{{end}}

{{define "try rules as a generated column"}}
-- PostgreSQL accepts this only if the rules depend on the row's values alone.
create temp table {{.Alias}} (
    {{.Definitions}}, _day date,
    _verdict boolean generated always as ({{.AnyDrop}} or {{.AnyFailure}}) stored)
{{end}}

{{define "_no rows" -}}
select {{.Nulls}}, null::date as _day, null::bigint as _file_id, null::bigint as _line limit 0
{{- end}}
