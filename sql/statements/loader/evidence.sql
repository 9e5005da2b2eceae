{{define "origins by time"}}
-- $1 day
select _file_id, _line from {{.Table}} where {{.Day}} = $1 order by {{.DayColumn}}
{{end}}

{{define "count values"}}
-- $1 days
select array[{{range $i, $column := .Typed}}{{if $i}}, {{end}}count({{$column.Name}}){{end}}] from {{.Table}} where {{.Day}} = any ($1)
{{end}}

{{define "has a column of unique values"}}
-- Among a set of rows. $8 their days
select count(*) in ({{range $i, $column := .Typed}}{{if $i}}, {{end}}count(distinct {{$column.Name}}){{end}})
from {{.Table}} where {{.Day}} = any ($8) and _file_id = any ($1) and {{template "_in the set" .}}
{{end}}
