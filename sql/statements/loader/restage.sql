{{define "copy changed rows into stage"}}
copy {{.Stage}} ({{.Declared}}, _day, {{.Origin}}, _ordinal, _dropped) from stdin binary
{{end}}
