{{/* Each lookup is a lateral probe by index or, with .Scan, one hash join. */}}

{{define "size"}}
-- In pages.
select pg_relation_size($1::text::regclass) / current_setting('block_size')::bigint
{{end}}

{{define "what is listed"}}
{{- if .Keyed}}
select exists (select from {{.Strays}}), exists (select from {{.Kept}}),
       (select true from {{.Kept}} where _dropped order by {{.Key}} limit 1) is not null
{{- end}}
{{end}}

{{define "keys of staged rows"}}
{{- if .Keyed}}
-- $1 to $4 the lines
insert into {{.Keys}} ({{.Key}}) select {{.Key}} from {{.Rows}}
{{template "_chosen lines" .}}
{{- end}}
{{end}}

{{define "keys of touched rows in a month"}}
{{- if .Keyed}}
-- $1 days, $2 files
insert into {{.Keys}} ({{.Key}})
select {{.Key}} from (
    select {{.Key}} from {{.Rows}}
    where {{.Day}} = any ($1) and _file_id = any ($2)
      and (_day, _file_id, _line) in (select _day, _file_id, _line from {{.Touched}} where _day = any ($1) and _number is null)
    offset 0
) k
{{- if not .Many}}
-- Staged rivals look for the row themselves, and it has no others in the table.
where exists (select from {{.Kept}} where {{.SameKey}} offset 0)
{{- end}}
{{- end}}
{{end}}

{{define "keys of touched kept rows"}}
{{- if .Keyed}}
insert into {{.Keys}} ({{.Key}})
select found.* from {{.Touched}} t,
lateral (select {{.Key}} from {{.Kept}} where (_day, _number) = (t._day, t._number) offset 0) found
where t._number is not null
{{- end}}
{{end}}

{{define "keys without ordinals"}}
{{- if .Keyed}}
select distinct {{.Key}} from {{.Keys}}
{{- end}}
{{end}}

{{define "_arrivals" -}}
select {{.Key}}, _ordinal from {{.Stage}}
{{template "_chosen lines" .}}
{{- end}}

{{define "plan probes"}}
{{- if .Keyed}}
-- Pairs each arriving or touched key with every month that may show it. The
-- ends of the months' spans cut the ordinals into buckets; a binary search
-- finds a key's bucket, and each bucket lies in only a few spans.
-- $1 to $4 the arriving lines, $5 the ends, $6 to $8 bucket, month and top of its span, $9 whether any key is a stray
with wanted as not materialized (
    {{template "_arrivals" .}}
    union all
    select {{.Key}}, _ordinal from {{.Keys}} where _ordinal is not null
), planned as (
    insert into {{.Probes}}
    select {{.Key}}, _month from wanted
    join unnest($6::integer[], $7::date[], $8::bigint[]) spans (_bucket, _month, _high)
      on _bucket = width_bucket(_ordinal, $5::bigint[]) and _ordinal <= _high
    union all
    select {{.Key}}, _month from wanted k,
    lateral (select _month from {{.Strays}} where {{.SameKey}}{{if not .Scan}} offset 0{{end}}) listed
    where $9
    returning _month)
select _month, count(*) from planned group by 1 order by 1
{{- end}}
{{end}}

{{define "rivals in a month"}}
{{- if .Keyed}}
-- $1 the month
insert into {{.Rivals}}
select found.* from (select distinct {{.Key}} from {{.Probes}} where _month = $1) k, lateral (
    select {{.Key}}, {{.Version}}, {{.Substance}}, 'table', $1::date, ctid, _day, _file_id, _line
    from {{.Rows}} where {{.SameKey}}{{if not .Scan}} offset 0{{end}}
) found
{{- end}}
{{end}}

{{define "keys of rivals"}}
{{- if .Keyed}}
insert into {{.Keys}} ({{.Key}}) select {{.Key}} from {{.Rivals}}
{{- end}}
{{end}}

{{define "keys with hidden rows"}}
{{- if .Keyed}}
-- A key that has kept rows that count has a row in the table, or else one of these.
-- $1 to $4 the arriving lines
insert into {{.Keys}} ({{.Key}})
select {{.Key}} from ({{template "_arrivals" .}}) k
where exists (select from {{.Kept}} where {{.SameKey}}{{if not .ByDay}} and _dropped{{end}}{{if not .Scan}} offset 0{{end}})
{{- end}}
{{end}}

{{define "kept rivals"}}
{{- if .Keyed}}
insert into {{.Rivals}}
select found.* from (select distinct {{.Key}} from {{.Keys}}) k, lateral (
    select {{.Key}}, {{.Version}}, {{.Substance}}, 'kept', null::date, ctid, _day, null::bigint, null::bigint, _number
    from {{.Kept}} where {{.SameKey}}{{if not .Scan}} offset 0{{end}}
) found
{{- end}}
{{end}}

{{define "staged rivals"}}
{{- if .Keyed}}
insert into {{.Rivals}}
select found.* from (select distinct {{.Key}} from {{.Keys}}) k, lateral (
    select {{.Key}}, {{.Version}}, {{.Substance}}, 'stage', null::date, ctid, _day, _file_id, {{.Nth}}
    from {{.Rows}} where {{.SameKey}}{{if not .Scan}} offset 0{{end}}
) found
{{- end}}
{{end}}

{{define "rivals by key"}}
{{- if .Keyed}}
select _content, _where, coalesce(_month, _day), _tid, _day, coalesce(_file_id, 0), coalesce(_line, 0), coalesce(_number, 0),
       {{.Comparable}}
from {{.Rivals}} order by {{.Key}}, _version nulls first
{{- end}}
{{end}}

{{define "rows of a key"}}
{{- if .Keyed}}
-- $1 the key's values
select dense_rank() over (order by {{.Version}} nulls first), {{.VersionColumn}}::text,
       (select to_json(_row) from (select {{.Declared}}) _row), _where, _tid, _day, _file_id, _line, _number
from (
    select {{.Declared}}, 'table' as _where, ctid as _tid, _day, _file_id, _line, 0 as _number
    from {{.Table}} where ({{.Key}}) = ({{.KeyValues}})
    union all
    select {{.Declared}}, 'kept', ctid, _day, 0, 0, _number
    from {{.Kept}} where ({{.Key}}) = ({{.KeyValues}})
) _rows
{{- end}}
{{end}}
