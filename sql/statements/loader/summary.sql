{{/* .Query is the user's, and reads the table by its bare name. Its digest is stored: a change rebuilds every summary. */}}
{{define "summary of no rows" -}}
with {{.Alias}} as not materialized ({{template "_no rows" .}}) select * from ({{.Query}}
) summary
{{- end}}

{{/* Each day in $1 is reckoned alone, so the result cannot depend on which days happen to be rewritten together. */}}
{{define "_summary by day" -}}
select _of_day, row(s.*)::{{.Name}} as _row from unnest($1::date[]) _of_day, lateral (
    with {{.Alias}} as not materialized (select {{.Declared}}, _day, _file_id, _line from {{.Rows}} where {{.Day}} = _of_day)
    select * from ({{.Query}}
    ) summary
) s
{{- end}}

{{define "fill summary"}}
-- Returns whether any row is of another day than it was reckoned for.
with reckoned as materialized ({{template "_summary by day" .}}),
written as (insert into {{.Name}} select (_row).* from reckoned)
select exists (select from reckoned where (_row).day is distinct from _of_day)
{{end}}

{{define "clear summary"}}
delete from {{.Name}} where day = any ($1::date[])
{{end}}

{{define "days with rows"}}
-- $1 table, $2 days (null for all)
select day from orderly.days where table_name = $1 and rows > 0 and ($2::date[] is null or day = any ($2))
{{end}}

{{/* The query itself may have the value of a variable in it. */}}
{{define "_digest of the query"}}encode(sha256(convert_to($4, 'UTF8')), 'hex'){{end}}

{{define "find summary"}}
-- No row if nothing has the name. Else whether orderly created it, and from this query.
-- $1 table, $2 summary, $3 its quoted name, $4 the query
select relation is not null, coalesce(definition = {{template "_digest of the query"}}, false) from to_regclass($3) found
left join orderly.summaries on summary_name = $2 and table_name = $1 and relation = found
where found is not null
{{end}}

{{define "create summary"}}
create table {{.Name}} as {{template "summary of no rows" .}} with no data;
alter table {{.Name}} replica identity full
{{end}}

{{define "index summary"}}
create index on {{.Name}} (day)
{{end}}

{{define "record summary"}}
insert into orderly.summaries (summary_name, table_name, relation, definition) values ($2, $1, $3::text::regclass, {{template "_digest of the query"}})
on conflict (summary_name) do update set table_name = $1, relation = excluded.relation, definition = excluded.definition
{{end}}

{{define "retire summaries"}}
-- $1 table, $2 the quoted names of those still configured
update orderly.summaries set definition = null
where table_name = $1 and definition is not null and relation <> all (array(select to_regclass(unnest($2::text[]))))
returning summary_name
{{end}}

{{define "try summary"}}
create temp view {{.Name}} as {{template "summary of no rows" .}}
{{end}}

{{define "inspect summary"}}
-- Whether a view has a column for the day, and a relation that it reads.
select exists (select from pg_attribute where attrelid = $1::text::regclass and attname = 'day'
               and atttypid = any ('{date, timestamp, timestamptz}'::regtype[])),
       (select refobjid::regclass::text from pg_depend d join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid
        where ev_class = $1::text::regclass and refclassid = 'pg_class'::regclass and refobjid <> ev_class limit 1)
{{end}}
