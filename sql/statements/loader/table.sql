{{define "open table"}}
-- The table as this transaction finds it. Users' SQL reads times in its zone, and orderly.note_edit passes over our writes.
-- $1 table, $2 time zone
select nspname::text, relname::text, layout, building,
       exists (select from pg_trigger where tgrelid = relation and tgname <> '{{template "_trigger"}}'),
       exists (select from pg_trigger where tgtype & 7 = 7 -- before insert, for each row
               and (tgrelid = relation or tgrelid in (select inhrelid from pg_inherits where inhparent = relation))),
       not pg_has_role(relowner, 'usage'),
       building and exists (select from pg_publication p where {{template "_publishes"}}),
       {{if .HasPrimaryKey}}exists (select from pg_trigger where tgrelid = relation and tgfoid = '"RI_FKey_noaction_del"'::regproc){{else}}false{{end}},
       history_since is not null, (select before from orderly.retired where table_name = $1),
       set_config('timezone', $2, true),
       set_config('orderly.writing', c.oid::text, true)
from orderly.tables
join pg_class c on c.oid = relation
join pg_namespace n on n.oid = relnamespace
where table_name = $1
{{end}}

{{define "use time zone"}}
select set_config('timezone', $1, true)
{{end}}

{{define "hash joins"}}
-- The planner knows nothing of temp tables. This keeps it from sorting a whole
-- batch, and from plans whose cost grows with its square. Lateral probes still loop.
set local enable_nestloop = off;
set local enable_mergejoin = off
{{end}}

{{define "any joins"}}
set local enable_nestloop to default;
set local enable_mergejoin to default
{{end}}

{{define "open cursor"}}
declare orderly_cursor no scroll cursor for {{.Query}}
{{end}}

{{define "fetch from cursor"}}
fetch 50000 from orderly_cursor
{{end}}

{{define "close cursor"}}
close orderly_cursor
{{end}}

{{/* The rows of one month. No day is null: saying so anyway keeps the planner from
taking the bounds for a narrow range, to be read by index in place of a key or a ctid. */}}
{{define "_in the month" -}}
{{if .Plain}}true{{else}}({{.DayColumn}} >= {{.From}} or {{.DayColumn}} is null) and ({{.DayColumn}} < {{.To}} or {{.DayColumn}} is null){{end}}
{{- end}}

{{define "rows of a month"}}
(select *, ctid from {{.Rows}} where {{template "_in the month" .}}) _month_rows
{{end}}

{{/* What follows the declared columns of the table. */}}
{{define "_own columns"}}{{if not .Plain}}_day, {{end}}_file_id, _line{{end}}

{{/* The column _day, also of a table that has none. */}}
{{define "_day"}}{{if .Plain}}{{.RowDay}} as {{end}}_day{{end}}
