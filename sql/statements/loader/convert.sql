{{/* The text column .Name of some .Relations is given the type .Type. .Rows is the temp table of its values, and .NewName the function that looks one up. */}}

{{define "_stored texts" -}}
{{range $i, $rows := .Relations}}{{if $i}} union all {{end}}select _file_id, {{$.Name}} collate "C" as _text from {{$rows}} where {{$.Name}} is not null{{end}}
{{- end}}

{{define "texts by file"}}
select _file_id, coalesce(path, ''), _text
from (select distinct * from ({{template "_stored texts" .}}) _texts) _distinct left join orderly.files on id = _file_id
order by 1, 3
{{end}}

{{define "begin converting"}}
create temp table {{.Rows}} (_file_id bigint, _text text collate "C", _value {{.Type}}) on commit drop
{{end}}

{{define "create converter"}}
create index on {{.Rows}} (_file_id, hashtext(_text));
create or replace function {{.NewName}}(bigint, text) returns {{.Type}} language sql stable strict
as 'select _value from {{.Rows}} where _file_id = $1 and hashtext(_text) = hashtext($2 collate "C") and _text = $2 collate "C"'
{{end}}
