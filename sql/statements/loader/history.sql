{{/* All that one transaction does happens at one moment, which "begin history" takes. */}}
{{define "_moment"}}(select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond'){{end}}

{{define "_values"}}row({{.Declared}})::text collate "C"{{end}}

{{define "begin history"}}
select set_config('orderly.moment', coalesce(nullif(current_setting('orderly.moment', true), ''), (extract(epoch from clock_timestamp()) * 1e6)::bigint::text), true);
set local extra_float_digits = 3;
create temp table if not exists {{.Left}} ({{.Definitions}}, _day date) on commit delete rows;
delete from {{.Left}}
{{end}}

{{define "_open history"}}
{{- if .Records}},
opened as (insert into {{.History}} ({{.Columns}}, _file_id, _day, _from) select *, {{template "_moment"}} from entered)
{{- end}}
{{- end}}

{{define "open history"}}
insert into {{.History}} ({{.Declared}}, _file_id, _day, _from) select {{.Declared}}, _file_id, {{.Day}}, {{template "_moment"}} from {{.Rows}}
{{end}}

{{/* Ends the rows of the history in ending. One that began at this very moment was never seen. */}}
{{define "_end history" -}}
unseen as (delete from {{.History}} where ctid = any (array(select _tid from ending where _from = {{template "_moment"}})))
update {{.History}} set _to = {{template "_moment"}} where ctid = any (array(select _tid from ending where _from <> {{template "_moment"}}))
{{- end}}

{{define "close history"}}
-- Each row that has left ends the newest with its values. So one that was only written again leaves no trace.
with gone as (select {{template "_values" .}} as _values, count(*) as _rows from {{.Left}} group by 1),
visible as (
{{- if .Keyed}}
    select found.* from (select distinct {{.Key}} from {{.Left}}) k,
    lateral (select ctid as _tid, _from, {{template "_values" .}} as _values from {{.History}} where {{.SameKey}} and _to is null offset 0) found
{{- else}}
    select ctid as _tid, _from, {{template "_values" .}} as _values from {{.History}}
    where _day = any (array(select distinct _day from {{.Left}})) and _to is null and {{.Content}} in (select {{.Content}} from {{.Left}})
{{- end}}
),
ending as (
    select _tid, _from from (select *, row_number() over (partition by _values order by _from desc) as _nth from visible) _numbered
    join gone using (_values) where _nth <= _rows
),
{{template "_end history" .}}
{{end}}

{{define "reconcile history"}}
-- Makes the open rows of the history the same as those of the table. $1 days (null for all)
with visible as (
    select {{.Declared}}, _file_id, {{.Day}} as _day, {{template "_values" .}} as _values, row_number() over (partition by {{template "_values" .}}) as _nth
    from {{.Table}} where $1::date[] is null or {{.Day}} = any ($1)
), recorded as (
    select ctid as _tid, _from, {{template "_values" .}} as _values, row_number() over (partition by {{template "_values" .}} order by _from) as _nth
    from {{.History}} where _to is null and ($1::date[] is null or _day = any ($1))
), unmatched as (select * from visible full join recorded using (_values, _nth) where _tid is null or _file_id is null),
opened as (
    insert into {{.History}} ({{.Declared}}, _file_id, _day, _from)
    select {{.Declared}}, _file_id, _day, {{template "_moment"}} from unmatched where _tid is null
),
ending as (select _tid, _from from unmatched where _tid is not null),
{{template "_end history" .}}
{{end}}

{{define "prune history"}}
-- $1 table, $2 how long it is kept
with start as (update orderly.tables set history_since = greatest(history_since, now() - $2::interval) where table_name = $1 returning history_since)
delete from {{.History}} where _to <= (select history_since from start)
{{end}}

{{define "erase history"}}
{{- if .Many}}
-- The rest of an erased row's order goes with it, for the time that both were visible.
with erased as (delete from {{.History}} where {{template "_is erased" .}} returning {{.Key}}, _from as _start, _to as _end)
delete from {{.History}} _rows
where _to is not null and ({{template "_is erased" .}}) is not true and exists (
    select from erased k where ({{.Key}}) = ({{.KeyOfRows}}) and tstzrange(_start, _end) && tstzrange(_from, _to))
{{- else}}
delete from {{.History}} where {{template "_is erased" .}}
{{- end}}
{{end}}

{{define "values in history"}}
select {{.Name}} from {{.History}} where {{.Name}} is not null and _to is not null
{{end}}

{{/* The remaining statements define the history. .Name is the view, and .NewName the function. */}}

{{define "find history"}}
-- Whether it is recorded, our view and function under whatever names, and whether both have the right ones, and whether others have those.
-- $1 its private table, $2 the view's quoted name, $3 and $4 the schema and the name of the function
with view as (
    select ev_class as oid from pg_depend d join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = objid join pg_class c on c.oid = ev_class
    where refclassid = 'pg_class'::regclass and refobjid = to_regclass($1) and relname like '%\_history' order by ev_class limit 1
), function as (
    select objid as oid from pg_depend where classid = 'pg_proc'::regclass and refclassid = 'pg_class'::regclass and refobjid = (table view)
    intersect
    select objid from pg_depend where classid = 'pg_proc'::regclass and refobjid = 'orderly.has_history(uuid, timestamptz)'::regprocedure
    limit 1
), named as (select p.oid from pg_proc p join pg_namespace n on n.oid = pronamespace where (nspname, proname) = ($3, $4))
select to_regclass($1) is not null,
       coalesce((select (pg_identify_object('pg_class'::regclass, oid, 0)).identity from view), ''),
       coalesce((select (pg_identify_object('pg_proc'::regclass, oid, 0)).identity from function), ''),
       coalesce(to_regclass($2) = (table view), false) and exists (table named intersect table function),
       coalesce(to_regclass($2)::oid is distinct from (table view) and (to_regclass($2) is not null or to_regtype($2) is not null), false),
       exists (table named except table function)
{{end}}

{{define "create history"}}
create table {{.History}} ({{.Definitions}}, _file_id bigint not null, _day date not null, _from timestamptz not null, _to timestamptz);
alter table {{.History}} replica identity full
{{end}}

{{define "index history"}}
{{- if .Keyed}}
create index on {{.History}} ({{.Key}});
create index on {{.History}} using brin (_day);
{{- else}}
create index on {{.History}} (_day);
{{- end}}
create index on {{.History}} (_to) where _to is not null
{{end}}

{{define "start history"}}
update orderly.tables set history_since = case when $2 then {{template "_moment"}} end where table_name = $1
{{end}}

{{define "drop column"}}
alter table {{.Rows}} drop column {{.Name}}
{{end}}

{{define "date history"}}
-- After a rebuild, the table may have another day or zone.
update {{.History}} set _day = coalesce({{.DayColumn}}::date, {{.NoDay}}) where _day <> coalesce({{.DayColumn}}::date, {{.NoDay}})
{{end}}

{{define "table id"}}
select id::text from orderly.tables where table_name = $1
{{end}}

{{define "create history view"}}
-- .From is the table's name and .To its id. Like dead letters, it is for the roles that see all of the table.
-- Without the coalesce, the planner would answer a null time with no rows, and never ask has_history.
create view {{.Name}} with (security_barrier) as
select {{.Declared}}, _from, _to from {{.History}} where {{.From}} not in (select orderly.hidden_tables());
create function {{.NewName}}(timestamptz) returns table ({{.Definitions}}) language sql stable
begin atomic
    select {{.Declared}} from {{.Name}} where orderly.has_history({{.To}}, $1) and _from <= coalesce($1, '-infinity') and (_to > $1 or _to is null);
end
{{end}}

{{define "give function to the owner"}}
-- $1 the function, $2 the view
select format('alter function %s owner to %s', p.oid::regprocedure, relowner::regrole)
from pg_proc p, pg_class c where p.oid = $1::text::regprocedure and c.oid = $2::text::regclass and proowner <> relowner
{{end}}

{{define "move history view"}}
-- $1 the kind of object, $2 it, $3 and $4 its new schema and name
select statement from pg_identify_object(
    case $1 when 'view' then 'pg_class' else 'pg_proc' end::regclass, case $1 when 'view' then to_regclass($2)::oid else to_regprocedure($2)::oid end, 0) o,
lateral (select case $1 when 'view' then '' else '(timestamptz)' end, (parse_ident($2, false))[2]) known (arguments, old),
lateral (values (schema <> quote_ident($3), format('alter %s %s set schema %I', $1::text, $2::text, $3::text)),
                (old <> $4, format('alter %s %I.%I%s rename to %I', $1::text, $3::text, old, arguments, $4::text))) steps (needed, statement)
where needed
{{end}}

{{define "drop history view"}}
-- .Rows is the function and .Name the view, either of which may be missing.
{{if .Rows}}drop function {{.Rows}};{{end}}
{{if .Name}}drop view {{.Name}}{{end}}
{{end}}
