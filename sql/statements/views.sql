-- The views that read a table, directly or through others, each after those
-- that it reads. A materialized one is filled once it has its owner again.
-- $1 the table, $2 a function that goes with it, or nothing
with recursive readers (relation, depth) as (
    select $1::text::regclass::oid, 0
    union
    select r.ev_class, 1 from pg_depend d join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid and r.ev_type = '1'
    where d.refclassid = 'pg_proc'::regclass and d.refobjid = to_regprocedure(nullif($2, ''))
    union
    select r.ev_class, readers.depth + 1
    from readers
    join pg_depend d on d.refclassid = 'pg_class'::regclass and d.refobjid = readers.relation
    join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid and r.ev_type = '1'
    where r.ev_class <> readers.relation and readers.depth < 100
)
select c.oid::regclass::text,
       format('drop %s %s', kind, c.oid::regclass),
       format('create %s %s %s as %s %s', kind, c.oid::regclass,
              'with (' || array_to_string(c.reloptions, ', ') || ')',
              rtrim(pg_get_viewdef(c.oid), ';'),
              case c.relkind when 'm' then 'with no data' end)
from (select relation, max(depth) as depth from readers where depth > 0 group by 1) v
join pg_class c on c.oid = v.relation,
lateral (select case c.relkind when 'm' then 'materialized view' else 'view' end) k (kind)
order by v.depth, c.oid
