{{/* A candidate is a row, staged or stored, whose key is ranked. Its _location is a rank.Location:
1 staged, 2 in the table, 3 superseded, 4 superseded and _out.
Each lookup is a lateral probe by index or, with .Scan, one hash join. */}}

{{define "size"}}
-- In pages. $1 the relations
select sum(pg_relation_size(name::regclass))::bigint / current_setting('block_size')::bigint from unnest($1::text[]) name
{{end}}

{{define "what is listed"}}
{{- if .Keyed}}
-- Whether any key is out of its month's range, any superseded row bears on a winner, and any such is dropped.
select exists (select from {{.OutOfRange}}),
       (select true from {{.Superseded}} where not _out order by {{.Key}} limit 1) is not null,
       (select true from {{.Superseded}} where _dropped and not _out order by {{.Key}} limit 1) is not null
{{- end}}
{{end}}

{{/* What the temp table of candidates has of a row, up to its rank.Location. */}}
{{define "_candidate" -}}
{{.Key}}, {{.Version}}, {{.Substance}}, ctid, {{.RowDay}}, _file_id, _line
{{- end}}

{{define "_superseded candidate" -}}
{{template "_candidate" .}}, _dropped, case when _out then 4 else 3 end, {{.NoDay}}
{{- end}}

{{define "keys of staged rows"}}
{{- if .Keyed}}
insert into {{.Keys}} ({{.Key}}) select {{.Key}} from {{.Rows}}
where {{template "_in the set" .}}
{{- end}}
{{end}}

{{define "keys of visible rows"}}
{{- if .Keyed}}
-- $8 their days
insert into {{.Keys}} ({{.Key}})
select {{.Key}} from (
    select {{.Key}} from {{.Rows}} where {{.Day}} = any ($8) and _file_id = any ($1) and {{template "_in the set" .}} offset 0
) k
{{- if not .Many}}
-- Staged candidates look for the row themselves, and it has no others in the table.
where exists (select from {{.Superseded}} where {{.SameKey}} and not _out offset 0)
{{- end}}
{{- end}}
{{end}}

{{define "keys of superseded rows"}}
{{- if .Keyed}}
-- $8 their days, $9 whether to list as candidates those that no lookup by key will find
with found as (
    select *, ctid from {{.Superseded}} where _day = any ($8) and _file_id = any ($1) and {{template "_in the set" .}}
), returning_rows as (
    insert into {{.Candidates}} select {{template "_superseded candidate" .}} from found where _out and $9
)
insert into {{.Keys}} ({{.Key}}) select {{.Key}} from found
{{- end}}
{{end}}

{{/* $1 to $8 are the rows that are written again, and their days. Where those are all, nothing is left to join. */}}
{{define "_not obsolete" -}}
not {{template "_in the set, up to its end" .}}
      and {{.Day}} = any ($8))
{{- end}}

{{define "candidates in the table"}}
{{- if .Keyed}}
-- One scan for the listed keys, and those in .Relations. $9 table
insert into {{.Candidates}}
select {{template "_candidate" .}}, false, 2, _month
from (select *, ctid, tableoid from {{.Table}} where {{template "_not obsolete" .}}{{if .Unless}} offset 0{{end}}) _rows
join (select relation::oid, month from orderly.months where table_name = $9) _months (_oid, _month) on _oid = tableoid
where ({{.Key}}) in (select {{.Key}} from {{.Keys}}{{range .Relations}} union all select {{$.Key}} from {{.}}{{end}})
{{- end}}
{{end}}

{{define "keys without ordinals"}}
{{- if .Keyed}}
select distinct {{.Key}} from {{.Keys}}{{range .Relations}} union all select {{$.Key}} from {{.}}{{end}}
{{- end}}
{{end}}

