{{/* $1 is where the moves start, and $2 their days. */}}
{{define "_rows to move" -}}
{{if .From}}{{template "_in the month" .}}
  and {{end}}m._from = $1 and m._on_day = any ($2) and
{{- if .ByNumber}} m._tid is null
  and o._day = any ($2) and (o._day, o._number) = (m._on_day, m._new_number)
{{- else if .ByLabel}} m._tid is null
  and o.{{if .InStage}}_day{{else}}{{.Day}}{{end}} = any ($2) and (o._day, o._file_id, o.{{if .InStage}}{{.Nth}}{{else}}_line{{end}}) = (m._on_day, m._old_file, m._old_line)
{{- else}} o.ctid = m._tid
  and o.ctid = any (array(select _tid from {{.Moves}} where _from = $1 and _on_day = any ($2) and _tid is not null))
{{- end}}
{{- end}}

{{define "take rows out"}}
-- Deletes rows, and passes on those that are to be kept or shown.
with gone as (
    delete from {{.Rows}} o using {{.Moves}} m
    where m._to <> 'label' and {{template "_rows to move" .}}
    returning {{.Columns}}, o._day, m._to, m._new_file, m._new_line, m._new_number, m._new_dropped, m._enters
),
{{- if .Keeps}}
kept as (
    insert into {{.Kept}} ({{.Columns}}, _day, _number, _dropped)
    select {{.Columns}}, _day, _new_number, _new_dropped from gone where _to = 'kept'
),
{{- end}}
shown as (
    insert into {{.Moved}} ({{.Columns}}, _day, _file_id, _line, _enters)
    select {{.Columns}}, _day, _new_file, _new_line, _enters from gone where _to = 'table'
)
select _day, count(*) from gone group by 1
{{end}}

{{define "relabel rows"}}
update {{.Rows}} o set _file_id = m._new_file, _line = m._new_line from {{.Moves}} m
where m._to = 'label' and {{template "_rows to move" .}}
{{end}}

{{/* $1 days, $2 a file for each. */}}
{{define "_rows of files" -}}
select _tid from unnest($1::date[], $2::bigint[]) _doomed (_on_day, _file),
lateral (select ctid from {{.Rows}} where {{template "_in the month" .}} and {{.Day}} = _on_day and _file_id = _file offset 0) _found (_tid)
{{- end}}

{{define "has rows of files"}}
select exists ({{template "_rows of files" .}})
{{end}}

{{define "delete rows of files"}}
with gone as (
    delete from {{.Rows}} where {{template "_in the month" .}} and ctid = any (array(
{{template "_rows of files" .}}))
    returning _day)
select _day, count(*) from gone group by 1
{{end}}

{{define "trim fresh month"}}
-- $1 to $4 the lines that go
delete from {{.Rows}} where ctid = any (array(
select _rows.ctid from {{.Rows}} _rows
{{template "_chosen lines" .}}))
{{end}}

{{define "_list strays" -}}
insert into {{.Strays}} select {{.Key}}, date_trunc('month', _day::timestamp)::date
{{- end}}

{{define "list strays of a fresh month"}}
{{- if .Keyed}}
{{template "_list strays" .}} from {{.Rows}} order by {{.Key}} on conflict do nothing
{{- end}}
{{end}}

{{define "list staged strays"}}
{{- if .Keyed}}
-- $1 to $4 the lines, $5 table
{{template "_list strays" .}}
from {{.Stage}}
left join (select month, low, high from orderly.months where table_name = $5) spans (_month, _low, _high)
       on _month = date_trunc('month', _day::timestamp)::date
{{template "_chosen lines" .}}
  and (_ordinal between _low and _high) is not true
order by {{.Key}} on conflict do nothing
{{- end}}
{{end}}

{{define "list moved strays"}}
{{- if .Keyed}}
{{template "_list strays" .}} from {{.Moved}} where _enters order by {{.Key}} on conflict do nothing
{{- end}}
{{end}}

{{define "_rows to insert" -}}
insert into {{.Table}} ({{.Columns}}, _day, _file_id, _line)
select {{.Columns}}, _day, _file_id, _line from {{.Stage}}
{{- end}}

{{define "insert the whole stage"}}
{{template "_rows to insert" .}}
{{end}}

{{define "insert staged rows"}}
-- $1 to $4 the lines
{{template "_rows to insert" .}}
{{template "_chosen lines" .}}
{{end}}

{{define "insert and count rows"}}
-- $1 to $4 the staged lines
with written as (
{{template "_rows to insert" .}}
{{template "_chosen lines" .}}
union all
select {{.Columns}}, _day, _file_id, _line from {{.Moved}}
returning _day)
select _day, count(*) from written group by 1
{{end}}

{{define "record days"}}
-- The table's lock is held until commit, so change_seq rises in commit order.
-- $1 table, $2 days, $3 what each gains, $4 the run's token
with promotion as (
    update orderly.tables set change_seq = change_seq + 1, promoted_by = $4 where table_name = $1 returning change_seq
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

{{/* $1 day, $2 the files that its rows should name, $3 table. */}}
{{define "_rows of no file" -}}
from {{.Table}} o where {{.Day}} = $1 and _file_id <> all ($2)
and not exists (select from orderly.holdings h where h.file_id = o._file_id and h.table_name = $3)
{{- end}}

{{define "has rows of no file"}}
select exists (select {{template "_rows of no file" .}})
{{end}}

{{define "scrub table"}}
delete {{template "_rows of no file" .}}
{{end}}

{{define "scrub kept"}}
{{- if .Keeps}}
-- $1 day, $2 the numbers of its kept rows
delete from {{.Kept}} where _day = $1 and _number <> all ($2)
{{- end}}
{{end}}
