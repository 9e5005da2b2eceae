{{/* .Query is a column's value, of type .Type, and .Typed its inputs. */}}

{{define "pin formats"}}
-- What the stable functions depend on, besides the time zone. $1 the order of dates
select set_config('datestyle', 'ISO, ' || $1, true), set_config('intervalstyle', 'postgres', true),
       set_config('extra_float_digits', '1', true), set_config('bytea_output', 'hex', true),
       set_config('lc_numeric', 'C', true), set_config('lc_monetary', 'C', true), set_config('lc_time', 'C', true),
       set_config('timezone_abbreviations', 'Default', true)
{{end}}

{{/* Each parameter is an array with an element for each row. .Name is how many there are. */}}
{{define "_inputs" -}}
(select generate_series(1, {{.Name}}) as _n
{{- range $i, $c := .Typed}}, unnest(${{next $i}}::{{$c.Type}}[]) as {{$c.Name}}{{end}}) {{.Alias}}
{{- end}}

{{define "compute column"}}
select array(select {{.Query}} from {{template "_inputs" .}})
{{end}}

{{define "body of the careful function"}}
#variable_conflict use_column
begin
    select {{.Query}} into _value from (select {{range $i, $c := .Typed}}{{if $i}}, {{end}}${{next $i}} as {{$c.Name}}{{end}}) {{.Alias}};
exception when others then
    if left(sqlstate, 2) in ('08', '40', '53', '55', '57', '58', 'XX') then -- no fault of the row
        raise;
    end if;
    _code := sqlstate;
    _message := sqlerrm;
end
{{end}}

{{define "create careful function"}}
-- Computes one row, and returns an error where it would raise one. .Query is its body.
create or replace function {{.Rows}} ({{range .Typed}}{{.Type}}, {{end}}out _value {{.Type}}, out _code text, out _message text)
language plpgsql as {{.Query}}
{{end}}

{{define "compute column carefully"}}
select _value, _code, _message
from (select {{.Rows}}({{range $i, $c := .Typed}}{{if $i}}, {{end}}{{$c.Name}}{{end}}) as _outcome from {{template "_inputs" .}} offset 0) _all,
lateral (select (_outcome).*) _one
{{end}}

{{define "_null inputs" -}}
(select {{range $i, $c := .Typed}}{{if $i}}, {{end}}null::{{$c.Type}} as {{$c.Name}}{{end}} limit {{.Name}}) {{.Alias}}
{{- end}}

{{define "try column"}}
select {{.Query}} from {{template "_null inputs" .}}
{{end}}

{{define "try column as a view"}}
create temp view orderly_trial as select {{.Query}} as _value from {{template "_null inputs" .}}
{{end}}

{{define "what the view may not use"}}
-- The first thing in it by which a row could get another value at another time, or null.
-- $1 the stable built-in functions that may be used, besides casts and operators
with tree as (select ev_action::text as nodes from pg_rewrite where ev_class = 'pg_temp.orderly_trial'::regclass)
select coalesce(
    (select what from (values
        ('{SUBLINK ', 'a subquery'), ('{SQLVALUEFUNCTION ', 'the clock or the session'), ('{AGGREF ', 'an aggregate'),
        ('{WINDOWFUNC ', 'a window function'), (':funcretset true', 'a function that returns a set'), (':varattno 0 ', 'the whole row')
     ) kinds (node, what) where strpos(nodes, node) > 0 limit 1),
    (select format('the function %s, which is not immutable', proname)
     from regexp_matches(nodes, ':(?:op)?funcid (\d+)', 'g') found join pg_proc p on p.oid = found[1]::oid
     where provolatile <> 'i'
       and not (provolatile = 's' and pronamespace = 'pg_catalog'::regnamespace and prorettype <> 'timetz'::regtype
                and (proname = any ($1) or p.oid in (select castfunc from pg_cast union all select oprcode::oid from pg_operator)))
     limit 1))
from tree
{{end}}
