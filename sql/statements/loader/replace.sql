{{define "what cannot be carried over"}}
-- What a new table of that name would lack, and whether that guards data.
-- $1 the table's quoted name, $2 and $3 the day column and the key by which its months are indexed
with months as (
    select m.*, m.oid::regclass as name from pg_inherits join pg_class m on m.oid = inhrelid where inhparent = $1::text::regclass)
select format('its place under %s', inhparent::regclass), true from pg_inherits where inhrelid = $1::text::regclass
union all
select format('the identity of column %I', attname), true from pg_attribute where attrelid = $1::text::regclass and attidentity <> ''
union all
select format('%s of %s', what, name), guards from months m, lateral (
    select format('trigger %I', tgname), true from pg_trigger t
    where tgrelid = m.oid and not tgisinternal and tgname <> '{{template "_trigger"}}'
      and tgenabled is distinct from (select tgenabled from pg_trigger where oid = t.tgparentid)
    union all
    select format('constraint %I', conname), true from pg_constraint
    where conrelid = m.oid and contype in ('c', 'f', 'p', 'u', 'x') and coninhcount = 0 and conparentid = 0
    union all
    select format('NOT NULL on column %I', attname), true from pg_attribute a
    where attrelid = m.oid and attnum > 0 and attnotnull
      and not (select attnotnull from pg_attribute where attrelid = $1::text::regclass and attname = a.attname)
    union all
    select format('policy %I', polname), true from pg_policy where polrelid = m.oid
    union all
    select format('rule %I', rulename), true from pg_rewrite where ev_class = m.oid
    union all
    select format('publication %I', pubname), true from pg_publication_rel join pg_publication p on p.oid = prpubid where prrelid = m.oid
    union all
    select format('index %s', indexrelid::regclass), indisunique
    from pg_index join pg_class i on i.oid = indexrelid
    where indrelid = m.oid and not i.relispartition and not exists (select from pg_constraint where conrelid = m.oid and conindid = indexrelid)
      and not (indpred is null and array(select pg_get_indexdef(indexrelid, n, false) from generate_series(1, indnatts) n) in (
          array[quote_ident($2), '_file_id'], '{_day, _file_id}', array(select quote_ident(unnest($3::text[])))))
    union all
    select 'the grants', false
    where exists (select from aclexplode(relacl) where grantee <> relowner) or exists (select from pg_attribute where attrelid = m.oid and attacl <> '{}')
    union all
    select 'the comments', false where exists (select from pg_description where classoid = 'pg_class'::regclass and objoid = m.oid)
    union all
    select 'the storage settings', false
    where reloptions is not null or reltablespace <> (select reltablespace from pg_class where oid = $1::text::regclass)
) own (what, guards)
order by 1
{{end}}

{{define "insert triggers"}}
-- The enabled triggers of a table that fire on insert. For those that fire
-- before, statements that put them on another table and take them off again.
-- $1 the table, $2 the other
select quote_ident(tgname), tgtype & 2 = 2,
       overlay(definition placing format(' ON %s ', $2::text) from strpos(definition, target) for length(target))
       || case tgenabled when 'O' then '' else
              format('; alter table %s enable %s trigger %I', $2, case tgenabled when 'A' then 'always' else 'replica' end, tgname) end,
       format('drop trigger %I on %s', tgname, $2)
from pg_trigger t, pg_get_triggerdef(t.oid) definition,
     format(' ON %s ', (pg_identify_object('pg_class'::regclass, tgrelid, 0)).identity) target
where tgrelid = $1::text::regclass and not tgisinternal and tgname <> '{{template "_trigger"}}' and tgenabled <> 'D' and tgtype & 4 = 4
order by tgname
{{end}}

{{define "publications"}}
-- Those that have a table, and whether each passes on deletes but no truncation.
select quote_ident(pubname), pubdelete and not pubtruncate
from pg_class c, pg_publication p where c.oid = $1::text::regclass and {{template "_publishes"}} order by 1
{{end}}

{{define "publish again"}}
-- Puts a new table into the publications that name the present one.
select format('alter publication %I add table %s %s %s', pubname, prrelid::regclass,
              (select '(' || string_agg(quote_ident(attname), ', ' order by attnum) || ')' from pg_attribute
               where attrelid = prrelid and attnum = any (prattrs::smallint[])),
              'where (' || pg_get_expr(prqual, prrelid) || ')'), 'always'
from pg_publication_rel join pg_publication p on p.oid = prpubid where prrelid = $1::text::regclass
{{end}}

{{define "stop logging"}}
alter table {{.Rows}} set unlogged
{{end}}

{{define "start logging"}}
-- Statements for the relations that store a table's rows.
-- $1 the table, $2 whether to empty them first
select case when $2 then format('truncate %s; ', oid::regclass) else '' end || format('alter table %s set logged', oid::regclass)
from pg_class
where relkind = 'r' and ($2 or relpersistence = 'u')
  and oid = any ($1::text::regclass::oid || array(select inhrelid from pg_inherits where inhparent = $1::text::regclass))
{{end}}

{{define "set rows aside"}}
create temp table {{.Name}} as table {{.Rows}}
{{end}}

{{define "put rows back"}}
insert into {{.Rows}} table {{.Name}};
drop table {{.Name}}
{{end}}

{{define "empty for subscribers"}}
-- A subscriber hears of no DROP. The user's triggers will not hear of the new rows, so neither do they of this.
alter table {{.Rows}} disable trigger user;
truncate {{.Rows}}
{{end}}
