-- Statements that give a new table or view what users attached to the present
-- one of that name, but for its owner, grants and publications. Each comes with
-- how much it is needed: see schema.need.
-- $1 the relation
with c as (
    select *, oid::regclass as name from pg_class where oid = $1::text::regclass
),
columns as (
    select a.*, format('alter table %s alter column %I', name, attname) as alter_it, typstorage, typcollation
    from c join pg_attribute a on attrelid = c.oid and attnum > 0 and not attisdropped join pg_type y on y.oid = atttypid
),
-- The indexes that orderly gives a plain table. A new one has its own.
ours as (
    select indexrelid, indisprimary, indkey from c join pg_index on indrelid = c.oid join pg_class i on i.oid = indexrelid
    where i.relname ~ '_orderly_(keys|files)_[a-z2-7]{8}$'
),
firing (state, words) as (
    values ('D', 'disable'), ('R', 'enable replica'), ('A', 'enable always')
),
-- The relation and all that hangs on it, as COMMENT and SECURITY LABEL name them.
parts as (
    select classid, objid, subid, regexp_replace(type, '^.* (?=column$|constraint$)| object$', '') || ' ' || identity as part
    from (select 'pg_class'::regclass::oid, oid, 0 from c
          union select 'pg_class'::regclass, attrelid, attnum from columns
          union select 'pg_class'::regclass, indexrelid, 0 from c join pg_index on indrelid = c.oid
          union select classid, objid, 0 from c join pg_depend on refclassid = 'pg_class'::regclass and refobjid = c.oid
                where deptype = 'a' and classid = any ('{pg_constraint, pg_trigger, pg_policy, pg_rewrite, pg_statistic_ext}'::regclass[])
    ) found (classid, objid, subid), pg_identify_object(classid, objid, subid)
)
select statement, need
from c, lateral (
    select 1, format('%s type %s collate %s', alter_it, format_type(atttypid, atttypmod), attcollation::regcollation), 'with its columns'
    from columns where relkind in ('p', 'r') and attcollation <> typcollation
    union all
    select 2, alter_it || ' set not null', 'with its columns' from columns
    where attnotnull and attname <> '_day' and not exists (select from ours where indisprimary and attnum = any (indkey))
    union all
    select 2, format('%s set default %s', alter_it, pg_get_expr(adbin, adrelid)), 'with its columns'
    from columns join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
    union all
    select 2, alter_it || setting, 'if it fits' from columns, unnest(array[
        ' set statistics ' || nullif(attstattarget, -1),
        ' set (' || array_to_string(attoptions, ', ') || ')',
        ' set compression ' || case attcompression when 'p' then 'pglz' when 'l' then 'lz4' end,
        ' set storage ' || case nullif(attstorage, typstorage) when 'p' then 'plain' when 'e' then 'external' when 'm' then 'main' when 'x' then 'extended' end
    ]) setting where setting is not null
    union all
    select 2, format('alter table %s set (%s)', name, array_to_string(reloptions, ', ')), 'if it fits' where relkind = 'r' and reloptions is not null
    union all
    select 2, format('alter table %s set tablespace %I', name, spcname), 'if it fits' from pg_tablespace s where s.oid = reltablespace
    union all
    select 3, format('alter table %s add constraint %I %s', name, conname, pg_get_constraintdef(k.oid)), 'with its columns'
    from pg_constraint k where conrelid = c.oid and contype in ('c', 'f', 'p', 'u', 'x') and conparentid = 0
      and (contype = 'f' or conindid not in (select indexrelid from ours))
    union all
    select 4, replace(pg_get_indexdef(indexrelid), ' ON ONLY ', ' ON '), case when indisunique then 'with its columns' else 'if it fits' end
    from pg_index
    where indrelid = c.oid and indexrelid not in (select indexrelid from ours)
      and not exists (select from pg_constraint where conrelid = c.oid and conindid = indexrelid and contype <> 'f')
    union all
    select 4, pg_get_statisticsobjdef(s.oid), 'if it fits' from pg_statistic_ext s where stxrelid = c.oid
    union all
    select 5, format('alter table %s replica identity %s', name, case relreplident when 'f' then 'full' when 'n' then 'nothing' else 'default' end), 'always'
    where relkind in ('r', 'p') and (relreplident in ('f', 'n') or exists (select from pg_index where indrelid = c.oid and indisprimary))
    union all
    select 6, format('alter table %s %s %I', name, words, i.relname), need
    from pg_index join pg_class i on i.oid = indexrelid,
         lateral (values (indisreplident, 'replica identity using index', 'always'), (indisclustered, 'cluster on', 'if it fits')) uses (used, words, need)
    where indrelid = c.oid and used
    union all
    select 7, pg_get_triggerdef(t.oid) || coalesce('; alter table ' || name || ' ' || words || ' trigger ' || quote_ident(tgname), ''), 'always'
    from pg_trigger t left join firing on state = tgenabled::text where tgrelid = c.oid and not tgisinternal and tgname <> 'orderly_edits'
    union all
    select 7, pg_get_ruledef(r.oid) || coalesce(' alter table ' || name || ' ' || words || ' rule ' || quote_ident(rulename), ''), 'always'
    from pg_rewrite r left join firing on state = ev_enabled::text where ev_class = c.oid and ev_type <> '1'
    union all
    select 8, format('alter table %s enable row level security', name), 'always' where relrowsecurity
    union all
    select 8, format('alter table %s force row level security', name), 'always' where relforcerowsecurity
    union all
    select 9, format('create policy %I on %s as %s for %s to %s %s %s', policyname, name, permissive, cmd,
                     (select string_agg(quote_ident(role), ', ') from unnest(roles) role),
                     'using (' || qual || ')', 'with check (' || with_check || ')'), 'always'
    from pg_policies where tablename = relname and quote_ident(schemaname) = relnamespace::regnamespace::text
    union all
    select 10, format('comment on %s is %L', part, description), 'if it fits'
    from parts join pg_description on (classoid, objoid, objsubid) = (classid, objid, subid)
    union all
    select 10, format('security label for %I on %s is %L', provider, part, label), 'with its columns'
    from parts join pg_seclabel on (classoid, objoid, objsubid) = (classid, objid, subid)
    union all
    -- This reads as the view's owner, from whom row security may hide more than from us.
    select 11, format('refresh materialized view %s', name), 'always' where relkind = 'm' and relispopulated
) attached (step, statement, need)
order by step
