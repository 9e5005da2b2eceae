{{/* The spool has the stored rows of some files, once each. Its values are .Typed. */}}

{{define "create spool"}}
create temp table orderly_spool (
    _on date, _number integer, _visible boolean, _dropped boolean, _erased boolean, _empty boolean{{range .Typed}}, {{.Name}} {{.Type}}{{end}}
) on commit drop
{{end}}

{{define "index spool"}}
create index on orderly_spool (_on, _number)
{{end}}

{{define "page of the spool"}}
-- $1 and $2 the day and number of each stored row
select _position, _dropped, _dropped and _erased, _dropped and _empty{{range .Typed}}, {{.Name}}::{{.Type}}{{end}}
from unnest($1::date[], $2::integer[]) with ordinality wanted (_day, _nth, _position),
lateral (select * from orderly_spool where (_on, _number) = (_day, _nth) offset 0) found
order by _position
{{end}}

{{define "create carried lines"}}
create temp table orderly_carried (_file_id bigint, _line bigint, _on date, _number integer) on commit drop
{{end}}

{{define "row that a trigger changed again"}}
-- One that differs from all that its line had in the table. .Query names the first column in which it does.
select _file_id, _line, min(_column)
from (select *, tableoid, ctid from {{.Table}}) _rows
join orderly_carried using (_file_id, _line) join orderly_spool using (_on, _number), lateral (select {{.Query}}) _differs (_column)
where _visible group by _file_id, _line, _rows.tableoid, _rows.ctid having count(_column) = count(*)
order by 1, 2 limit 1
{{end}}
