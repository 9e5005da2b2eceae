{{define "_retired before"}}(select before from orderly.retired where table_name = $1){{end}}

{{define "days to retire"}}
-- $1 table, $2 the first day that stays
select day from orderly.places where table_name = $1 and day < $2 and day > {{.NoDay}}
union select day from orderly.days where table_name = $1 and day < $2 and day > {{.NoDay}} and rows <> 0
order by 1
{{end}}

{{/* .From is the first day that stays, and .To the first value of the day column on that. */}}
{{define "list contested keys"}}
{{- if .Keyed}}
-- The rows that are about to be retired, and that may be keeping a later one out of the table.
create temp table orderly_contested on commit drop as
select {{.Key}}, _day as _on from (
    select {{.Key}}, {{template "_day" .}} from {{.Table}} where {{.DayColumn}} < {{.To}}
    union all select {{.Key}}, _day from {{.Superseded}} where _day < {{.From}} and _day > {{.NoDay}}
) _rows where ({{.Key}}) in (select {{.Key}} from {{.Superseded}} where _day >= {{.From}})
{{- end}}
{{end}}

{{define "days of contested keys"}}
select distinct _on from orderly_contested order by 1
{{end}}

{{define "end retiring"}}
drop table if exists orderly_contested
{{end}}

{{define "_is contested" -}}
{{if .Keyed}}({{.Key}}) in (select {{.Key}} from orderly_contested){{end}}
{{- end}}

{{define "_is visible later" -}}
{{if .Keyed}}({{.Key}}) in (select {{.Key}} from {{.Table}} where {{.DayColumn}} >= {{.To}} and {{template "_is contested" .}}){{end}}
{{- end}}

{{define "retire records"}}
-- $1 table, $2 the first day that stays
with holdings as (delete from orderly.holdings where table_name = $1 and day < $2 and day > {{.NoDay}}),
former_holdings as (delete from orderly.former_holdings where table_name = $1 and day < $2 and day > {{.NoDay}}),
edited_days as (delete from orderly.edited_days where table_name = $1 and day < $2),
edits as (delete from orderly.edits where table_name = $1 and month < $2)
{{- if .Keyed}},
listed as (delete from {{.OutOfRange}} where _month < $2)
{{- end}}
{{- if .Records}},
history as (delete from {{.History}} where _day < $2 and _day > {{.NoDay}})
{{- end}}
delete from {{.Superseded}} where _day < $2 and _day > {{.NoDay}}
{{end}}

{{define "drop month"}}
-- Detaching it has PostgreSQL look for foreign keys that point at its rows.
alter table {{.Table}} detach partition {{.Rows}};
drop table {{.Rows}}
{{end}}

{{define "empty month"}}
delete from {{.Rows}} where {{template "_in the month" .}}
{{end}}

{{define "has retired rows"}}
-- Of a summary. $1 table
select exists (select from {{.Rows}} where day::date < {{template "_retired before"}})
{{end}}

{{define "keep retired summary"}}
-- Copies those from .Rows to .Name, in the columns .Select. $1 table
insert into {{.Name}} ({{.Select}}) select {{.Select}} from {{.Rows}} where day::date < {{template "_retired before"}}
{{end}}

{{define "erase from retired summary"}}
-- $1 the first day that is not retired
delete from {{.Rows}} where day::date < $1 and {{.Name}}::text in (select _value::text from orderly_erased)
{{end}}

{{define "note unused rows"}}
update orderly.tables set unused_rows = $2 where table_name = $1 and unused_rows <> $2
{{end}}
