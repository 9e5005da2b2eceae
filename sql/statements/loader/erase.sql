{{/* .Name is the column, .Type its type. */}}

{{define "begin erasing"}}
create temp table orderly_erased (_value {{.Type}}) on commit drop
{{end}}

{{define "_is erased" -}}
{{.Name}} in (select _value from orderly_erased)
{{- end}}

{{define "rows to erase"}}
-- The stored rows that have one of the values and, with many rows per key, the
-- others of their keys. .Query is what remains of each.
with _stored as not materialized (
    select {{.Declared}}, _day, _file_id, _line, ctid as _tid, null::integer as _number from {{.Table}}
{{- if .Keeps}}
    union all
    select {{.Declared}}, _day, 0, 0, ctid, _number from {{.Kept}}
{{- end}})
select {{.Query}}, ({{template "_is erased" .}}) is true, _day, _file_id, _line, _tid, _number from _stored
{{- if .Many}}
where ({{.Key}}) in (select {{.Key}} from _stored where {{template "_is erased" .}})
{{- else}}
where {{template "_is erased" .}}
{{- end}}
{{end}}

{{define "days of erased rows"}}
select distinct _day from {{.Rows}} where {{template "_is erased" .}}
{{end}}

{{define "delete erased rows"}}
with gone as (delete from {{.Rows}} where {{template "_is erased" .}} returning _day)
select _day, count(*) from gone group by 1
{{end}}

{{define "delete erased values"}}
delete from {{.Rows}} where {{template "_is erased" .}}
{{end}}

{{define "move ends of spans"}}
-- A wider span is as right. $1 table, $2 the ordinals that none may end on
update orderly.months set low = low - (low = any ($2))::integer, high = high + (high = any ($2))::integer
where table_name = $1 and (low = any ($2) or high = any ($2)) and low > -9223372036854775807 and high < 9223372036854775807
{{end}}
