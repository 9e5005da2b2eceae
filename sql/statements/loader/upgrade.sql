{{define "format and layout"}}
-- $1 table, $2 its quoted name
select format, layout from orderly.tables where table_name = $1 and relation = to_regclass($2)
{{end}}

{{define "rows of format 1"}}
select {{.Casts}}, _on_day, _file_id, _line, _visible, _dropped
from (
    select {{.Columns}}, _day as _on_day, _file_id, _line, true as _visible, false as _dropped from {{.Table}}
{{- if .Keyed}}
    union all
    select {{.Columns}}, coalesce(_day, {{.NoDay}}), _file_id, _line, false, _dropped from {{.Aside}}
{{- end}}
) _rows
order by _on_day, _file_id, _line
{{end}}

{{define "supersede rows of format 1"}}
insert into {{.Superseded}} ({{.Columns}}, _day, _dropped, _file_id, _line, _out)
select {{.Columns}}, coalesce(_day, {{.NoDay}}), _dropped, _file_id, _line, false from {{.Aside}}
where {{template "_in the set" .}}
{{end}}

{{define "rows of format 2"}}
-- $1 day
select _file_id, _line, ctid, {{.Casts}} from {{.Table}} where {{.Day}} = $1
{{end}}

{{define "drop indexes"}}
-- Statements for those of the relation $1.
select format('drop index %s', indexrelid::regclass) from pg_index where indrelid = $1::text::regclass
{{end}}

{{define "add origins to superseded"}}
alter table {{.Superseded}} add _file_id bigint, add _line bigint, add _out boolean, alter _number drop not null;
create temp table orderly_origins (_on date, _nth integer, _file bigint, _at bigint, _is_out boolean, _is_copy boolean) on commit drop
{{end}}

{{/* $1 day, and for each of some rows: $2 its ctid, $3 and $4 its origin, $5 whether that is _out. */}}
{{define "_new origins" -}}
unnest($2::tid[], $3::bigint[], $4::bigint[], $5::boolean[]) _new (_tid, _file, _at, _is_out) where {{.Day}} = $1 and _rows.ctid = _tid
{{- end}}

{{define "supersede copies of rows"}}
insert into {{.Superseded}} ({{.Columns}}, _day, _dropped, _file_id, _line, _out)
select {{.Columns}}, _day, false, _file, _at, _is_out from {{.Table}} _rows, {{template "_new origins" .}}
{{end}}

{{define "give rows origins"}}
update {{.Table}} _rows set _file_id = _file, _line = _at from {{template "_new origins" .}}
{{end}}

{{define "fill origins of superseded"}}
analyze orderly_origins;
{{- if .Each}}
insert into {{.Superseded}} ({{.Columns}}, _day, _dropped, _file_id, _line, _out)
select {{.Columns}}, _day, _dropped, _file, _at, _is_out from {{.Superseded}} join orderly_origins on (_on, _nth) = (_day, _number) where _is_copy;
{{- end}}
update {{.Superseded}} set (_file_id, _line, _out) = (_file, _at, _is_out) from orderly_origins where (_on, _nth) = (_day, _number) and not _is_copy;
delete from {{.Superseded}} where _file_id is null; -- put there by hand
alter table {{.Superseded}} drop _number, alter _file_id set not null, alter _line set not null, alter _out set not null;
drop table orderly_origins
{{end}}

{{define "end upgrade"}}
{{template "_index superseded" .}};
drop table if exists {{.Aside}};
update orderly.tables set format = 3 where relation = {{.Name}}::regclass
{{end}}