{{define "plan probes"}}
{{- if .Keyed}}
-- Pairs each key with every month that may have it. The ends of the months' key ranges cut the
-- ordinals into buckets; a binary search finds a key's bucket, and each bucket lies in only a few ranges.
-- $1 whether to look for the staged keys, $2 the ends, $3 to $5 bucket, month and high end of its range,
-- $6 whether any key is out of its month's range
with wanted as not materialized (
    select {{.Key}}, _ordinal from {{.Stage}} where $1 and _ordinal is not null
    union all
    select {{.Key}}, _ordinal from {{.Keys}} where _ordinal is not null
), planned as (
    insert into {{.Probes}}
    select {{.Key}}, _month from wanted
    join unnest($3::integer[], $4::date[], $5::bigint[]) ranges (_bucket, _month, _high)
      on _bucket = width_bucket(_ordinal, $2::bigint[]) and _ordinal <= _high
    union all
    select {{.Key}}, _month from wanted k,
    lateral (select _month from {{.OutOfRange}} where {{.SameKey}}{{if not .Scan}} offset 0{{end}}) listed
    where $6
    returning _month)
select _month, count(*) from planned group by 1 order by 1
{{- end}}
{{end}}

{{define "candidates in a month"}}
{{- if .Keyed}}
-- $9 the month
insert into {{.Candidates}}
select {{template "_candidate" .}}, false, 2, $9::date
from (select found.* from (select distinct {{.Key}} from {{.Probes}} where _month = $9) k,
      lateral (select * from {{.Rows}} where {{.SameKey}}{{if not .Scan}} offset 0{{end}}) found) _rows
where {{template "_not obsolete" .}}
{{- end}}
{{end}}

{{define "keys of candidates"}}
{{- if .Keyed}}
insert into {{.Keys}} ({{.Key}}) select {{.Key}} from {{.Candidates}}
{{- end}}
{{end}}

{{define "keys with hidden rows"}}
{{- if .Keyed}}
-- A key that has superseded rows that count has a row in the table, or else one of these.
insert into {{.Keys}} ({{.Key}})
select {{.Key}} from ({{range $i, $rows := .Relations}}{{if $i}} union all {{end}}select {{$.Key}} from {{$rows}}{{end}}) k
where exists (select from {{.Superseded}} where {{.SameKey}}{{if not .ByDay}} and _dropped{{end}} and not _out{{if not .Scan}} offset 0{{end}})
{{- end}}
{{end}}

{{define "_listed keys" -}}
(select distinct {{.Key}} from {{.Keys}} where _ordinal is null) k
{{- end}}

{{define "superseded candidates"}}
{{- if .Keyed}}
insert into {{.Candidates}}
select found.* from {{template "_listed keys" .}}, lateral (
    select {{template "_superseded candidate" .}}
    from {{.Superseded}} where {{.SameKey}} and (not _out{{if .WithReplaced}} or _out{{end}}){{if not .Scan}} offset 0{{end}}
) found
{{- end}}
{{end}}

{{define "staged candidates"}}
{{- if .Keyed}}
-- $1 the fresh month
insert into {{.Candidates}}
select found.* from {{template "_listed keys" .}}, lateral (
    select {{template "_candidate" .}}, {{if .HasDropped}}_dropped is true{{else}}false{{end}}, 1, $1::date
    from {{.Rows}} where {{.SameKey}}{{if not .Scan}} offset 0{{end}}
) found
{{- end}}
{{end}}

{{define "candidates by key"}}
{{- if .Keyed}}
select _content, _location, _month, _tid, _day, _file_id, _line, _dropped, {{.Comparable}}
from {{.Candidates}} order by {{.Key}}, _version nulls first
{{- end}}
{{end}}

{{define "rows of a key"}}
{{- if .Keyed}}
-- $1 the key's values
select dense_rank() over (order by {{.Version}} nulls first), {{.VersionColumn}}::text,
       (select to_json(_row) from (select {{.Declared}}) _row), _day, _file_id, _line, _dropped
from (
    select {{.Declared}}, {{template "_day" .}}, _file_id, _line, false as _dropped from {{.Table}} where ({{.Key}}) = ({{.KeyValues}})
    union all
    select {{.Declared}}, _day, _file_id, _line, _dropped from {{.Superseded}} where ({{.Key}}) = ({{.KeyValues}}) and not _out
    union all
    select {{.Declared}}, _day, _file_id, _line, _dropped from {{.Superseded}} where ({{.Key}}) = ({{.KeyValues}}) and _out
) _rows
{{- end}}
{{end}}
