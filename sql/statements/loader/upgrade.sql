{{define "layout in format 1"}}
-- $1 table, $2 its quoted name
select layout from orderly.tables where table_name = $1 and format = 1 and relation = to_regclass($2)
{{end}}

{{define "begin upgrade"}}
set local work_mem = '64MB';
set local maintenance_work_mem = '256MB';
{{- if .Keyed}}
{{template "_create kept" .}}
{{- end}}
{{end}}

{{define "rows of format 1"}}
-- Format 1 stored each file's rows whole, in the table or aside.
select {{.Casts}}, _on_day, _file_id, _line, _shown, _dropped, _tid
from (
    select {{.Columns}}, _day as _on_day, _file_id, _line, true as _shown, false as _dropped, ctid as _tid from {{.Table}}
{{- if .Keyed}}
    union all
    select {{.Columns}}, coalesce(_day, {{.NoDay}}), _file_id, _line, false, _dropped, ctid from {{.Aside}}
{{- end}}
) _rows
order by _on_day, _file_id, _line
{{end}}

{{define "keep rows of format 1"}}
-- $1 rows aside, $2 their numbers
insert into {{.Kept}} ({{.Columns}}, _day, _number, _dropped)
select {{.Columns}}, coalesce(_day, {{.NoDay}}), _number, _dropped
from unnest($1::tid[], $2::integer[]) _chosen (_tid, _number),
lateral (select * from {{.Aside}} where ctid = _tid offset 0) _rows
{{end}}

{{define "end upgrade"}}
{{- if .Keyed}}
{{template "_index kept" .}};
{{- end}}
drop table if exists {{.Aside}}
{{end}}

{{define "record upgrade"}}
-- $1 table, $2 format
update orderly.tables set format = $2 where table_name = $1
{{end}}

{{define "format and layout"}}
-- $1 table, $2 its quoted name
select format, layout from orderly.tables where table_name = $1 and relation = to_regclass($2)
{{end}}

{{define "rows of a day"}}
select {{.Casts}}, _file_id from {{.Table}} where {{.Day}} = $1
{{end}}
