-- Statements that give a new table or view what users attached to the present
-- one of that name. A vital one guards data, so it may not be left out.
-- $1 the relation
with c as (
    select *, oid::regclass as name from pg_class where oid = $1::text::regclass
),
grants as (
    select null as column_list, (aclexplode(relacl)).* from c
    union all
    select format('(%I)', attname), (aclexplode(attacl)).*
    from c join pg_attribute on attrelid = c.oid and not attisdropped
)
select statement, vital
from c, lateral (
    select 1, format('alter table %s owner to %s', name, relowner::regrole), true
    union all
    select 2, format('grant %s %s on %s to %s %s', privilege_type, column_list, name,
                     case grantee when 0 then 'public' else grantee::regrole::text end,
                     case when is_grantable then 'with grant option' end), false
    from grants where grantee <> relowner
    union all
    select 3, format('alter table %s add constraint %I %s', name, conname, pg_get_constraintdef(k.oid)), false
    from pg_constraint k where conrelid = c.oid and contype in ('c', 'f', 'p', 'u', 'x') and conparentid = 0
    union all
    select 4, replace(pg_get_indexdef(indexrelid), ' ON ONLY ', ' ON '), false
    from pg_index
    where indrelid = c.oid and not exists (select from pg_constraint where conrelid = c.oid and conindid = indexrelid)
    union all
    select 5, pg_get_triggerdef(t.oid), false from pg_trigger t where tgrelid = c.oid and not tgisinternal
    union all
    select 6, format('alter table %s enable row level security', name), true where relrowsecurity
    union all
    select 6, format('alter table %s force row level security', name), true where relforcerowsecurity
    union all
    select 7, format('create policy %I on %s as %s for %s to %s %s %s', policyname, name, permissive, cmd,
                     (select string_agg(quote_ident(role), ', ') from unnest(roles) role),
                     'using (' || qual || ')', 'with check (' || with_check || ')'), true
    from pg_policies where tablename = relname and quote_ident(schemaname) = relnamespace::regnamespace::text
    union all
    select 8, format('alter publication %I add table %s', pubname, name), false
    from pg_publication_rel r join pg_publication p on p.oid = r.prpubid where r.prrelid = c.oid
    union all
    select 9, format('comment on %s is %L', case
                         when objsubid > 0 then format('column %s.%I', name, attname)
                         when relkind = 'v' then format('view %s', name)
                         when relkind = 'm' then format('materialized view %s', name)
                         else format('table %s', name) end, description), false
    from pg_description left join pg_attribute on attrelid = objoid and attnum = objsubid
    where classoid = 'pg_class'::regclass and objoid = c.oid
) attached (step, statement, vital)
order by step
