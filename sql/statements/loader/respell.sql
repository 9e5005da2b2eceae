{{/* .Name is a text column of the key, and .Query the conditions on all of those. $1 has the patterns of an untidy key. */}}

{{define "key is untidy"}}
case when {{.Name}} collate "C" ~ '^[!-<>-~]' and right({{.Name}}, 1) collate "C" between '!' and '~' then false
     else convert_to({{.Name}}, 'UTF8') like any ($1::bytea[]) end
{{end}}

{{define "key is percent-encoded"}}
strpos({{.Name}}, '%') > 0
{{end}}

{{define "days of untidy keys"}}
{{- if .Keyed}}
select _day from {{.Table}} where {{.Query}}
union
select _day from {{.Kept}} where {{.Query}}
order by 1
{{- end}}
{{end}}

{{define "rows with untidy keys"}}
{{- if .Keyed}}
-- $2 the day
select {{.Declared}}, _file_id, _line, ctid, null::integer from {{.Table}} where {{.Day}} = $2 and ({{.Query}})
union all
select {{.Declared}}, 0, 0, ctid, _number from {{.Kept}} where _day = $2 and ({{.Query}})
{{- end}}
{{end}}

{{define "delete untidy strays"}}
{{- if .Keyed}}
delete from {{.Strays}} k where ({{.Query}}) and not exists (select from {{.Table}} where {{.SameKey}})
{{- end}}
{{end}}
