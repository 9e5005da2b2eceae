{{define "flag rows"}}
-- One pass copies the few rows that any rule singles out. $1 how many at most, or null
insert into {{.Flags}} ({{.Staged}}, _day, {{.Origin}}, _relation, _tid)
select {{.Staged}}, _day, {{.Origin}}, tableoid, ctid from {{.Rows}} {{.Alias}}
where case when {{.AnyDrop}} then true else {{.AnyFailure}} end
limit $1
{{end}}

{{define "count bad rows"}}
-- Of each file that has more than $1 of them, how many, the line of that one, and how many there are up to the end of that line.
select _file_id, count(*), max(_line) filter (where _rank <= $1), count(*) filter (where _rank <= $1)
from (
    select _file_id, _line, rank() over (partition by _file_id order by _line) as _rank from (
{{- range .Relations}}
        select _file_id, _line from {{.}} {{$.Alias}}
        where case when {{$.AnyDrop}} then false when {{$.AnyFailure}} then {{$.Failures}} && {{$.Errors}} end
        union all
{{- end}}
        select _file_id, _line from {{.Flags}} {{.Alias}} where case when _fault = 'blank' then not {{.AnyDrop}} else _fault not in ('erased', 'retired', 'empty') end
    ) _bad
) _numbered group by 1 having count(*) > $1
{{end}}

{{define "cut files off"}}
-- $1 files, $2 the last line to leave of each
delete from {{.Rows}} where _line > ($2::bigint[])[array_position($1::bigint[], _file_id)]
{{end}}

{{define "judge flagged rows"}}
-- A drop rule may excuse a blank, but not a value that could not be read: the
-- rule would be judging a null that the file does not contain.
update {{.Flags}} {{.Alias}} set (_dropped, _failed, _fate) = (
    select case when _excused then _drops end, _fails,
           case when _excused then 'dropped' when _fault is not null or _fails && {{.Errors}} then 'bad' else 'loaded' end
    from (select case _fault when 'ragged' then '{}' when 'erased' then '{erased}' when 'retired' then '{retired}' when 'empty' then '{}' else {{.Drops}} end offset 0) d (_drops),
    lateral (select _drops <> '{}' and coalesce(_fault, 'blank') in ('blank', 'erased', 'retired') or _fault is not distinct from 'empty') e (_excused),
    lateral (select case when _drops = '{}' and coalesce(_fault, '') not in ('ragged', 'empty') then {{.Failures}} else '{}' end offset 0) f (_fails))
{{end}}

{{define "count flagged rows"}}
-- What stands for an empty array is no row.
select _file_id, _fate, _dropped, _failed, case when _fault is null then _day end, count(*) filter (where _fault is distinct from 'empty')
from {{.Flags}} group by 1, 2, 3, 4, 5
{{end}}

{{define "take out flagged rows"}}
-- $1 the relation
delete from {{.Rows}}
where ctid = any (array(select _tid from {{.Flags}} where _relation = $1::text::regclass and _fate <> 'loaded'))
{{end}}

{{/* With deliveries, $1 gives each file a number that stands for its export. */}}
{{define "_export" -}}
{{if .InParts}}$1::jsonb ->> _file_id::text{{else}}_file_id{{end}}
{{- end}}

{{define "_in a bad order" -}}
({{template "_export" .}}, {{.Key}}) in (select {{template "_export" .}}, {{.Key}} from {{.Flags}} where _fate = 'bad')
{{- end}}

{{define "withhold dropped rows"}}
{{- if .Many}}
update {{.Flags}} set _fate = 'withheld' where _fate = 'dropped' and {{template "_in a bad order" .}}
{{- end}}
{{end}}

{{define "withhold good rows"}}
{{- if .Many}}
with gone as (delete from {{.Rows}} where {{template "_in a bad order" .}} returning _day, {{.Origin}}),
noted as (insert into {{.Flags}} (_day, {{.Origin}}, _fate) select *, 'withheld' from gone)
select _file_id, _day, count(*) from gone group by 1, 2
{{- end}}
{{end}}

{{define "stage dropped rows"}}
{{- if .Keyed}}
-- They are never visible, but compete for their keys.
insert into {{.Stage}} ({{.Declared}}, _day, {{.Origin}}, _dropped)
select {{.Declared}}, coalesce(_day, {{.NoDay}}), {{.Origin}}, true
from {{.Flags}} where _fate = 'dropped' and row({{.Key}}) is not null
{{- end}}
{{end}}

{{define "fates"}}
-- Of the flagged rows that may have left a hash.
select _file_id, {{.Nth}}, _fate from {{.Flags}} where coalesce(_fault, 'blank') in ('blank', 'erased', 'retired', 'empty')
{{end}}

{{define "bad rows"}}
-- $1 file, $2 how many
{{- if .Each}}
select _line, _record, _faults, _failed, _element, _erased from (
    select _line, _nth, _record, _faults, _failed, _element, _fate, bool_or(_fault is not distinct from 'erased') over (partition by _line) as _erased
    from {{.Flags}} where _file_id = $1 and (_fate = 'bad' or _fault = 'erased')
) _flagged where _fate = 'bad' order by _nth limit $2
{{- else}}
select _line, _record, _faults, _failed, 0, false from {{.Flags}} where _file_id = $1 and _fate = 'bad' order by _line limit $2
{{- end}}
{{end}}

{{define "begin tracking rows"}}
-- PostgreSQL does not say for which row a rule raised an error. These keep
-- track of the row at hand, since sequences alone survive the rollback.
create temp sequence if not exists orderly_at_file minvalue -9223372036854775808;
create temp sequence if not exists orderly_at_line minvalue 0;
select setval('pg_temp.orderly_at_line', 0)
{{end}}

{{define "run rule while tracking"}}
select count(*) from (
{{- range .Relations}}
    select {{$.Staged}}, _day, _file_id, _line from {{.}} union all
{{- end}}
    select {{.Staged}}, _day, _file_id, _line from {{.Flags}} where _fault in ('blank', 'unreadable') offset 0
) {{.Alias}}
where case when setval('pg_temp.orderly_at_file', _file_id) + setval('pg_temp.orderly_at_line', _line) is null then false
{{- if .SparesDropped}}
           when {{.AnyDrop}} then false
{{- end}}
           else {{.Query}} end
{{end}}

{{define "tracked row"}}
select f.last_value, l.last_value from pg_temp.orderly_at_file f, pg_temp.orderly_at_line l
{{end}}
