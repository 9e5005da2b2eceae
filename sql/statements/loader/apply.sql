{{/* Some rows of .Rows: those with the ctids in $1; or those in a set, on the days in $8; or, with .Unless,
all but those in the set, on the days in $8 and from the files in $9. .From and .To confine them to a month.
The planner is not told how many ctids there are, as it would read the whole relation for some thousands. */}}
{{define "_some rows" -}}
{{if .From}}{{template "_in the month" .}}
  and {{end}}
{{- if .ByTID}}ctid = any (array(select unnest($1::tid[])))
{{- else}}{{if .From}}{{.Day}}{{else}}_day{{end}} = any ($8) and _file_id = any ({{if .Unless}}$9) and not{{else}}$1) and{{end}} {{template "_in the set" .}}
{{- end}}
{{- end}}

{{define "has rows to move"}}
select exists (select from {{.Rows}} where {{template "_some rows" .}})
{{end}}

{{define "move rows"}}
-- Deletes rows and puts them .Into another place. It counts by day those that enter the table, or else those that it has deleted.
with gone as (
    delete from {{.Rows}} where {{template "_some rows" .}}
    returning {{template "_moved row" .}}
)
{{- template "_supersede what is gone" .}}
{{- if eq .Into "table"}},
{{- if .Keyed}}
listed as ({{template "_list keys" .}} from gone order by {{.Key}} on conflict do nothing),
{{- end}}
entered as (
    insert into {{.Table}} ({{.Columns}}, {{template "_own columns" .}}) select {{.Columns}}, {{template "_own columns" .}} from gone returning {{template "_entered row" .}}
)
{{- template "_open history" .}}
{{- end}}
select _day, count(*) from {{if eq .Into "table"}}entered{{else}}gone{{end}} group by 1
{{end}}

{{/* What a statement returns of each row that it deletes: its day, and its values if they go anywhere. */}}
{{define "_moved row" -}}
{{if or (ne .Into "nowhere") .Records}}{{.Columns}}, _file_id, _line, {{if .HasDropped}}_dropped is true{{else}}false{{end}} as _dropped, {{end}}{{template "_day" .}}
{{- end}}

{{define "_entered row"}}{{if .Records}}{{.Columns}}, _file_id, {{end}}{{template "_day" .}}{{end}}

{{define "_supersede what is gone"}}
{{- if and .Records .From}},
noted as (insert into {{.Left}} select {{.Columns}}, _day from gone)
{{- end}}
{{- if eq .Into "superseded" "out"}},
superseded as (
    insert into {{.Superseded}} ({{.Columns}}, _day, _file_id, _line, _dropped, _out)
    select {{.Columns}}, _day, _file_id, _line, _dropped, {{eq .Into "out"}} from gone
)
{{- end}}
{{- end}}

{{/* These four are for a table that a foreign key points at; see apply/exchange.go. */}}

{{define "begin exchange"}}
{{- if .HasPrimaryKey}}
create temp table if not exists orderly_leaving (_tid tid) on commit delete rows;
delete from pg_temp.orderly_leaving
{{- end}}
{{end}}

{{define "list leaving rows"}}
{{- if .HasPrimaryKey}}
-- As "move rows" out of the table, but they stay there for now.
with gone as (
    select {{template "_moved row" .}}, ctid as _tid from {{.Rows}} _rows
    where {{template "_some rows" .}} and not exists (select from pg_temp.orderly_leaving where _tid = _rows.ctid)
), listed as (insert into pg_temp.orderly_leaving select _tid from gone)
{{- template "_supersede what is gone" .}}
select _day, count(*) from gone group by 1
{{- end}}
{{end}}

{{define "stage returning rows"}}
{{- if .HasPrimaryKey}}
-- As "move rows" into the table, but they wait in the stage.
with gone as (delete from {{.Rows}} where {{template "_some rows" .}} returning {{.Columns}}, _day, _file_id, _line),
listed as ({{template "_list keys" .}} from gone order by {{.Key}} on conflict do nothing),
staged as (insert into {{.Stage}} ({{.Columns}}, _day, _file_id, _line) table gone)
select _day, count(*) from gone group by 1
{{- end}}
{{end}}

{{define "exchange rows"}}
{{- if .HasPrimaryKey}}
-- Counting the rows that leave has them all deleted before the first is inserted.
with gone as (delete from {{.Table}} where ctid = any (array(select _tid from pg_temp.orderly_leaving)) returning 1),
entered as (
    insert into {{.Table}} ({{.Columns}}, _file_id, _line)
    select {{.Columns}}, _file_id, _line from {{.Stage}} where (select count(*) from gone) >= 0
    returning {{template "_entered row" .}})
{{- template "_open history" .}}
select count(*) from entered
{{- end}}
{{end}}

{{define "_list keys" -}}
insert into {{.OutOfRange}} select {{.Key}}, date_trunc('month', _day::timestamp)::date
{{- end}}

{{define "list keys of a fresh month"}}
{{- if .Keyed}}
{{template "_list keys" .}} from {{.Rows}} order by {{.Key}} on conflict do nothing
{{- end}}
{{end}}

{{define "list staged keys that are out of range"}}
{{- if .Keyed}}
-- $1 table
{{template "_list keys" .}}
from {{.Stage}}
left join (select month, low, high from orderly.months where table_name = $1) ranges (_month, _low, _high)
       on _month = date_trunc('month', _day::timestamp)::date
where (_ordinal between _low and _high) is not true
order by {{.Key}} on conflict do nothing
{{- end}}
{{end}}

{{define "_insert rows"}}
insert into {{.Table}} ({{.Columns}}, {{template "_own columns" .}})
{{- range $i, $rows := .Relations}}{{if $i}}
union all{{end}}
select {{$.Columns}}, {{template "_own columns" $}} from {{$rows}}
{{- end}}
{{end}}

{{define "insert rows"}}
{{- if .Records}}{{template "insert and count rows" .}}{{else}}{{template "_insert rows" .}}{{end}}
{{- end}}

{{define "insert and count rows"}}
with entered as ({{template "_insert rows" .}}returning {{template "_entered row" .}})
{{- template "_open history" .}}
select _day, count(*) from entered group by 1
{{end}}

{{define "record days"}}
-- The table's lock is held until commit, so change_seq rises in commit order.
-- $1 table, $2 days, $3 what each gains
with promotion as (
    update orderly.tables set change_seq = change_seq + 1 where table_name = $1 returning change_seq
)
insert into orderly.days as d (table_name, day, rows, change_seq)
select $1, day, gain, (select change_seq from promotion) from unnest($2::date[], $3::bigint[]) flows (day, gain)
on conflict (table_name, day) do update
set rows = d.rows + excluded.rows, change_seq = excluded.change_seq, updated_at = excluded.updated_at
{{end}}

{{define "recorded days"}}
select day, rows from orderly.days where table_name = $1 and rows <> 0
{{end}}

{{define "miscounts"}}
-- How many more rows the table has on each day than orderly.days says.
-- $1 table, $2 days
select day, sum(rows)::bigint from (
    select unnest($2::date[]), 0
    union all select {{.Day}}, count(*) from {{.Table}} where {{.Day}} = any ($2) group by 1
    union all select day, -rows from orderly.days where table_name = $1 and day = any ($2)
) counts (day, rows) where day <> {{.NoDay}} group by day
{{end}}

{{define "origins on days"}}
-- The files that the rows of some days name, and the days that they were written for. $1 days
select distinct _file_id, {{.RowDay}} from {{.Table}} where {{.Day}} = any ($1)
union
select distinct _file_id, _day from {{.Superseded}} where _day = any ($1)
{{end}}
