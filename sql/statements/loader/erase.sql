{{/* .Name is the column, .Type its type. */}}

{{define "begin erasing"}}
create temp table orderly_erased (_value {{.Type}}) on commit drop
{{end}}

{{define "_is erased" -}}
{{.Name}} in (select _value from orderly_erased)
{{- end}}

{{define "_stored rows" -}}
(select {{.Declared}}, {{template "_day" .}} from {{.Table}} union all select {{.Declared}}, _day from {{.Superseded}}) _stored
{{- end}}

{{define "stored values"}}
select {{.Name}} from {{template "_stored rows" .}} where {{.Name}} is not null
{{end}}

{{define "list erased keys"}}
create temp table orderly_erased_keys on commit drop as
select {{if .Many}}distinct {{.Key}} from {{template "_stored rows" .}} where {{template "_is erased" .}}{{end}}
{{end}}

{{/* With many rows per key, the others of an erased row's order go too. */}}
{{define "_may be erased" -}}
{{if .Many}}({{.Key}}) in (table orderly_erased_keys){{else}}{{template "_is erased" .}}{{end}}
{{- end}}

{{define "days to erase from"}}
select distinct _day from {{template "_stored rows" .}} where {{template "_may be erased" .}} order by _day
{{end}}

{{define "end erasing"}}
drop table orderly_erased, orderly_erased_keys
{{end}}

{{define "days of erased rows"}}
select distinct {{.RowDay}} from {{.Rows}} where {{template "_is erased" .}}
{{end}}

{{define "delete erased rows"}}
with gone as (delete from {{.Rows}} where {{template "_is erased" .}} returning {{template "_day" .}})
select _day, count(*) from gone group by 1
{{end}}

{{define "delete erased values"}}
delete from {{.Rows}} where {{template "_is erased" .}}
{{end}}

{{define "move ends of key ranges"}}
-- The end of a key range would give an erased key away, and a wider range does no harm.
-- $1 table, $2 the ordinals that none may end on
update orderly.months set low = low - (low = any ($2))::integer, high = high + (high = any ($2))::integer
where table_name = $1 and (low = any ($2) or high = any ($2)) and low > -9223372036854775807 and high < 9223372036854775807
{{end}}
