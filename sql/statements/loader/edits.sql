{{/* The trigger that notes writes by hand. To disable and enable it takes ALWAYS away, which shows too. */}}
{{define "_trigger"}}orderly_edits{{end}}

{{define "_is watched" -}}
exists (select from pg_trigger where tgrelid = c.oid and tgname = '{{template "_trigger"}}' and tgenabled = 'A')
{{- end}}

{{define "watch"}}
create or replace trigger {{template "_trigger"}} after insert or update or delete or truncate on {{.Rows}}
for each statement execute function orderly.note_edit();
alter table {{.Rows}} enable always trigger {{template "_trigger"}}
{{end}}

{{define "not watched"}}
-- Those of the table and its months that lack the trigger, and that this role may give it.
-- $1 table
select c.oid::regclass::text from pg_class c
where c.oid in (select relation from orderly.tables where table_name = $1 union all select relation from orderly.months where table_name = $1)
  and not {{template "_is watched"}} and pg_has_role(relowner, 'usage')
{{end}}

{{define "months to compare"}}
-- Those that may not be as orderly left them, and whether a write is known of.
-- $1 table
select month, is_noted from orderly.months m, lateral (
    select exists (select from orderly.edits e where (e.table_name, e.month) = ($1, m.month))) noted (is_noted)
where table_name = $1 and (
    is_noted
    or not exists (select from pg_class c where c.oid = relation and (relfilenode, relnatts) = (filenode, columns) and {{template "_is watched"}})
    or not exists (select from orderly.tables t join pg_class c on c.oid = t.relation where t.table_name = $1 and {{template "_is watched"}}))
{{end}}

{{define "take notes"}}
-- $1 table
with taken as (delete from orderly.edits where table_name = $1 returning month)
select distinct month from taken
{{end}}

{{define "record columns"}}
-- $1 table
update orderly.months set columns = relnatts from pg_class c
where table_name = $1 and c.oid = relation and columns is distinct from relnatts
{{end}}

{{define "days that have anything"}}
-- $1 table, $2 the days to look at
select day from orderly.places where table_name = $1 and day = any ($2)
union select day from orderly.days where table_name = $1 and day = any ($2) and rows <> 0
union select {{.Day}} from {{.Table}} where {{.Day}} = any ($2) group by 1
{{end}}

{{define "edited days"}}
select day, missing, changed, extra from orderly.edited_days where table_name = $1 order by day
{{end}}

{{define "record edited day"}}
insert into orderly.edited_days (table_name, day, missing, changed, extra) values ($1, $2, $3, $4, $5)
on conflict (table_name, day) do update set (missing, changed, extra) = ($3, $4, $5)
{{end}}

{{define "forget edited day"}}
delete from orderly.edited_days where table_name = $1 and day = $2
{{end}}
