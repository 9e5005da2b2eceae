{{/* .Name is a text column of the key, and .Query the conditions on all of those. $2 has the patterns of an untidy key, and $1 is a day. */}}

{{define "key is untidy"}}
case when {{.Name}} collate "C" ~ '^[!-<>-~]' and right({{.Name}}, 1) collate "C" between '!' and '~' then false
     else convert_to({{.Name}}, 'UTF8') like any ($2::bytea[]) end
{{end}}

{{define "key is percent-encoded"}}
strpos({{.Name}}, '%') > 0
{{end}}

{{define "days of untidy keys"}}
{{- if .Keyed}}
select _day from {{.Table}} where _day >= $1 and ({{.Query}})
union
select _day from {{.Superseded}} where {{.Query}}
order by 1
{{- end}}
{{end}}

{{define "delete untidy listed keys"}}
{{- if .Keyed}}
delete from {{.OutOfRange}} k where _month >= $1 and ({{.Query}}) and not exists (select from {{.Table}} where {{.SameKey}})
{{- end}}
{{end}}
