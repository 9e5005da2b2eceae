{{define "copy changed rows into stage"}}
copy {{.Stage}} ({{.Declared}}, _day, _file_id, _line, _ordinal, _dropped) from stdin binary
{{end}}
