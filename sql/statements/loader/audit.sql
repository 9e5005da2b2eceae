{{define "begin audit"}}
set local extra_float_digits = 3;
-- What the packed records say: which file holds which row, and where the table shows it.
create temp table orderly_held (_day date, _number integer, _file_id bigint, _line bigint) on commit drop;
create temp table orderly_shown (_day date, _number integer, _file_id bigint, _line bigint, _tid tid) on commit drop;
create temp table orderly_winners (_file_id bigint, {{.Nth}} bigint) on commit drop;
-- Every stored row, with a null number if the records do not know it.
create temp view orderly_stored as
select {{.Declared}}, _day, _number, false as _dropped, _file_id as _label_file, _line as _label_line
from (select *, ctid as _at from {{.Table}}) o
{{- if .Each}}
-- A record may have very many rows, so those are not found by their label alone.
left join (select distinct _day, _file_id, _line, true as _shared from orderly_shown where _tid is not null) l using (_day, _file_id, _line)
left join (select _day as _on, _number, _file_id as _file, _line as _label, coalesce(_tid, '(0,0)') as _tid from orderly_shown) s
       on (_on, _file, _label, _tid) = (_day, _file_id, _line, case when _shared then _at else '(0,0)' end)
{{- else}}
left join (select _day as _on, _number, _file_id as _file, _line as _label, _tid from orderly_shown) s
       on (_on, _file, _label) = (_day, _file_id, _line) and (_tid is null or _tid = _at)
{{- end}}
{{- if .Keeps}}
union all
select {{.Declared}}, _day, _number, _dropped, null, null from {{.Kept}}
{{- end}};
create temp table orderly_expected on commit drop as select {{.Declared}}, _day, _file_id, _line from {{.Stage}} with no data
{{end}}

{{define "stage stand-ins"}}
-- The stored rows of the files that could not be read take their place.
-- $1 those files
insert into {{.Stage}} ({{.Declared}}, _day, _file_id, _line, _dropped{{if .Each}}, _nth{{end}})
select {{.Declared}}, _day, _file_id, _line, _dropped{{if .Each}}, row_number() over (){{end}} from orderly_held join orderly_stored using (_day, _number)
where _file_id = any ($1)
union all
select {{.Declared}}, _day, _label_file, _label_line, false{{if .Each}}, -row_number() over (){{end}} from orderly_stored
where _number is null and _label_file = any ($1)
{{end}}

{{define "offers by key"}}
{{- if .Keyed}}
select _file_id, _line, coalesce(_dropped, false), _day, {{.Nth}}, {{.Comparable}}
from (select {{.KeyAsBytes}}, {{.Version}} as _version, {{.Origin}}, _dropped, _day from {{.Stage}}) _offers
order by {{.Key}}, _version nulls first
{{- else if .Keeps}}
select _file_id, _line, false, _day, {{.Nth}}, null::integer from {{.Stage}}
{{- end}}
{{end}}

{{define "days of staged files"}}
{{- if .ByDay}}
select distinct _file_id, _day from {{.Stage}} where _dropped is not true
{{- end}}
{{end}}

{{define "fill expected"}}
insert into orderly_expected select {{.Declared}}, _day, _file_id, _line from {{.Stage}}
{{- if .Keeps}}
where (_file_id, {{.Nth}}) in (select _file_id, {{.Nth}} from orderly_winners)
{{- end}};
create index on orderly_expected ({{.Day}});
analyze orderly_expected
{{end}}

{{/* Takes a relation "sides" with a day, a row as text, a file, and 1 if it is expected or -1 if it is found. */}}
{{define "_differences" -}}
select day, sum(greatest(surplus, 0))::bigint, sum(greatest(-surplus, 0))::bigint,
       array_remove(array_agg(distinct least_file) || array_agg(distinct greatest_file), null)
from (
    select day, sum(side) as surplus, min(file) as least_file, max(file) as greatest_file
    from sides group by day, content collate "C" having sum(side) <> 0
) unmatched group by day order by day
{{- end}}

{{define "_row as text" -}}
row({{.Declared}}, _day)::text
{{- end}}

{{define "compare table"}}
with sides (day, content, file, side) as (
    select {{.Day}}, {{template "_row as text" .}}, _file_id, 1 from orderly_expected
    union all
    select {{.Day}}, {{template "_row as text" .}}, _file_id, -1 from {{.Table}})
{{template "_differences"}}
{{end}}

{{/* Pairs the rows of a record off. */}}
{{define "_told apart" -}}
{{.Content}} as _content, row_number() over (partition by _file_id, _line, {{.Content}}) as _twin
{{- end}}

{{define "compare holdings"}}
-- What the files offer, beside what is stored for them.
-- $1 the files that could not be read
with unmatched as (
    select * from (
        select _file_id, _line, _day as _offered_on, row({{.Declared}}, _day, coalesce(_dropped, false)) as _offered
{{- if .Each}}, {{template "_told apart" .}}{{end}}
        from {{.Stage}} where _file_id <> all ($1)
    ) o full join (
        select _file_id, _line, _day as _stored_on, row({{.Declared}}, _day, _dropped) as _stored
{{- if .Each}}, {{template "_told apart" .}}{{end}}
        from orderly_held join orderly_stored using (_day, _number) where _file_id <> all ($1)
    ) s using (_file_id, _line{{if .Each}}, _content, _twin{{end}})
    where (_offered *= _stored) is not true
), sides (day, content, file, side) as (
    select _offered_on, concat_ws(' ', _file_id, _line, _offered), _file_id, 1 from unmatched where _offered_on is not null
    union all
    select _stored_on, concat_ws(' ', _file_id, _line, _stored), _file_id, -1 from unmatched where _stored_on is not null
    union all
    -- Rows that no file holds, or not the one that they name.
    select _day, row({{.Declared}})::text, _label_file, -1 from orderly_stored s
    where (_label_file is null or _label_file <> all ($1)) and not exists (
        select from orderly_held h where (h._day, h._number) = (s._day, s._number) and h._file_id = coalesce(_label_file, h._file_id)))
{{template "_differences"}}
{{end}}

{{define "compare days"}}
select day, greatest(sum(rows), 0)::bigint, greatest(-sum(rows), 0)::bigint, null::bigint[]
from (select _day, count(*) from orderly_expected group by 1
      union all select day, -rows from orderly.days where table_name = $1) counts (day, rows)
group by day having sum(rows) <> 0 order by day
{{end}}

{{define "expected days"}}
select distinct _day from orderly_expected
{{end}}

{{define "compare summary"}}
-- $1 the days that have rows
with sides (day, content, file, side) as (
    select _of_day, _row::text, null::bigint, 1 from ({{template "_summary by day" .}}) reckoned
    union all
    select day::date, row(s.*)::text, null, -1 from {{.Name}} s)
{{template "_differences"}}
{{end}}
