-- The loader's statements for one table, as a test renders them from sql/statements/loader.

-- == table.sql: open table
-- The table as this transaction finds it. Users' SQL reads times in its zone, and orderly.note_edit passes over our writes.
-- $1 table, $2 time zone
select nspname::text, relname::text, layout, building,
       exists (select from pg_trigger where tgrelid = relation and tgname <> 'orderly_edits'),
       exists (select from pg_trigger where tgtype & 7 = 7 -- before insert, for each row
               and (tgrelid = relation or tgrelid in (select inhrelid from pg_inherits where inhparent = relation))),
       not pg_has_role(relowner, 'usage'),
       building and exists (select from pg_publication p where (p.puballtables
 or exists (select from pg_publication_namespace where pnpubid = p.oid and pnnspid = c.relnamespace)
 or exists (select from pg_publication_rel where prpubid = p.oid and c.oid in (prrelid, pg_partition_root(prrelid))))),
       exists (select from pg_trigger where tgrelid = relation and tgfoid = '"RI_FKey_noaction_del"'::regproc),
       history_since is not null, (select before from orderly.retired where table_name = $1),
       set_config('timezone', $2, true),
       set_config('orderly.writing', c.oid::text, true)
from orderly.tables
join pg_class c on c.oid = relation
join pg_namespace n on n.oid = relnamespace
where table_name = $1

-- == table.sql: use time zone
select set_config('timezone', $1, true)

-- == table.sql: hash joins
-- The planner knows nothing of temp tables. This keeps it from sorting a whole
-- batch, and from plans whose cost grows with its square. Lateral probes still loop.
set local enable_nestloop = off;
set local enable_mergejoin = off

-- == table.sql: any joins
set local enable_nestloop to default;
set local enable_mergejoin to default

-- == table.sql: open cursor
declare orderly_cursor no scroll cursor for SOME SQL

-- == table.sql: fetch from cursor
fetch 50000 from orderly_cursor

-- == table.sql: close cursor
close orderly_cursor

-- == table.sql: rows of a month
(select *, ctid from some_relation where true) _month_rows

-- == schema.sql: is intact
-- Whether the table and its summaries exist, and a foreign key that acts on delete.
-- $1 table, $2 its quoted name, $3 those of its summaries
select exists (select from orderly.tables where table_name = $1 and relation = to_regclass($2))
       and (select count(*) from orderly.summaries where table_name = $1 and definition is not null
            and relation = any (array(select to_regclass(unnest($3::text[]))))) = cardinality($3),
       (select format('%I of %s', conname, conrelid::regclass) from pg_constraint
        where contype = 'f' and confdeltype in ('c', 'n', 'd')
          and coalesce(pg_partition_root(confrelid), confrelid) = to_regclass($2) limit 1)

-- == schema.sql: deferrable links
-- The pairs of tables with such a foreign key between them, by their places from zero. $1 their quoted names
with tables (oid, place) as (select to_regclass(name), n - 1 from unnest($1::text[]) with ordinality t (name, n))
select a.place, b.place from pg_constraint join tables a on a.oid = conrelid join tables b on b.oid = confrelid
where contype = 'f' and condeferrable

-- == schema.sql: find table
-- No row if nothing has the name, and no layout if orderly did not create it.
-- $1 table, $2 its quoted name
select layout from to_regclass($2) found
left join orderly.tables on table_name = $1 and relation = found
where found is not null

-- == schema.sql: name of the recorded table
-- No row if it was dropped. After a restore, its number may be that of any other relation.
-- $1 table
select nspname::text, relname::text
from orderly.tables t join pg_class c on c.oid = relation join pg_namespace n on n.oid = relnamespace
where table_name = $1 and relkind in ('p', 'r') and not relispartition and exists (select from pg_attribute where attrelid = c.oid and attname = '_file_id')
  and not exists (select from orderly.tables other where other.relation = t.relation and other.table_name <> $1)

-- == schema.sql: former name
-- That under which a table is recorded, if it has another now, and whether its present one is recorded too.
-- $1 table, $2 its quoted name
select table_name, exists (select from orderly.tables where table_name = $1)
from orderly.tables where relation = to_regclass($2) and table_name <> $1
  and not exists (select from orderly.tables where table_name = $1 and relation = to_regclass($2))
  and exists (select from pg_attribute where attrelid = relation and attname = '_file_id')

-- == schema.sql: lacks schema
select to_regnamespace($1) is null

-- == schema.sql: create schema
create schema if not exists some_name

-- == schema.sql: create table
-- .Name and .NewName are for its indexes, by which attachments.sql knows them from a user's.
create table "public"."orders" ("id" bigint, "day" date, "version" integer, "status" text, _file_id bigint not null, _line bigint not null, constraint some_name primary key ("id"));
create index new_name on "public"."orders" (_file_id);
alter table "public"."orders" replica identity full;
drop table if exists "orderly"."orders_aside_1c168adb00d2", "orderly"."orders_kept_1c168adb00d2", "orderly"."orders_strays_1c168adb00d2";
create table "orderly"."orders_strays_1c168adb00d2" ("id" bigint, _month date, primary key ("id", _month));
-- The stored rows that the table does not have. Those of replaced snapshots and of former contents are _out: they bear on no winner.
create table "orderly"."orders_kept_1c168adb00d2" (
    "id" bigint, "day" date, "version" integer, "status" text collate "C", _day date not null, _dropped boolean not null, _file_id bigint not null, _line bigint not null, _out boolean not null);
alter table "orderly"."orders_kept_1c168adb00d2" replica identity full;
create index on "orderly"."orders_kept_1c168adb00d2" ("id") where not _out;
create index on "orderly"."orders_kept_1c168adb00d2" ("id") where _out;
create index on "orderly"."orders_kept_1c168adb00d2" ("id") where _dropped and not _out;
create index on "orderly"."orders_kept_1c168adb00d2" (_day, _file_id);

-- == schema.sql: create superseded
-- The stored rows that the table does not have. Those of replaced snapshots and of former contents are _out: they bear on no winner.
create table "orderly"."orders_kept_1c168adb00d2" (
    "id" bigint, "day" date, "version" integer, "status" text collate "C", _day date not null, _dropped boolean not null, _file_id bigint not null, _line bigint not null, _out boolean not null);
alter table "orderly"."orders_kept_1c168adb00d2" replica identity full

-- == schema.sql: register table
-- Records an empty table, and forgets all about any earlier one.
-- $1 table, $2 relation, $3 layout, $4 whether it is being rebuilt
with months as (delete from orderly.months where table_name = $1),
digests as (delete from orderly.digests where table_name = $1),
places as (delete from orderly.places where table_name = $1),
holdings as (delete from orderly.holdings where table_name = $1),
former_holdings as (delete from orderly.former_holdings where table_name = $1),
edits as (delete from orderly.edits where table_name = $1),
edited_days as (delete from orderly.edited_days where table_name = $1),
registered as (
    insert into orderly.tables as t (table_name, relation, layout, building, format) values ($1, $2::text::regclass, $3, $4, 3)
    on conflict (table_name) do update
    set (relation, layout, building, format, change_seq) =
        (excluded.relation, excluded.layout, excluded.building, excluded.format, t.change_seq + 1)
    returning change_seq)
update orderly.days set rows = 0, change_seq = (select change_seq from registered), updated_at = clock_timestamp()
where table_name = $1 and rows <> 0

-- == schema.sql: record layout
update orderly.tables set layout = $2 where table_name = $1

-- == schema.sql: end building
update orderly.tables set building = false where table_name = $1

-- == schema.sql: add column
alter table some_relation add column some_name text

-- == schema.sql: count added columns
-- Otherwise the months would seem to have had a column replaced by hand. $1 table, $2 how many
update orderly.months set columns = columns + $2 where table_name = $1

-- == schema.sql: widen columns
alter table some_relation
alter column some_name type bigint

-- == schema.sql: rename column
alter table some_relation rename column some_name to new_name

-- == schema.sql: columns
-- $1 the quoted name of a relation, which may not exist
select attname::text from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped

-- == schema.sql: column types
-- $1 table, $2 its quoted name
select attname::text, case atttypid when 'timestamptz'::regtype then 'timestamptz' || coalesce('(' || nullif(atttypmod, -1) || ')', '')
              else replace(format_type(atttypid, atttypmod), ' without time zone', '') end from orderly.tables join pg_attribute on attrelid = relation
where table_name = $1 and relation = to_regclass($2) and attnum > 0 and not attisdropped order by attnum

-- == schema.sql: declared types
-- Those of the columns that are not orderly's own. $1 the quoted name of a relation, which may not exist
select attname::text, case atttypid when 'timestamptz'::regtype then 'timestamptz' || coalesce('(' || nullif(atttypmod, -1) || ')', '')
              else replace(format_type(atttypid, atttypmod), ' without time zone', '') end from pg_attribute
where attrelid = to_regclass($1) and attnum > 0 and not attisdropped and not starts_with(attname, '_') order by attnum

-- == schema.sql: columns added by hand
-- $1 the table's quoted name, $2 its declared columns
select attname::text from pg_attribute
where attrelid = $1::text::regclass and attnum > 0 and not attisdropped
  and attname <> all ($2::name[] || '{_day, _file_id, _line}')
order by attnum

-- == schema.sql: drop table
drop table some_relation

-- == schema.sql: rename table
alter table some_relation rename to some_name

-- == schema.sql: rename if it exists
alter table if exists some_relation rename to some_name

-- == schema.sql: limit lock waits
-- $1 milliseconds
select set_config('lock_timeout', $1::bigint::text, true)

-- == schema.sql: try rule
select from (select null::bigint as "id", null::date as "day", null::integer as "version", null::text as "status", null::bigint as _file_id, null::bigint as _line limit 0) "orders" where SOME SQL

-- == schema.sql: try rules as a generated column
-- PostgreSQL accepts this only if the rules depend on the row's values alone.
create temp table "orders" (
    "id" bigint, "day" date, "version" integer, "status" text, _day date,
    _verdict boolean generated always as ((((status = 'test'
)) is true) or (((status is not null
)) is false)) stored)

-- == replace.sql: what cannot be carried over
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
    where tgrelid = m.oid and not tgisinternal and tgname <> 'orderly_edits'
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

-- == replace.sql: insert triggers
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
where tgrelid = $1::text::regclass and not tgisinternal and tgname <> 'orderly_edits' and tgenabled <> 'D' and tgtype & 4 = 4
order by tgname

-- == replace.sql: publications
-- Those that have a table, and whether each passes on deletes but no truncation.
select quote_ident(pubname), pubdelete and not pubtruncate
from pg_class c, pg_publication p where c.oid = $1::text::regclass and (p.puballtables
 or exists (select from pg_publication_namespace where pnpubid = p.oid and pnnspid = c.relnamespace)
 or exists (select from pg_publication_rel where prpubid = p.oid and c.oid in (prrelid, pg_partition_root(prrelid)))) order by 1

-- == replace.sql: publish again
-- Puts a new table into the publications that name the present one.
select format('alter publication %I add table %s %s %s', pubname, prrelid::regclass,
              (select '(' || string_agg(quote_ident(attname), ', ' order by attnum) || ')' from pg_attribute
               where attrelid = prrelid and attnum = any (prattrs::smallint[])),
              'where (' || pg_get_expr(prqual, prrelid) || ')'), 'always'
from pg_publication_rel join pg_publication p on p.oid = prpubid where prrelid = $1::text::regclass

-- == replace.sql: stop logging
alter table some_relation set unlogged

-- == replace.sql: start logging
-- Statements for the relations that store a table's rows.
-- $1 the table, $2 whether to empty them first
select case when $2 then format('truncate %s; ', oid::regclass) else '' end || format('alter table %s set logged', oid::regclass)
from pg_class
where relkind = 'r' and ($2 or relpersistence = 'u')
  and oid = any ($1::text::regclass::oid || array(select inhrelid from pg_inherits where inhparent = $1::text::regclass))

-- == replace.sql: set rows aside
create temp table some_name as table some_relation

-- == replace.sql: put rows back
insert into some_relation table some_name;
drop table some_name

-- == replace.sql: empty for subscribers
-- A subscriber hears of no DROP. The user's triggers will not hear of the new rows, so neither do they of this.
alter table some_relation disable trigger user;
truncate some_relation

-- == access.sql: hidden by row security
-- The first relation of which this role may not see and write every row.
-- $1 quoted names
select c.oid::regclass::text, quote_ident(current_user) from pg_class c
where c.oid = any (array(select to_regclass(unnest($1::text[])))) and orderly.hides_rows(c.oid)
limit 1

-- == access.sql: close new relation
-- Takes back what default privileges gave, and gives the relation to the table's owner.
-- $1 the relation, $2 the table or null, $3 whether to leave the privileges that a role has on all of the table too
select statement from pg_class c left join pg_class t on t.oid = to_regclass($2), lateral (
    select 1, format('revoke %s on %s from %s', privilege_type, c.oid::regclass, case grantee when 0 then 'public' else grantee::regrole::text end)
    from aclexplode(c.relacl) given
    where grantee <> c.relowner and not ($3 and not t.relrowsecurity and given in (select on_table from aclexplode(t.relacl) on_table))
    union all
    select 2, format('alter table %s owner to %s', c.oid::regclass, t.relowner::regrole) where c.relowner <> t.relowner
and pg_has_role(t.relowner, case when current_setting('server_version_num')::integer < 160000 then 'member' else 'set' end)
and (has_schema_privilege(t.relowner, c.relnamespace, 'create') or current_setting('is_superuser')::boolean)
) steps (step, statement)
where c.oid = $1::text::regclass order by step

-- == access.sql: close new schema
-- Takes back what default privileges gave on the tables that the migrations
-- made, before the first rows are stored in them. A later grant is meant.
select distinct format('revoke %s on %s from %s cascade', privilege_type, c.oid::regclass, case grantee when 0 then 'public' else grantee::regrole::text end)
from pg_class c, aclexplode(c.relacl) given
where not exists (select from orderly.tables where format > 1)
  and c.relnamespace = 'orderly'::regnamespace and c.relkind in ('r', 'v') and c.relname not in ('days', 'files')
  and (c.relname in ('digests', 'places', 'holdings') or not exists (select from orderly.tables))
  and pg_has_role(c.relowner, 'usage') and grantee <> c.relowner
  and given in (select preset from pg_default_acl, aclexplode(defaclacl) preset
                where defaclrole = c.relowner and defaclobjtype = 'r' and defaclnamespace in (0, c.relnamespace))

-- == access.sql: owner and grants
-- Gives a new relation the access that the present one of that name has.
-- $1 its quoted name
select statement, need from pg_class c, lateral (
    select 1, format('alter table %s owner to %s', c.oid::regclass, relowner::regrole), 'always'
    union all
    select 2, format('grant %s %s on %s to %s %s', privilege_type, columns, c.oid::regclass, case grantee when 0 then 'public' else grantee::regrole::text end,
                     case when is_grantable then 'with grant option' end), 'if it fits'
    from (select null, relacl
          union all
          select format('(%I)', attname), attacl from pg_attribute where attrelid = c.oid and not attisdropped) lists (columns, list),
         aclexplode(list)
    where grantee <> relowner
) steps (step, statement, need)
where c.oid = to_regclass($1) order by step

-- == access.sql: align
-- PostgreSQL hands neither owner, row security nor replica identity down to a
-- partition. This does, and gives an identity to what is published without one.
-- Each statement comes with whether a correction would fail without it.
-- $1 the table, $2 the tables beside it, $3 the only month to look at or null, $4 whether the months are new
with tables as materialized (
    select c.oid, relowner, relrowsecurity, relreplident, chosen,
           exists (select from pg_publication p where (pubupdate or pubdelete) and (p.puballtables
 or exists (select from pg_publication_namespace where pnpubid = p.oid and pnnspid = c.relnamespace)
 or exists (select from pg_publication_rel where prpubid = p.oid and c.oid in (prrelid, pg_partition_root(prrelid))))) as published,
           case when chosen is not null then 'i'
                when exists (select from pg_index where indrelid = c.oid and indisprimary and indimmediate)
                     and (relreplident = 'd' -- a column list cannot cover a whole row
                          or exists (select from pg_publication_rel where prrelid = c.oid and prattrs is not null)) then 'd'
                else 'f' end::"char" as wanted
    from pg_class c left join lateral (select indexrelid from pg_index where indrelid = c.oid and indisreplident) i (chosen) on true
    where c.oid = any (array(select to_regclass(unnest($1::text || $2::text[])))))
select format('alter table %s replica identity %s', oid::regclass, case wanted when 'd' then 'default' else 'full' end), true
from tables where $3::text is null and published and relreplident <> wanted and pg_has_role(relowner, 'usage')
union all
select format('alter table %s %s', c.oid::regclass, change), vital
from tables t join pg_inherits on inhparent = t.oid, lateral (select * from pg_class where oid = inhrelid offset 0) c, lateral (
    select 'replica identity ' || case wanted when 'd' then 'default' else 'full' end, true
    where ($4 or published) and wanted <> 'i' and c.relreplident <> wanted
    union all
    select format('replica identity using index %I', (select relname from pg_class where oid = indexrelid)), true
    from pg_index
    where ($4 or published) and indrelid = c.oid and not indisreplident
      and chosen = (select i.inhparent from pg_inherits i where i.inhrelid = indexrelid)
    union all
    select 'enable row level security', false where t.relrowsecurity and not c.relrowsecurity
    union all
    select format('owner to %s', t.relowner::regrole), false where c.relowner <> t.relowner
and pg_has_role(t.relowner, case when current_setting('server_version_num')::integer < 160000 then 'member' else 'set' end)
and (has_schema_privilege(t.relowner, c.relnamespace, 'create') or current_setting('is_superuser')::boolean)
) changes (change, vital)
where t.oid = to_regclass($1) and ($3 is null or inhrelid = to_regclass($3)) and c.relkind = 'r' and pg_has_role(c.relowner, 'usage')

-- == access.sql: follow row security
-- Once the table has it, so does all that has or sums up its rows: those are for the roles that see all of the table.
-- A relation to which the user has given row security keeps the user's policies.
-- $1 table, $2 the private tables beside it
select format('alter table %s enable row level security; drop policy if exists orderly_follows_table on %1$s; '
              'create policy orderly_follows_table on %1$s using (%s not in (select orderly.hidden_tables()))', c.oid::regclass, whose), true
from (select relation::oid, quote_literal($1) from orderly.summaries where table_name = $1
      union all select to_regclass(unnest($2::text[])), quote_literal($1)
      union all select 'orderly.bad_rows'::regclass, 'table_name') beside (relation, whose)
join pg_class c on c.oid = relation and c.relkind = 'r'
where not c.relrowsecurity and pg_has_role(c.relowner, 'usage')
  and exists (select from orderly.tables join pg_class t on t.oid = tables.relation where table_name = $1 and t.relrowsecurity)

-- == access.sql: follow name in policies
-- $1 table, $2 the private tables beside it
select format('alter policy orderly_follows_table on %s using (%L not in (select orderly.hidden_tables()))', polrelid::regclass, $1::text)
from pg_policy
where polname = 'orderly_follows_table'
  and polrelid in (select relation::oid from orderly.summaries where table_name = $1 union all select to_regclass(unnest($2::text[])))

-- == access.sql: may attach rows
-- Whether nothing expects to see each row inserted, nobody could see a private month, and this role may attach one.
-- $1 table
select pg_has_role(relowner, 'usage') and has_schema_privilege('orderly', 'create') and not relhasrules and not relrowsecurity
       and not exists (select from pg_publication_namespace where pnnspid = 'orderly'::regnamespace)
       and not exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal and tgname <> 'orderly_edits')
       and not exists (select from pg_publication p where (p.puballtables
 or exists (select from pg_publication_namespace where pnpubid = p.oid and pnnspid = c.relnamespace)
 or exists (select from pg_publication_rel where prpubid = p.oid and c.oid in (prrelid, pg_partition_root(prrelid)))))
from orderly.tables join pg_class c on c.oid = relation where table_name = $1

-- == upgrade.sql: format and layout
-- $1 table, $2 its quoted name
select format, layout from orderly.tables where table_name = $1 and relation = to_regclass($2)

-- == upgrade.sql: rows of format 1
select "id"::bigint, "day"::date, "version"::integer, "status"::text, _on_day, _file_id, _line, _visible, _dropped
from (
    select "id", "day", "version", "status", _day as _on_day, _file_id, _line, true as _visible, false as _dropped from "public"."orders"
    union all
    select "id", "day", "version", "status", coalesce(_day, date E'1899-12-31'), _file_id, _line, false, _dropped from "orderly"."orders_aside_1c168adb00d2"
) _rows
order by _on_day, _file_id, _line

-- == upgrade.sql: supersede rows of format 1
insert into "orderly"."orders_kept_1c168adb00d2" ("id", "day", "version", "status", _day, _dropped, _file_id, _line, _out)
select "id", "day", "version", "status", coalesce(_day, date E'1899-12-31'), _dropped, _file_id, _line, false from "orderly"."orders_aside_1c168adb00d2"
where exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end)

-- == upgrade.sql: rows of format 2
-- $1 day
select _file_id, _line, ctid, "id"::bigint, "day"::date, "version"::integer, "status"::text from "public"."orders" where date E'1899-01-01' = $1

-- == upgrade.sql: drop indexes
-- Statements for those of the relation $1.
select format('drop index %s', indexrelid::regclass) from pg_index where indrelid = $1::text::regclass

-- == upgrade.sql: add origins to superseded
alter table "orderly"."orders_kept_1c168adb00d2" add _file_id bigint, add _line bigint, add _out boolean, alter _number drop not null;
create temp table orderly_origins (_on date, _nth integer, _file bigint, _at bigint, _is_out boolean, _is_copy boolean) on commit drop

-- == upgrade.sql: supersede copies of rows
insert into "orderly"."orders_kept_1c168adb00d2" ("id", "day", "version", "status", _day, _dropped, _file_id, _line, _out)
select "id", "day", "version", "status", _day, false, _file, _at, _is_out from "public"."orders" _rows, unnest($2::tid[], $3::bigint[], $4::bigint[], $5::boolean[]) _new (_tid, _file, _at, _is_out) where date E'1899-01-01' = $1 and _rows.ctid = _tid

-- == upgrade.sql: give rows origins
update "public"."orders" _rows set _file_id = _file, _line = _at from unnest($2::tid[], $3::bigint[], $4::bigint[], $5::boolean[]) _new (_tid, _file, _at, _is_out) where date E'1899-01-01' = $1 and _rows.ctid = _tid

-- == upgrade.sql: fill origins of superseded
analyze orderly_origins;
update "orderly"."orders_kept_1c168adb00d2" set (_file_id, _line, _out) = (_file, _at, _is_out) from orderly_origins where (_on, _nth) = (_day, _number) and not _is_copy;
delete from "orderly"."orders_kept_1c168adb00d2" where _file_id is null; -- put there by hand
alter table "orderly"."orders_kept_1c168adb00d2" drop _number, alter _file_id set not null, alter _line set not null, alter _out set not null;
drop table orderly_origins

-- == upgrade.sql: end upgrade
create index on "orderly"."orders_kept_1c168adb00d2" ("id") where not _out;
create index on "orderly"."orders_kept_1c168adb00d2" ("id") where _out;
create index on "orderly"."orders_kept_1c168adb00d2" ("id") where _dropped and not _out;
create index on "orderly"."orders_kept_1c168adb00d2" (_day, _file_id);
drop table if exists "orderly"."orders_aside_1c168adb00d2";
update orderly.tables set format = 3 where relation = some_name::regclass

-- == partition.sql: months
-- $1 table, $2 its quoted name
select month, relation::text, settled, indexed, low, high
from orderly.months where table_name = $1 and relation = to_regclass($2)

-- == partition.sql: layout
select layout from orderly.tables where table_name = $1

-- == partition.sql: create month
-- CREATE TABLE PARTITION OF would lock readers out; ATTACH does not. The check
-- spares that a scan, and until then says whose month this is.
create table some_relation (
    like "public"."orders" including defaults including constraints including generated including storage including compression,
    constraint orderly_bounds_1c168adb00d2 check (date E'1899-01-01' is not null and date E'1899-01-01' >= '2026-03-01' and date E'1899-01-01' < '2026-04-01'));
comment on constraint orderly_bounds_1c168adb00d2 on some_relation is some_name

-- == partition.sql: create month, in its other form
-- CREATE TABLE PARTITION OF would lock readers out; ATTACH does not. The check
-- spares that a scan, and until then says whose month this is.
create unlogged table some_relation (
    like "public"."orders" including defaults including constraints including generated including storage including compression,
    constraint orderly_bounds_1c168adb00d2 check (date E'1899-01-01' is not null and date E'1899-01-01' >= '2026-03-01' and date E'1899-01-01' < '2026-04-01'));
comment on constraint orderly_bounds_1c168adb00d2 on some_relation is some_name

-- == partition.sql: index days
create index some_name on some_relation (date E'1899-01-01', _file_id)

-- == partition.sql: index keys
create unique index some_name on some_relation ("id")

-- == partition.sql: move to schema
alter table some_relation set schema some_name

-- == partition.sql: drop private months
-- Statements for at most $2 of those of table $1.
select format('drop table if exists %s', c.oid::regclass)
from pg_constraint bounds join pg_class c on c.oid = conrelid
where conname = 'orderly_bounds_1c168adb00d2' and connamespace = 'orderly'::regnamespace
  and obj_description(bounds.oid, 'pg_constraint') = $1 and pg_has_role(relowner, 'usage')
limit $2

-- == partition.sql: attach month
alter table "public"."orders" attach partition some_relation for values from ('2026-03-01') to ('2026-04-01');
alter table some_relation drop constraint orderly_bounds_1c168adb00d2;

create or replace trigger orderly_edits after insert or update or delete or truncate on some_relation
for each statement execute function orderly.note_edit();
alter table some_relation enable always trigger orderly_edits

-- == partition.sql: record month
-- $1 table, $2 month, $3 relation, $4 whether it has its indexes
insert into orderly.months (table_name, month, relation, indexed, filenode, columns)
select $1, $2, oid, $4, relfilenode, relnatts from pg_class where oid = $3::text::regclass
on conflict (table_name, month) do update -- it was dropped, and its rows may come back: the key range stays
set (relation, indexed, filenode, columns, settled, by_hand) = (excluded.relation, excluded.indexed, excluded.filenode, excluded.columns, false, false)

-- == partition.sql: record plain table
-- It is its own only month. $1 table, $2 month, $3 relation
insert into orderly.months (table_name, month, relation, indexed, settled, filenode, columns)
select $1, $2, oid, true, true, relfilenode, relnatts from pg_class where oid = $3::text::regclass

-- == partition.sql: record indexes
update orderly.months set indexed = true where table_name = $1 and month = $2

-- == partition.sql: record key range
update orderly.months set low = $3, high = $4 where table_name = $1 and month = $2

-- == partition.sql: name is free
select to_regclass($1) is null and to_regtype($1) is null

-- == partition.sql: readers
-- The transactions that are reading the table, other than batches.
-- $1 the table's quoted name, $2 the only transactions to look at, or null
with locks as materialized (
    select * from pg_locks
    where granted and database = (select oid from pg_database where datname = current_database()))
select array_agg(distinct virtualtransaction), array_agg(distinct coalesce(pid, 0)) from locks
where locktype = 'relation' and relation = to_regclass($1)
  and ($2::text[] is null or virtualtransaction = any ($2))
  and virtualtransaction not in (
      select virtualtransaction from locks
      where locktype = 'advisory' and (classid, objid, objsubid) = (1869767788, 1, 2))

-- == partition.sql: settle months
update orderly.months set settled = true
where table_name = $1 and month in (
    select month from orderly.months where table_name = $1 and month = any ($2) for update skip locked)

-- == stage.sql: begin batch
select pg_advisory_xact_lock_shared(1869767788, 1);
set local work_mem = '64MB';
set local maintenance_work_mem = '256MB';

-- Temp tables are reused, as creating them for each load bloats the catalog.
-- They need emptying only where several batches share a transaction.

-- The rows that were sent.
create temp table if not exists pg_temp.staged_db18703d75aa (
    "id" bigint, "day" date, "version" integer, "status" text, _day date, _file_id bigint, _line bigint, _ordinal bigint, _dropped boolean
) on commit delete rows;
-- Unreadable and erased rows, and copies of those that a rule singled out.
create temp table if not exists pg_temp.flagged_db18703d75aa (
    "id" bigint, "day" date, "version" integer, "status" text, _day date, _file_id bigint, _line bigint, _fault text, _faults jsonb, _record jsonb,
    _relation oid, _tid tid, _dropped text[], _failed text[], _fate text
) on commit delete rows;
create index if not exists flags_index_db18703d75aa on pg_temp.flagged_db18703d75aa (_file_id, _line);
-- The hashes of the rows, sent or not, that do not fit into the worker's memory.
create temp table if not exists pg_temp.hashes_db18703d75aa (_day date, _file_id bigint, _piece integer, _hashes bytea) on commit delete rows;
create index if not exists hashes_index_db18703d75aa on pg_temp.hashes_db18703d75aa (_day);
delete from pg_temp.staged_db18703d75aa; delete from pg_temp.flagged_db18703d75aa; delete from pg_temp.hashes_db18703d75aa;

-- The keys to rank and, with their ordinals, those to look for in the months.
create temp table if not exists pg_temp.ranked_db18703d75aa ("id" bigint, _ordinal bigint) on commit delete rows;
-- In which months to look for which keys.
create temp table if not exists pg_temp.lookups_db18703d75aa ("id" bigint, _month date) on commit delete rows;
create index if not exists probes_index_db18703d75aa on pg_temp.lookups_db18703d75aa (_month);
-- The rows that have those keys.
create temp table if not exists pg_temp.candidates_db18703d75aa (
    "id" bigint, _version integer, _content bigint,
    _tid tid, _day date, _file_id bigint, _line bigint, _dropped boolean, _location integer, _month date
) on commit delete rows;
delete from pg_temp.ranked_db18703d75aa; delete from pg_temp.lookups_db18703d75aa; delete from pg_temp.candidates_db18703d75aa;

-- == stage.sql: begin private work
select pg_advisory_xact_lock_shared(1869767788, 1);
-- Nothing that it commits counts before the batch does, which waits for the disk.
set local synchronous_commit = off;
set local max_parallel_maintenance_workers = 0;
set local maintenance_work_mem = '256MB'

-- == stage.sql: read hashes
select _file_id, _piece, _hashes from pg_temp.hashes_db18703d75aa where _day = $1

-- == stage.sql: copy into stage
copy pg_temp.staged_db18703d75aa ("id", "day", "version", "status", _day, _file_id, _line, _ordinal) from stdin binary

-- == stage.sql: copy into month
copy some_relation ("id", "day", "version", "status", _day, _file_id, _line) from stdin binary

-- == stage.sql: copy into flags
copy pg_temp.flagged_db18703d75aa ("id", "day", "version", "status", _day, _file_id, _line, _fault, _faults, _record) from stdin binary

-- == stage.sql: copy whole rows
copy some_relation from stdin binary

-- == stage.sql: discard files
delete from some_relation where _file_id = any ($1)

-- == stage.sql: drop if it exists
drop table if exists some_relation

-- == stage.sql: keep only the set
delete from some_relation where not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end)

-- == compute.sql: pin formats
-- What the stable functions depend on, besides the time zone. $1 the order of dates
select set_config('datestyle', 'ISO, ' || $1, true), set_config('intervalstyle', 'postgres', true),
       set_config('extra_float_digits', '1', true), set_config('bytea_output', 'hex', true),
       set_config('lc_numeric', 'C', true), set_config('lc_monetary', 'C', true), set_config('lc_time', 'C', true),
       set_config('timezone_abbreviations', 'Default', true)

-- == compute.sql: compute column
select array(select SOME SQL from (select generate_series(1, some_name) as _n, unnest($1::bigint[]) as some_name) "orders")

-- == compute.sql: body of the careful function
#variable_conflict use_column
begin
    select SOME SQL into _value from (select $1 as some_name) "orders";
exception when others then
    if left(sqlstate, 2) in ('08', '40', '53', '55', '57', '58', 'XX') then -- no fault of the row
        raise;
    end if;
    _code := sqlstate;
    _message := sqlerrm;
end

-- == compute.sql: create careful function
-- Computes one row, and returns an error where it would raise one. .Query is its body.
create or replace function some_relation (bigint, out _value text, out _code text, out _message text)
language plpgsql as SOME SQL

-- == compute.sql: compute column carefully
select _value, _code, _message
from (select some_relation(some_name) as _outcome from (select generate_series(1, some_name) as _n, unnest($1::bigint[]) as some_name) "orders" offset 0) _all,
lateral (select (_outcome).*) _one

-- == compute.sql: try column
select SOME SQL from (select null::bigint as some_name limit some_name) "orders"

-- == compute.sql: try column as a view
create temp view orderly_trial as select SOME SQL as _value from (select null::bigint as some_name limit some_name) "orders"

-- == compute.sql: what the view may not use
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

-- == check.sql: flag rows
-- One pass copies the few rows that any rule singles out. $1 how many at most, or null
insert into pg_temp.flagged_db18703d75aa ("id", "day", "version", "status", _day, _file_id, _line, _relation, _tid)
select "id", "day", "version", "status", _day, _file_id, _line, tableoid, ctid from some_relation "orders"
where case when (((status = 'test'
)) is true) then true else (((status is not null
)) is false) end
limit $1

-- == check.sql: count bad rows
-- Of each file that has more than $1 of them, how many, the line of that one, and how many there are up to the end of that line.
select _file_id, count(*), max(_line) filter (where _rank <= $1), count(*) filter (where _rank <= $1)
from (
    select _file_id, _line, rank() over (partition by _file_id order by _line) as _rank from (
        select _file_id, _line from some_relation "orders"
        where case when (((status = 'test'
)) is true) then false when (((status is not null
)) is false) then array_remove(array[case when ((status is not null
)) is false then E'known' end]::text[], null) && array[E'known']::text[] end
        union all
        select _file_id, _line from pg_temp.flagged_db18703d75aa "orders" where case when _fault = 'blank' then not (((status = 'test'
)) is true) else _fault not in ('erased', 'retired', 'empty') end
    ) _bad
) _numbered group by 1 having count(*) > $1

-- == check.sql: cut files off
-- $1 files, $2 the last line to leave of each
delete from some_relation where _line > ($2::bigint[])[array_position($1::bigint[], _file_id)]

-- == check.sql: judge flagged rows
-- A drop rule may excuse a blank, but not a value that could not be read: the
-- rule would be judging a null that the file does not contain.
update pg_temp.flagged_db18703d75aa "orders" set (_dropped, _failed, _fate) = (
    select case when _excused then _drops end, _fails,
           case when _excused then 'dropped' when _fault is not null or _fails && array[E'known']::text[] then 'bad' else 'loaded' end
    from (select case _fault when 'ragged' then '{}' when 'erased' then '{erased}' when 'retired' then '{retired}' when 'empty' then '{}' else array_remove(array[case when ((status = 'test'
)) is true then E'test' end]::text[], null) end offset 0) d (_drops),
    lateral (select _drops <> '{}' and coalesce(_fault, 'blank') in ('blank', 'erased', 'retired') or _fault is not distinct from 'empty') e (_excused),
    lateral (select case when _drops = '{}' and coalesce(_fault, '') not in ('ragged', 'empty') then array_remove(array[case when ((status is not null
)) is false then E'known' end]::text[], null) else '{}' end offset 0) f (_fails))

-- == check.sql: count flagged rows
-- What stands for an empty array is no row.
select _file_id, _fate, _dropped, _failed, case when _fault is null then _day end, count(*) filter (where _fault is distinct from 'empty')
from pg_temp.flagged_db18703d75aa group by 1, 2, 3, 4, 5

-- == check.sql: take out flagged rows
-- $1 the relation
delete from some_relation
where ctid = any (array(select _tid from pg_temp.flagged_db18703d75aa where _relation = $1::text::regclass and _fate <> 'loaded'))

-- == check.sql: stage dropped rows
-- They are never visible, but compete for their keys.
insert into pg_temp.staged_db18703d75aa ("id", "day", "version", "status", _day, _file_id, _line, _dropped)
select "id", "day", "version", "status", coalesce(_day, date E'1899-12-31'), _file_id, _line, true
from pg_temp.flagged_db18703d75aa where _fate = 'dropped' and row("id") is not null

-- == check.sql: fates
-- Of the flagged rows that may have left a hash.
select _file_id, _line, _fate from pg_temp.flagged_db18703d75aa where coalesce(_fault, 'blank') in ('blank', 'erased', 'retired', 'empty')

-- == check.sql: bad rows
-- $1 file, $2 how many
select _line, _record, _faults, _failed, 0, false from pg_temp.flagged_db18703d75aa where _file_id = $1 and _fate = 'bad' order by _line limit $2

-- == check.sql: begin tracking rows
-- PostgreSQL does not say for which row a rule raised an error. These keep
-- track of the row at hand, since sequences alone survive the rollback.
create temp sequence if not exists orderly_at_file minvalue -9223372036854775808;
create temp sequence if not exists orderly_at_line minvalue 0;
select setval('pg_temp.orderly_at_line', 0)

-- == check.sql: run rule while tracking
select count(*) from (
    select "id", "day", "version", "status", _day, _file_id, _line from some_relation union all
    select "id", "day", "version", "status", _day, _file_id, _line from pg_temp.flagged_db18703d75aa where _fault in ('blank', 'unreadable') offset 0
) "orders"
where case when setval('pg_temp.orderly_at_file', _file_id) + setval('pg_temp.orderly_at_line', _line) is null then false
           else SOME SQL end

-- == check.sql: run rule while tracking, in its other form
select count(*) from (
    select "id", "day", "version", "status", _day, _file_id, _line from some_relation union all
    select "id", "day", "version", "status", _day, _file_id, _line from pg_temp.flagged_db18703d75aa where _fault in ('blank', 'unreadable') offset 0
) "orders"
where case when setval('pg_temp.orderly_at_file', _file_id) + setval('pg_temp.orderly_at_line', _line) is null then false
           when (((status = 'test'
)) is true) then false
           else SOME SQL end

-- == check.sql: tracked row
select f.last_value, l.last_value from pg_temp.orderly_at_file f, pg_temp.orderly_at_line l

-- == index.sql: read places
-- $1 table, $2 days
select day, page, packed from orderly.places where table_name = $1 and day = any ($2) order by day, page

-- == index.sql: read digests
-- $1 table, $2 day, $3 the first page
select page, packed, null::bytea from orderly.digests where table_name = $1 and day = $2 and page >= $3

-- == index.sql: write places
-- A page without content is deleted, with its digests.
with pages as (select * from unnest($2::date[], $3::integer[], $4::bytea[], $5::bytea[]) p (day, page, packed, inputs)),
no_places as (delete from orderly.places where ctid = any (array(
    select tid from pages p, lateral (select ctid from orderly.places where (table_name, day, page) = ($1, p.day, p.page) offset 0) found (tid)
    where p.packed is null))),
no_digests as (delete from orderly.digests where ctid = any (array(
    select tid from pages p, lateral (select ctid from orderly.digests where (table_name, day, page) = ($1, p.day, p.page) offset 0) found (tid)
    where p.packed is null)))
insert into orderly.places (table_name, day, page, packed) select $1, day, page, packed from pages where packed is not null
on conflict (table_name, day, page) do update set packed = excluded.packed

-- == index.sql: write digests
with pages as (select * from unnest($2::date[], $3::integer[], $4::bytea[], $5::bytea[]) p (day, page, packed, inputs))
insert into orderly.digests (table_name, day, page, packed, inputs) select $1, * from pages
on conflict (table_name, day, page) do update set packed = excluded.packed, inputs = excluded.inputs

-- == index.sql: stored days
select distinct day from orderly.places where table_name = $1 order by day

-- == index.sql: files on days
-- $1 table, $2 days
select distinct file_id, path, delivery, per, rank from orderly.holdings where table_name = $1 and day = any ($2)

-- == index.sql: days of files
select distinct day from unnest($1::bigint[]) f (id), lateral (select day from orderly.holdings where file_id = f.id offset 0) found order by day

-- == index.sql: deliveries that have rows
-- $1 table, $2 the deliveries to look for
select name from unnest($2::text[]) name,
lateral (select from orderly.holdings where table_name = $1 and delivery = name and delivery <> '' limit 1) found

-- == index.sql: read memberships
-- $1 table, $2 day, $3 files (null for all), $4 delivery (null for any)
select file_id, path, delivery, per, rank, packed from orderly.holdings
where table_name = $1 and day = $2 and ($3::bigint[] is null or file_id = any ($3)) and ($4::text is null or delivery = $4)

-- == index.sql: copy memberships
copy orderly.holdings (table_name, day, file_id, path, delivery, per, rank, packed) from stdin binary

-- == index.sql: withdraw memberships
-- $1 files, $2 days (null for all)
delete from orderly.holdings where ctid = any (array(
    select tid from unnest($1::bigint[]) f (id),
    lateral (select ctid from orderly.holdings where file_id = f.id and ($2::date[] is null or day = any ($2)) offset 0) found (tid)))
returning file_id, path, delivery, per, rank, packed, day

-- == index.sql: read former memberships
-- $1 table, $2 day
select file_id, path, delivery, '', rank, packed from orderly.former_holdings h join orderly.files f on f.id = file_id
where h.table_name = $1 and day = $2 order by file_id

-- == index.sql: days of formers
select distinct day from orderly.former_holdings where file_id = any ($1) order by day

-- == index.sql: copy former memberships
copy orderly.former_holdings (table_name, day, file_id, packed) from stdin binary

-- == index.sql: withdraw former memberships
-- $1 files, $2 days (null for all)
with gone as (delete from orderly.former_holdings where file_id = any ($1) and ($2::date[] is null or day = any ($2)) returning day)
select distinct day from gone

-- == index.sql: rank memberships
-- $1 files, $2 the rank of each
update orderly.holdings set rank = f.rank from unnest($1::bigint[], $2::bytea[]) f (id, rank) where file_id = f.id

-- == index.sql: rows of a day
-- $1 day
select true, _file_id, _line, false, SOME COLUMNS from "public"."orders" where date E'1899-01-01' = $1 and (SOME SQL)
union all
select false, _file_id, _line, _dropped, SOME COLUMNS from "orderly"."orders_kept_1c168adb00d2" where _day = $1 and (SOME SQL)

-- == rank.sql: size
-- In pages. $1 the relations
select sum(pg_relation_size(name::regclass))::bigint / current_setting('block_size')::bigint from unnest($1::text[]) name

-- == rank.sql: what is listed
-- Whether any key is out of its month's range, any superseded row bears on a winner, and any such is dropped.
select exists (select from "orderly"."orders_strays_1c168adb00d2"),
       (select true from "orderly"."orders_kept_1c168adb00d2" where not _out order by "id" limit 1) is not null,
       (select true from "orderly"."orders_kept_1c168adb00d2" where _dropped and not _out order by "id" limit 1) is not null

-- == rank.sql: keys of staged rows
insert into pg_temp.ranked_db18703d75aa ("id") select "id" from some_relation
where exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end)

-- == rank.sql: keys of visible rows
-- $8 their days
insert into pg_temp.ranked_db18703d75aa ("id")
select "id" from (
    select "id" from some_relation where date E'1899-01-01' = any ($8) and _file_id = any ($1) and exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end) offset 0
) k
-- Staged candidates look for the row themselves, and it has no others in the table.
where exists (select from "orderly"."orders_kept_1c168adb00d2" where ("id") = (k."id") and not _out offset 0)

-- == rank.sql: keys of superseded rows
-- $8 their days, $9 whether to list as candidates those that no lookup by key will find
with found as (
    select *, ctid from "orderly"."orders_kept_1c168adb00d2" where _day = any ($8) and _file_id = any ($1) and exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end)
), returning_rows as (
    insert into pg_temp.candidates_db18703d75aa select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, _dropped, case when _out then 4 else 3 end, date E'1899-12-31' from found where _out and $9
)
insert into pg_temp.ranked_db18703d75aa ("id") select "id" from found

-- == rank.sql: candidates in the table
-- One scan for the listed keys, and those in .Relations. $9 table
insert into pg_temp.candidates_db18703d75aa
select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, false, 2, _month
from (select *, ctid, tableoid from "public"."orders" where not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end
      and date E'1899-01-01' = any ($8))) _rows
join (select relation::oid, month from orderly.months where table_name = $9) _months (_oid, _month) on _oid = tableoid
where ("id") in (select "id" from pg_temp.ranked_db18703d75aa union all select "id" from some_relation)

-- == rank.sql: candidates in the table, in its other form
-- One scan for the listed keys, and those in .Relations. $9 table
insert into pg_temp.candidates_db18703d75aa
select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, false, 2, _month
from (select *, ctid, tableoid from "public"."orders" where not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end
      and date E'1899-01-01' = any ($8)) offset 0) _rows
join (select relation::oid, month from orderly.months where table_name = $9) _months (_oid, _month) on _oid = tableoid
where ("id") in (select "id" from pg_temp.ranked_db18703d75aa union all select "id" from some_relation)

-- == rank.sql: keys without ordinals
select distinct "id" from pg_temp.ranked_db18703d75aa union all select "id" from some_relation

-- == rank.sql: plan probes
-- Pairs each key with every month that may have it. The ends of the months' key ranges cut the
-- ordinals into buckets; a binary search finds a key's bucket, and each bucket lies in only a few ranges.
-- $1 whether to look for the staged keys, $2 the ends, $3 to $5 bucket, month and high end of its range,
-- $6 whether any key is out of its month's range
with wanted as not materialized (
    select "id", _ordinal from pg_temp.staged_db18703d75aa where $1 and _ordinal is not null
    union all
    select "id", _ordinal from pg_temp.ranked_db18703d75aa where _ordinal is not null
), planned as (
    insert into pg_temp.lookups_db18703d75aa
    select "id", _month from wanted
    join unnest($3::integer[], $4::date[], $5::bigint[]) ranges (_bucket, _month, _high)
      on _bucket = width_bucket(_ordinal, $2::bigint[]) and _ordinal <= _high
    union all
    select "id", _month from wanted k,
    lateral (select _month from "orderly"."orders_strays_1c168adb00d2" where ("id") = (k."id") offset 0) listed
    where $6
    returning _month)
select _month, count(*) from planned group by 1 order by 1

-- == rank.sql: plan probes, in its other form
-- Pairs each key with every month that may have it. The ends of the months' key ranges cut the
-- ordinals into buckets; a binary search finds a key's bucket, and each bucket lies in only a few ranges.
-- $1 whether to look for the staged keys, $2 the ends, $3 to $5 bucket, month and high end of its range,
-- $6 whether any key is out of its month's range
with wanted as not materialized (
    select "id", _ordinal from pg_temp.staged_db18703d75aa where $1 and _ordinal is not null
    union all
    select "id", _ordinal from pg_temp.ranked_db18703d75aa where _ordinal is not null
), planned as (
    insert into pg_temp.lookups_db18703d75aa
    select "id", _month from wanted
    join unnest($3::integer[], $4::date[], $5::bigint[]) ranges (_bucket, _month, _high)
      on _bucket = width_bucket(_ordinal, $2::bigint[]) and _ordinal <= _high
    union all
    select "id", _month from wanted k,
    lateral (select _month from "orderly"."orders_strays_1c168adb00d2" where ("id") = (k."id")) listed
    where $6
    returning _month)
select _month, count(*) from planned group by 1 order by 1

-- == rank.sql: candidates in a month
-- $9 the month
insert into pg_temp.candidates_db18703d75aa
select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, false, 2, $9::date
from (select found.* from (select distinct "id" from pg_temp.lookups_db18703d75aa where _month = $9) k,
      lateral (select * from some_relation where ("id") = (k."id") offset 0) found) _rows
where not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end
      and date E'1899-01-01' = any ($8))

-- == rank.sql: candidates in a month, in its other form
-- $9 the month
insert into pg_temp.candidates_db18703d75aa
select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, false, 2, $9::date
from (select found.* from (select distinct "id" from pg_temp.lookups_db18703d75aa where _month = $9) k,
      lateral (select * from some_relation where ("id") = (k."id")) found) _rows
where not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end
      and date E'1899-01-01' = any ($8))

-- == rank.sql: keys of candidates
insert into pg_temp.ranked_db18703d75aa ("id") select "id" from pg_temp.candidates_db18703d75aa

-- == rank.sql: keys with hidden rows
-- A key that has superseded rows that count has a row in the table, or else one of these.
insert into pg_temp.ranked_db18703d75aa ("id")
select "id" from (select "id" from some_relation) k
where exists (select from "orderly"."orders_kept_1c168adb00d2" where ("id") = (k."id") and _dropped and not _out offset 0)

-- == rank.sql: keys with hidden rows, in its other form
-- A key that has superseded rows that count has a row in the table, or else one of these.
insert into pg_temp.ranked_db18703d75aa ("id")
select "id" from (select "id" from some_relation) k
where exists (select from "orderly"."orders_kept_1c168adb00d2" where ("id") = (k."id") and _dropped and not _out)

-- == rank.sql: superseded candidates
insert into pg_temp.candidates_db18703d75aa
select found.* from (select distinct "id" from pg_temp.ranked_db18703d75aa where _ordinal is null) k, lateral (
    select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, _dropped, case when _out then 4 else 3 end, date E'1899-12-31'
    from "orderly"."orders_kept_1c168adb00d2" where ("id") = (k."id") and (not _out) offset 0
) found

-- == rank.sql: superseded candidates, in its other form
insert into pg_temp.candidates_db18703d75aa
select found.* from (select distinct "id" from pg_temp.ranked_db18703d75aa where _ordinal is null) k, lateral (
    select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, _dropped, case when _out then 4 else 3 end, date E'1899-12-31'
    from "orderly"."orders_kept_1c168adb00d2" where ("id") = (k."id") and (not _out or _out)
) found

-- == rank.sql: staged candidates
-- $1 the fresh month
insert into pg_temp.candidates_db18703d75aa
select found.* from (select distinct "id" from pg_temp.ranked_db18703d75aa where _ordinal is null) k, lateral (
    select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, false, 1, $1::date
    from some_relation where ("id") = (k."id") offset 0
) found

-- == rank.sql: staged candidates, in its other form
-- $1 the fresh month
insert into pg_temp.candidates_db18703d75aa
select found.* from (select distinct "id" from pg_temp.ranked_db18703d75aa where _ordinal is null) k, lateral (
    select "id", "version", hash_record_extended(row("id", "day", "status"), 0), ctid, date E'1899-01-01', _file_id, _line, _dropped is true, 1, $1::date
    from some_relation where ("id") = (k."id")
) found

-- == rank.sql: candidates by key
select _content, _location, _month, _tid, _day, _file_id, _line, _dropped, "_version", "id"
from pg_temp.candidates_db18703d75aa order by "id", _version nulls first

-- == rank.sql: rows of a key
-- $1 the key's values
select dense_rank() over (order by "version" nulls first), "version"::text,
       (select to_json(_row) from (select "id", "day", "version", "status") _row), _day, _file_id, _line, _dropped
from (
    select "id", "day", "version", "status", date E'1899-01-01' as _day, _file_id, _line, false as _dropped from "public"."orders" where ("id") = (($1::text[])[1]::bigint)
    union all
    select "id", "day", "version", "status", _day, _file_id, _line, _dropped from "orderly"."orders_kept_1c168adb00d2" where ("id") = (($1::text[])[1]::bigint) and not _out
    union all
    select "id", "day", "version", "status", _day, _file_id, _line, _dropped from "orderly"."orders_kept_1c168adb00d2" where ("id") = (($1::text[])[1]::bigint) and _out
) _rows

-- == evidence.sql: origins by time
-- $1 day
select _file_id, _line from "public"."orders" where date E'1899-01-01' = $1 order by date E'1899-01-01'

-- == evidence.sql: count values
-- $1 days
select array[count(some_name)] from "public"."orders" where date E'1899-01-01' = any ($1)

-- == evidence.sql: has a column of unique values
-- Among a set of rows. $8 their days
select count(*) in (count(distinct some_name))
from "public"."orders" where date E'1899-01-01' = any ($8) and _file_id = any ($1) and exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end)

-- == apply.sql: has rows to move
select exists (select from some_relation where true
  and date E'1899-01-01' = any ($8) and _file_id = any ($1) and exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end))

-- == apply.sql: has rows to move, in its other form
select exists (select from some_relation where true
  and date E'1899-01-01' = any ($8) and _file_id = any ($9) and not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end))

-- == apply.sql: move rows
-- Deletes rows and puts them .Into another place. It counts by day those that enter the table, or else those that it has deleted.
with gone as (
    delete from some_relation where true
  and date E'1899-01-01' = any ($8) and _file_id = any ($1) and exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end)
    returning "id", "day", "version", "status", _file_id, _line, false as _dropped, date E'1899-01-01' as _day
),
superseded as (
    insert into "orderly"."orders_kept_1c168adb00d2" ("id", "day", "version", "status", _day, _file_id, _line, _dropped, _out)
    select "id", "day", "version", "status", _day, _file_id, _line, _dropped, false from gone
)
select _day, count(*) from gone group by 1

-- == apply.sql: move rows, in its other form
-- Deletes rows and puts them .Into another place. It counts by day those that enter the table, or else those that it has deleted.
with gone as (
    delete from some_relation where true
  and date E'1899-01-01' = any ($8) and _file_id = any ($9) and not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end)
    returning "id", "day", "version", "status", _file_id, _line, _dropped is true as _dropped, date E'1899-01-01' as _day
),
noted as (insert into pg_temp.left_db18703d75aa select "id", "day", "version", "status", _day from gone),
listed as (insert into "orderly"."orders_strays_1c168adb00d2" select "id", date_trunc('month', _day::timestamp)::date from gone order by "id" on conflict do nothing),
entered as (
    insert into "public"."orders" ("id", "day", "version", "status", _file_id, _line) select "id", "day", "version", "status", _file_id, _line from gone returning "id", "day", "version", "status", _file_id, date E'1899-01-01' as _day
),
opened as (insert into "orderly"."orders_history_1c168adb00d2" ("id", "day", "version", "status", _file_id, _day, _from) select *, (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') from entered)
select _day, count(*) from entered group by 1

-- == apply.sql: begin exchange
create temp table if not exists orderly_leaving (_tid tid) on commit delete rows;
delete from pg_temp.orderly_leaving

-- == apply.sql: list leaving rows
-- As "move rows" out of the table, but they stay there for now.
with gone as (
    select "id", "day", "version", "status", _file_id, _line, false as _dropped, date E'1899-01-01' as _day, ctid as _tid from some_relation _rows
    where true
  and date E'1899-01-01' = any ($8) and _file_id = any ($1) and exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end) and not exists (select from pg_temp.orderly_leaving where _tid = _rows.ctid)
), listed as (insert into pg_temp.orderly_leaving select _tid from gone),
superseded as (
    insert into "orderly"."orders_kept_1c168adb00d2" ("id", "day", "version", "status", _day, _file_id, _line, _dropped, _out)
    select "id", "day", "version", "status", _day, _file_id, _line, _dropped, false from gone
)
select _day, count(*) from gone group by 1

-- == apply.sql: list leaving rows, in its other form
-- As "move rows" out of the table, but they stay there for now.
with gone as (
    select "id", "day", "version", "status", _file_id, _line, _dropped is true as _dropped, date E'1899-01-01' as _day, ctid as _tid from some_relation _rows
    where true
  and date E'1899-01-01' = any ($8) and _file_id = any ($9) and not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end) and not exists (select from pg_temp.orderly_leaving where _tid = _rows.ctid)
), listed as (insert into pg_temp.orderly_leaving select _tid from gone),
noted as (insert into pg_temp.left_db18703d75aa select "id", "day", "version", "status", _day from gone)
select _day, count(*) from gone group by 1

-- == apply.sql: stage returning rows
-- As "move rows" into the table, but they wait in the stage.
with gone as (delete from some_relation where true
  and date E'1899-01-01' = any ($8) and _file_id = any ($1) and exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end) returning "id", "day", "version", "status", _day, _file_id, _line),
listed as (insert into "orderly"."orders_strays_1c168adb00d2" select "id", date_trunc('month', _day::timestamp)::date from gone order by "id" on conflict do nothing),
staged as (insert into pg_temp.staged_db18703d75aa ("id", "day", "version", "status", _day, _file_id, _line) table gone)
select _day, count(*) from gone group by 1

-- == apply.sql: stage returning rows, in its other form
-- As "move rows" into the table, but they wait in the stage.
with gone as (delete from some_relation where true
  and date E'1899-01-01' = any ($8) and _file_id = any ($9) and not exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end) returning "id", "day", "version", "status", _day, _file_id, _line),
listed as (insert into "orderly"."orders_strays_1c168adb00d2" select "id", date_trunc('month', _day::timestamp)::date from gone order by "id" on conflict do nothing),
staged as (insert into pg_temp.staged_db18703d75aa ("id", "day", "version", "status", _day, _file_id, _line) table gone)
select _day, count(*) from gone group by 1

-- == apply.sql: exchange rows
-- Counting the rows that leave has them all deleted before the first is inserted.
with gone as (delete from "public"."orders" where ctid = any (array(select _tid from pg_temp.orderly_leaving)) returning 1),
entered as (
    insert into "public"."orders" ("id", "day", "version", "status", _file_id, _line)
    select "id", "day", "version", "status", _file_id, _line from pg_temp.staged_db18703d75aa where (select count(*) from gone) >= 0
    returning date E'1899-01-01' as _day)
select count(*) from entered

-- == apply.sql: exchange rows, in its other form
-- Counting the rows that leave has them all deleted before the first is inserted.
with gone as (delete from "public"."orders" where ctid = any (array(select _tid from pg_temp.orderly_leaving)) returning 1),
entered as (
    insert into "public"."orders" ("id", "day", "version", "status", _file_id, _line)
    select "id", "day", "version", "status", _file_id, _line from pg_temp.staged_db18703d75aa where (select count(*) from gone) >= 0
    returning "id", "day", "version", "status", _file_id, date E'1899-01-01' as _day),
opened as (insert into "orderly"."orders_history_1c168adb00d2" ("id", "day", "version", "status", _file_id, _day, _from) select *, (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') from entered)
select count(*) from entered

-- == apply.sql: list keys of a fresh month
insert into "orderly"."orders_strays_1c168adb00d2" select "id", date_trunc('month', _day::timestamp)::date from some_relation order by "id" on conflict do nothing

-- == apply.sql: list staged keys that are out of range
-- $1 table
insert into "orderly"."orders_strays_1c168adb00d2" select "id", date_trunc('month', _day::timestamp)::date
from pg_temp.staged_db18703d75aa
left join (select month, low, high from orderly.months where table_name = $1) ranges (_month, _low, _high)
       on _month = date_trunc('month', _day::timestamp)::date
where (_ordinal between _low and _high) is not true
order by "id" on conflict do nothing

-- == apply.sql: insert rows
insert into "public"."orders" ("id", "day", "version", "status", _file_id, _line)
select "id", "day", "version", "status", _file_id, _line from some_relation

-- == apply.sql: insert rows, in its other form
with entered as (
insert into "public"."orders" ("id", "day", "version", "status", _file_id, _line)
select "id", "day", "version", "status", _file_id, _line from some_relation
returning "id", "day", "version", "status", _file_id, date E'1899-01-01' as _day),
opened as (insert into "orderly"."orders_history_1c168adb00d2" ("id", "day", "version", "status", _file_id, _day, _from) select *, (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') from entered)
select _day, count(*) from entered group by 1

-- == apply.sql: insert and count rows
with entered as (
insert into "public"."orders" ("id", "day", "version", "status", _file_id, _line)
select "id", "day", "version", "status", _file_id, _line from some_relation
returning date E'1899-01-01' as _day)
select _day, count(*) from entered group by 1

-- == apply.sql: insert and count rows, in its other form
with entered as (
insert into "public"."orders" ("id", "day", "version", "status", _file_id, _line)
select "id", "day", "version", "status", _file_id, _line from some_relation
returning "id", "day", "version", "status", _file_id, date E'1899-01-01' as _day),
opened as (insert into "orderly"."orders_history_1c168adb00d2" ("id", "day", "version", "status", _file_id, _day, _from) select *, (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') from entered)
select _day, count(*) from entered group by 1

-- == apply.sql: record days
-- The table's lock is held until commit, so change_seq rises in commit order.
-- $1 table, $2 days, $3 what each gains
with promotion as (
    update orderly.tables set change_seq = change_seq + 1 where table_name = $1 returning change_seq
)
insert into orderly.days as d (table_name, day, rows, change_seq)
select $1, day, gain, (select change_seq from promotion) from unnest($2::date[], $3::bigint[]) flows (day, gain)
on conflict (table_name, day) do update
set rows = d.rows + excluded.rows, change_seq = excluded.change_seq, updated_at = excluded.updated_at

-- == apply.sql: recorded days
select day, rows from orderly.days where table_name = $1 and rows <> 0

-- == apply.sql: miscounts
-- How many more rows the table has on each day than orderly.days says.
-- $1 table, $2 days
select day, sum(rows)::bigint from (
    select unnest($2::date[]), 0
    union all select date E'1899-01-01', count(*) from "public"."orders" where date E'1899-01-01' = any ($2) group by 1
    union all select day, -rows from orderly.days where table_name = $1 and day = any ($2)
) counts (day, rows) where day <> date E'1899-12-31' group by day

-- == apply.sql: origins on days
-- The files that the rows of some days name, and the days that they were written for. $1 days
select distinct _file_id, date E'1899-01-01' from "public"."orders" where date E'1899-01-01' = any ($1)
union
select distinct _file_id, _day from "orderly"."orders_kept_1c168adb00d2" where _day = any ($1)

-- == summary.sql: summary of no rows
with "orders" as not materialized (select null::bigint as "id", null::date as "day", null::integer as "version", null::text as "status", null::date as _day, null::bigint as _file_id, null::bigint as _line limit 0) select * from (SOME SQL
) summary

-- == summary.sql: fill summary
-- Returns whether any row is of another day than it was reckoned for.
with reckoned as materialized (select _of_day, row(s.*)::some_name as _row from unnest($1::date[]) _of_day, lateral (
    with "orders" as not materialized (select "id", "day", "version", "status", _day, _file_id, _line from some_relation where date E'1899-01-01' = _of_day)
    select * from (SOME SQL
    ) summary
) s),
written as (insert into some_name select (_row).* from reckoned)
select exists (select from reckoned where (_row).day is distinct from _of_day)

-- == summary.sql: clear summary
delete from some_name where day = any ($1::date[])

-- == summary.sql: days with rows
-- $1 table, $2 days (null for all)
select day from orderly.days where table_name = $1 and rows > 0 and ($2::date[] is null or day = any ($2))

-- == summary.sql: find summary
-- No row if nothing has the name. Else whether orderly created it, and from this query.
-- $1 table, $2 summary, $3 its quoted name, $4 the query
select relation is not null, coalesce(definition = encode(sha256(convert_to($4, 'UTF8')), 'hex'), false) from to_regclass($3) found
left join orderly.summaries on summary_name = $2 and table_name = $1 and relation = found
where found is not null

-- == summary.sql: create summary
create table some_name as with "orders" as not materialized (select null::bigint as "id", null::date as "day", null::integer as "version", null::text as "status", null::date as _day, null::bigint as _file_id, null::bigint as _line limit 0) select * from (SOME SQL
) summary with no data;
alter table some_name replica identity full

-- == summary.sql: index summary
create index on some_name (day)

-- == summary.sql: record summary
insert into orderly.summaries (summary_name, table_name, relation, definition) values ($2, $1, $3::text::regclass, encode(sha256(convert_to($4, 'UTF8')), 'hex'))
on conflict (summary_name) do update set table_name = $1, relation = excluded.relation, definition = excluded.definition

-- == summary.sql: retire summaries
-- $1 table, $2 the quoted names of those still configured
update orderly.summaries set definition = null
where table_name = $1 and definition is not null and relation <> all (array(select to_regclass(unnest($2::text[]))))
returning summary_name

-- == summary.sql: try summary
create temp view some_name as with "orders" as not materialized (select null::bigint as "id", null::date as "day", null::integer as "version", null::text as "status", null::date as _day, null::bigint as _file_id, null::bigint as _line limit 0) select * from (SOME SQL
) summary

-- == summary.sql: inspect summary
-- Whether a view has a column for the day, and a relation that it reads.
select exists (select from pg_attribute where attrelid = $1::text::regclass and attname = 'day'
               and atttypid = any ('{date, timestamp, timestamptz}'::regtype[])),
       (select refobjid::regclass::text from pg_depend d join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid
        where ev_class = $1::text::regclass and refclassid = 'pg_class'::regclass and refobjid <> ev_class limit 1)

-- == audit.sql: begin audit
set local extra_float_digits = 3;
-- Offer works on a copy, so that an audit needs no right to write.
create temp table orderly_memberships on commit drop as select * from orderly.holdings where table_name = some_name;
create index on orderly_memberships (day);
create index on orderly_memberships (file_id);
create index on orderly_memberships (delivery);
analyze orderly_memberships

-- == audit.sql: days to audit
-- $1 table
select day from orderly.places where table_name = $1
union select day from orderly.days where table_name = $1
union select date E'1899-01-01' from "public"."orders" group by 1
union select _day from "orderly"."orders_kept_1c168adb00d2" group by 1

-- == audit.sql: compare summary
-- $1 the days that have rows, $2 the summary, $3 the first day that is not retired
with sides (day, content, side) as (
    select _of_day, _row::text, 1 from (select _of_day, row(s.*)::some_name as _row from unnest($1::date[]) _of_day, lateral (
    with "orders" as not materialized (select "id", "day", "version", "status", _day, _file_id, _line from some_relation where date E'1899-01-01' = _of_day)
    select * from (SOME SQL
    ) summary
) s) reckoned
    union all
    select day::date, row(s.*)::text, -1 from some_name s where (day::date < $3) is not true)
select day, sum(greatest(surplus, 0))::bigint, sum(greatest(-surplus, 0))::bigint, null::bigint[], $2::text
from (select day, sum(side) as surplus from sides group by day, content collate "C" having sum(side) <> 0) unmatched
group by day order by day

-- == restage.sql: copy changed rows into stage
copy pg_temp.staged_db18703d75aa ("id", "day", "version", "status", _day, _file_id, _line, _ordinal, _dropped) from stdin binary

-- == erase.sql: begin erasing
create temp table orderly_erased (_value text) on commit drop

-- == erase.sql: stored values
select some_name from (select "id", "day", "version", "status", date E'1899-01-01' as _day from "public"."orders" union all select "id", "day", "version", "status", _day from "orderly"."orders_kept_1c168adb00d2") _stored where some_name is not null

-- == erase.sql: list erased keys
create temp table orderly_erased_keys on commit drop as
select

-- == erase.sql: days to erase from
select distinct _day from (select "id", "day", "version", "status", date E'1899-01-01' as _day from "public"."orders" union all select "id", "day", "version", "status", _day from "orderly"."orders_kept_1c168adb00d2") _stored where some_name in (select _value from orderly_erased) order by _day

-- == erase.sql: end erasing
drop table orderly_erased, orderly_erased_keys

-- == erase.sql: days of erased rows
select distinct date E'1899-01-01' from some_relation where some_name in (select _value from orderly_erased)

-- == erase.sql: delete erased rows
with gone as (delete from some_relation where some_name in (select _value from orderly_erased) returning date E'1899-01-01' as _day)
select _day, count(*) from gone group by 1

-- == erase.sql: delete erased values
delete from some_relation where some_name in (select _value from orderly_erased)

-- == erase.sql: move ends of key ranges
-- The end of a key range would give an erased key away, and a wider range does no harm.
-- $1 table, $2 the ordinals that none may end on
update orderly.months set low = low - (low = any ($2))::integer, high = high + (high = any ($2))::integer
where table_name = $1 and (low = any ($2) or high = any ($2)) and low > -9223372036854775807 and high < 9223372036854775807

-- == respell.sql: key is untidy
case when some_name collate "C" ~ '^[!-<>-~]' and right(some_name, 1) collate "C" between '!' and '~' then false
     else convert_to(some_name, 'UTF8') like any ($2::bytea[]) end

-- == respell.sql: key is percent-encoded
strpos(some_name, '%') > 0

-- == respell.sql: days of untidy keys
select _day from "public"."orders" where _day >= $1 and (SOME SQL)
union
select _day from "orderly"."orders_kept_1c168adb00d2" where SOME SQL
order by 1

-- == respell.sql: delete untidy listed keys
delete from "orderly"."orders_strays_1c168adb00d2" k where _month >= $1 and (SOME SQL) and not exists (select from "public"."orders" where ("id") = (k."id"))

-- == carry.sql: create spool
create temp table orderly_spool (
    _on date, _number integer, _visible boolean, _dropped boolean, _erased boolean, _empty boolean, some_name bigint
) on commit drop

-- == carry.sql: index spool
create index on orderly_spool (_on, _number)

-- == carry.sql: page of the spool
-- $1 and $2 the day and number of each stored row
select _position, _dropped, _dropped and _erased, _dropped and _empty, some_name::bigint
from unnest($1::date[], $2::integer[]) with ordinality wanted (_day, _nth, _position),
lateral (select * from orderly_spool where (_on, _number) = (_day, _nth) offset 0) found
order by _position

-- == carry.sql: create carried lines
create temp table orderly_carried (_file_id bigint, _line bigint, _on date, _number integer) on commit drop

-- == carry.sql: row that a trigger changed again
-- One that differs from all that its line had in the table. .Query names the first column in which it does.
select _file_id, _line, min(_column)
from (select *, tableoid, ctid from "public"."orders") _rows
join orderly_carried using (_file_id, _line) join orderly_spool using (_on, _number), lateral (select SOME SQL) _differs (_column)
where _visible group by _file_id, _line, _rows.tableoid, _rows.ctid having count(_column) = count(*)
order by 1, 2 limit 1

-- == upkeep.sql: suspect months
-- The partitions and the recorded months that do not match each other. It reads
-- only catalogs. A default partition is the user's own affair.
-- $1 table, $2 its quoted name, $3 whether the day column has a time zone
with partitions as (
    select c.oid, c.relfilenode, c.relkind, regexp_match(pg_get_expr(c.relpartbound, 0), $$^FOR VALUES FROM \('([^']*)'\) TO \('([^']*)'\)$$) as bounds
    from pg_class c where oid = to_regclass($2)
), recorded as (select month, relation::oid, filenode from orderly.months where table_name = $1)
select month, p.oid::regclass::text,
       array(select case when $3 then bound::timestamptz else bound::timestamp at time zone 'UTC' end
             from unnest(bounds) bound where relkind = 'r' and bound not like '%infinity')
from partitions p full join recorded on relation = p.oid
where (filenode = relfilenode) is not true
order by month nulls first

-- == upkeep.sql: adopt month
-- One that takes the place of another keeps its key range.
-- $1 table, $2 month, $3 relation
insert into orderly.months (table_name, month, relation, by_hand, indexed) values ($1, $2, $3::text::regclass, true, false)
on conflict (table_name, month) do update set relation = excluded.relation, by_hand = true, indexed = false, settled = false

-- == upkeep.sql: has our indexes
-- $1 relation, $2 the names of the key's columns
select exists (select from pg_index where indrelid = $1::text::regclass and pg_get_indexdef(indexrelid, 2, true) = '_file_id')
   and (cardinality($2::name[]) = 0 or exists (
        select from pg_index join pg_attribute on (attrelid, attnum) = (indrelid, indkey[0])
        where indrelid = $1::text::regclass and attname = ($2::name[])[1]))

-- == upkeep.sql: accept month
-- $1 table, $2 month
update orderly.months set filenode = pg_relation_filenode(relation) where table_name = $1 and month = $2

-- == upkeep.sql: forget month
delete from orderly.months where table_name = $1 and month = $2

-- == upkeep.sql: stored days of a month
-- $1 table, $2 month
select distinct day from orderly.holdings where table_name = $1 and day >= $2 and day < $2::date + interval '1 month' order by day

-- == upkeep.sql: unused months
-- Those in which no file has a row, not even a superseded one that may return. A snapshot
-- from before a month was emptied would miss its rows, and not yet see where they went.
-- $1 table, $2 its quoted name, $3 the present month, $4 how many
select month, relation::text from orderly.months m
join pg_inherits on inhrelid = relation and inhparent = to_regclass($2)
where table_name = $1 and not by_hand and month not in ($3::date, $3::date + interval '1 month')
  and not exists (select from orderly.edited_days e where e.table_name = $1 and day >= month and day < month + interval '1 month')
  and not exists (select from orderly.holdings h where h.table_name = $1 and day >= month and day < month + interval '1 month' offset 0)
  and not exists (
      select from orderly.days d, pg_stat_activity
      where d.table_name = $1 and day >= month and day < month + interval '1 month'
        and datname = current_database() and pid <> pg_backend_pid() and usesysid is not null and age(backend_xmin) >= age(d.xmin)
      offset 0)
order by month limit $4

-- == upkeep.sql: keep months
-- A batch counts on the months that it has seen. $1 table
select pg_advisory_xact_lock_shared(hashtextextended('orderly the use of the months of ' || $1, 0))

-- == upkeep.sql: months are idle
select pg_try_advisory_xact_lock(hashtextextended('orderly the use of the months of ' || $1, 0))

-- == upkeep.sql: lock the table at once
lock table only "public"."orders" in access exclusive mode nowait;
set local lock_timeout = 1;
select pg_stat_clear_snapshot()

-- == upkeep.sql: has rows
select exists (select from some_relation)

-- == upkeep.sql: leave month alone
update orderly.months set by_hand = true where table_name = $1 and month = $2

-- == edits.sql: watch
create or replace trigger orderly_edits after insert or update or delete or truncate on some_relation
for each statement execute function orderly.note_edit();
alter table some_relation enable always trigger orderly_edits

-- == edits.sql: not watched
-- Those of the table and its months that lack the trigger, and that this role may give it.
-- $1 table
select c.oid::regclass::text from pg_class c
where c.oid in (select relation from orderly.tables where table_name = $1 union all select relation from orderly.months where table_name = $1)
  and not exists (select from pg_trigger where tgrelid = c.oid and tgname = 'orderly_edits' and tgenabled = 'A') and pg_has_role(relowner, 'usage')

-- == edits.sql: months to compare
-- Those that may not be as orderly left them, and whether a write is known of.
-- $1 table
select month, is_noted from orderly.months m, lateral (
    select exists (select from orderly.edits e where (e.table_name, e.month) = ($1, m.month))) noted (is_noted)
where table_name = $1 and (
    is_noted
    or not exists (select from pg_class c where c.oid = relation and (relfilenode, relnatts) = (filenode, columns) and exists (select from pg_trigger where tgrelid = c.oid and tgname = 'orderly_edits' and tgenabled = 'A'))
    or not exists (select from orderly.tables t join pg_class c on c.oid = t.relation where t.table_name = $1 and exists (select from pg_trigger where tgrelid = c.oid and tgname = 'orderly_edits' and tgenabled = 'A')))

-- == edits.sql: take notes
-- $1 table
with taken as (delete from orderly.edits where table_name = $1 returning month)
select distinct month from taken

-- == edits.sql: record columns
-- $1 table
update orderly.months set columns = relnatts from pg_class c
where table_name = $1 and c.oid = relation and columns is distinct from relnatts

-- == edits.sql: days that have anything
-- $1 table, $2 the days to look at
select day from orderly.places where table_name = $1 and day = any ($2)
union select day from orderly.days where table_name = $1 and day = any ($2) and rows <> 0
union select date E'1899-01-01' from "public"."orders" where date E'1899-01-01' = any ($2) group by 1

-- == edits.sql: edited days
select day, missing, changed, extra from orderly.edited_days where table_name = $1 order by day

-- == edits.sql: record edited day
insert into orderly.edited_days (table_name, day, missing, changed, extra) values ($1, $2, $3, $4, $5)
on conflict (table_name, day) do update set (missing, changed, extra) = ($3, $4, $5)

-- == edits.sql: forget edited day
delete from orderly.edited_days where table_name = $1 and day = $2

-- == convert.sql: texts by file
select _file_id, coalesce(path, ''), _text
from (select distinct * from (select _file_id, some_name collate "C" as _text from some_relation where some_name is not null) _texts) _distinct left join orderly.files on id = _file_id
order by 1, 3

-- == convert.sql: begin converting
create temp table some_relation (_file_id bigint, _text text collate "C", _value text) on commit drop

-- == convert.sql: create converter
create index on some_relation (_file_id, hashtext(_text));
create or replace function new_name(bigint, text) returns text language sql stable strict
as 'select _value from some_relation where _file_id = $1 and hashtext(_text) = hashtext($2 collate "C") and _text = $2 collate "C"'

-- == sources.sql: move memberships
-- $1 table, $2 the files as JSON, each with its path and delivery and the mount of its source
update orderly.holdings h set (path, delivery, per) = (f.path, f.delivery, f.mount || regexp_replace(per, '^.*/', ''))
from jsonb_to_recordset($2) f (id bigint, path text, delivery text, mount text)
where table_name = $1 and file_id = f.id

-- == sources.sql: values from paths
-- The values that the rows of each origin have in the column .Name.
select distinct _path, some_name::text from (
    select distinct _file_id, some_name from "public"."orders"
    union select distinct _file_id, some_name from "orderly"."orders_kept_1c168adb00d2"
) _values join (select id, path from orderly.files) _files (_id, _path) on _id = _file_id
where some_name is not null

-- == history.sql: begin history
select set_config('orderly.moment', coalesce(nullif(current_setting('orderly.moment', true), ''), (extract(epoch from clock_timestamp()) * 1e6)::bigint::text), true);
set local extra_float_digits = 3;
create temp table if not exists pg_temp.left_db18703d75aa ("id" bigint, "day" date, "version" integer, "status" text, _day date) on commit delete rows;
delete from pg_temp.left_db18703d75aa

-- == history.sql: open history
insert into "orderly"."orders_history_1c168adb00d2" ("id", "day", "version", "status", _file_id, _day, _from) select "id", "day", "version", "status", _file_id, date E'1899-01-01', (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') from some_relation

-- == history.sql: close history
-- Each row that has left ends the newest with its values. So one that was only written again leaves no trace.
with gone as (select row("id", "day", "version", "status")::text collate "C" as _values, count(*) as _rows from pg_temp.left_db18703d75aa group by 1),
visible as (
    select found.* from (select distinct "id" from pg_temp.left_db18703d75aa) k,
    lateral (select ctid as _tid, _from, row("id", "day", "version", "status")::text collate "C" as _values from "orderly"."orders_history_1c168adb00d2" where ("id") = (k."id") and _to is null offset 0) found
),
ending as (
    select _tid, _from from (select *, row_number() over (partition by _values order by _from desc) as _nth from visible) _numbered
    join gone using (_values) where _nth <= _rows
),
unseen as (delete from "orderly"."orders_history_1c168adb00d2" where ctid = any (array(select _tid from ending where _from = (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond'))))
update "orderly"."orders_history_1c168adb00d2" set _to = (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') where ctid = any (array(select _tid from ending where _from <> (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond')))

-- == history.sql: reconcile history
-- Makes the open rows of the history the same as those of the table. $1 days (null for all)
with visible as (
    select "id", "day", "version", "status", _file_id, date E'1899-01-01' as _day, row("id", "day", "version", "status")::text collate "C" as _values, row_number() over (partition by row("id", "day", "version", "status")::text collate "C") as _nth
    from "public"."orders" where $1::date[] is null or date E'1899-01-01' = any ($1)
), recorded as (
    select ctid as _tid, _from, row("id", "day", "version", "status")::text collate "C" as _values, row_number() over (partition by row("id", "day", "version", "status")::text collate "C" order by _from) as _nth
    from "orderly"."orders_history_1c168adb00d2" where _to is null and ($1::date[] is null or _day = any ($1))
), unmatched as (select * from visible full join recorded using (_values, _nth) where _tid is null or _file_id is null),
opened as (
    insert into "orderly"."orders_history_1c168adb00d2" ("id", "day", "version", "status", _file_id, _day, _from)
    select "id", "day", "version", "status", _file_id, _day, (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') from unmatched where _tid is null
),
ending as (select _tid, _from from unmatched where _tid is not null),
unseen as (delete from "orderly"."orders_history_1c168adb00d2" where ctid = any (array(select _tid from ending where _from = (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond'))))
update "orderly"."orders_history_1c168adb00d2" set _to = (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') where ctid = any (array(select _tid from ending where _from <> (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond')))

-- == history.sql: prune history
-- $1 table, $2 how long it is kept
with start as (update orderly.tables set history_since = greatest(history_since, now() - $2::interval) where table_name = $1 returning history_since)
delete from "orderly"."orders_history_1c168adb00d2" where _to <= (select history_since from start)

-- == history.sql: erase history
delete from "orderly"."orders_history_1c168adb00d2" where some_name in (select _value from orderly_erased)

-- == history.sql: values in history
select some_name from "orderly"."orders_history_1c168adb00d2" where some_name is not null and _to is not null

-- == history.sql: find history
-- Whether it is recorded, our view and function under whatever names, and whether both have the right ones, and whether others have those.
-- $1 its private table, $2 the view's quoted name, $3 and $4 the schema and the name of the function
with view as (
    select ev_class as oid from pg_depend d join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = objid join pg_class c on c.oid = ev_class
    where refclassid = 'pg_class'::regclass and refobjid = to_regclass($1) and relname like '%\_history' order by ev_class limit 1
), function as (
    select objid as oid from pg_depend where classid = 'pg_proc'::regclass and refclassid = 'pg_class'::regclass and refobjid = (table view)
    intersect
    select objid from pg_depend where classid = 'pg_proc'::regclass and refobjid = 'orderly.has_history(uuid, timestamptz)'::regprocedure
    limit 1
), named as (select p.oid from pg_proc p join pg_namespace n on n.oid = pronamespace where (nspname, proname) = ($3, $4))
select to_regclass($1) is not null,
       coalesce((select (pg_identify_object('pg_class'::regclass, oid, 0)).identity from view), ''),
       coalesce((select (pg_identify_object('pg_proc'::regclass, oid, 0)).identity from function), ''),
       coalesce(to_regclass($2) = (table view), false) and exists (table named intersect table function),
       coalesce(to_regclass($2)::oid is distinct from (table view) and (to_regclass($2) is not null or to_regtype($2) is not null), false),
       exists (table named except table function)

-- == history.sql: create history
create table "orderly"."orders_history_1c168adb00d2" ("id" bigint, "day" date, "version" integer, "status" text, _file_id bigint not null, _day date not null, _from timestamptz not null, _to timestamptz);
alter table "orderly"."orders_history_1c168adb00d2" replica identity full

-- == history.sql: index history
create index on "orderly"."orders_history_1c168adb00d2" ("id");
create index on "orderly"."orders_history_1c168adb00d2" using brin (_day);
create index on "orderly"."orders_history_1c168adb00d2" (_to) where _to is not null

-- == history.sql: start history
update orderly.tables set history_since = case when $2 then (select timestamptz 'epoch' + current_setting('orderly.moment')::bigint * interval '1 microsecond') end where table_name = $1

-- == history.sql: drop column
alter table some_relation drop column some_name

-- == history.sql: date history
-- After a rebuild, the table may have another day or zone.
update "orderly"."orders_history_1c168adb00d2" set _day = coalesce(date E'1899-01-01'::date, date E'1899-12-31') where _day <> coalesce(date E'1899-01-01'::date, date E'1899-12-31')

-- == history.sql: table id
select id::text from orderly.tables where table_name = $1

-- == history.sql: create history view
-- .From is the table's name and .To its id. Like dead letters, it is for the roles that see all of the table.
-- Without the coalesce, the planner would answer a null time with no rows, and never ask has_history.
create view some_name with (security_barrier) as
select "id", "day", "version", "status", _from, _to from "orderly"."orders_history_1c168adb00d2" where '2026-03-01' not in (select orderly.hidden_tables());
create function new_name(timestamptz) returns table ("id" bigint, "day" date, "version" integer, "status" text) language sql stable
begin atomic
    select "id", "day", "version", "status" from some_name where orderly.has_history('2026-04-01', $1) and _from <= coalesce($1, '-infinity') and (_to > $1 or _to is null);
end

-- == history.sql: give function to the owner
-- $1 the function, $2 the view
select format('alter function %s owner to %s', p.oid::regprocedure, relowner::regrole)
from pg_proc p, pg_class c where p.oid = $1::text::regprocedure and c.oid = $2::text::regclass and proowner <> relowner

-- == history.sql: move history view
-- $1 the kind of object, $2 it, $3 and $4 its new schema and name
select statement from pg_identify_object(
    case $1 when 'view' then 'pg_class' else 'pg_proc' end::regclass, case $1 when 'view' then to_regclass($2)::oid else to_regprocedure($2)::oid end, 0) o,
lateral (select case $1 when 'view' then '' else '(timestamptz)' end, (parse_ident($2, false))[2]) known (arguments, old),
lateral (values (schema <> quote_ident($3), format('alter %s %s set schema %I', $1::text, $2::text, $3::text)),
                (old <> $4, format('alter %s %I.%I%s rename to %I', $1::text, $3::text, old, arguments, $4::text))) steps (needed, statement)
where needed

-- == history.sql: drop history view
-- .Rows is the function and .Name the view, either of which may be missing.
drop function some_relation;
drop view some_name

-- == retire.sql: days to retire
-- $1 table, $2 the first day that stays
select day from orderly.places where table_name = $1 and day < $2 and day > date E'1899-12-31'
union select day from orderly.days where table_name = $1 and day < $2 and day > date E'1899-12-31' and rows <> 0
order by 1

-- == retire.sql: list contested keys
-- The rows that are about to be retired, and that may be keeping a later one out of the table.
create temp table orderly_contested on commit drop as
select "id", _day as _on from (
    select "id", date E'1899-01-01' as _day from "public"."orders" where date E'1899-01-01' < '2026-04-01'
    union all select "id", _day from "orderly"."orders_kept_1c168adb00d2" where _day < '2026-03-01' and _day > date E'1899-12-31'
) _rows where ("id") in (select "id" from "orderly"."orders_kept_1c168adb00d2" where _day >= '2026-03-01')

-- == retire.sql: days of contested keys
select distinct _on from orderly_contested order by 1

-- == retire.sql: end retiring
drop table if exists orderly_contested

-- == retire.sql: retire records
-- $1 table, $2 the first day that stays
with holdings as (delete from orderly.holdings where table_name = $1 and day < $2 and day > date E'1899-12-31'),
former_holdings as (delete from orderly.former_holdings where table_name = $1 and day < $2 and day > date E'1899-12-31'),
edited_days as (delete from orderly.edited_days where table_name = $1 and day < $2),
edits as (delete from orderly.edits where table_name = $1 and month < $2),
listed as (delete from "orderly"."orders_strays_1c168adb00d2" where _month < $2)
delete from "orderly"."orders_kept_1c168adb00d2" where _day < $2 and _day > date E'1899-12-31'

-- == retire.sql: retire records, in its other form
-- $1 table, $2 the first day that stays
with holdings as (delete from orderly.holdings where table_name = $1 and day < $2 and day > date E'1899-12-31'),
former_holdings as (delete from orderly.former_holdings where table_name = $1 and day < $2 and day > date E'1899-12-31'),
edited_days as (delete from orderly.edited_days where table_name = $1 and day < $2),
edits as (delete from orderly.edits where table_name = $1 and month < $2),
listed as (delete from "orderly"."orders_strays_1c168adb00d2" where _month < $2),
history as (delete from "orderly"."orders_history_1c168adb00d2" where _day < $2 and _day > date E'1899-12-31')
delete from "orderly"."orders_kept_1c168adb00d2" where _day < $2 and _day > date E'1899-12-31'

-- == retire.sql: drop month
-- Detaching it has PostgreSQL look for foreign keys that point at its rows.
alter table "public"."orders" detach partition some_relation;
drop table some_relation

-- == retire.sql: empty month
delete from some_relation where true

-- == retire.sql: has retired rows
-- Of a summary. $1 table
select exists (select from some_relation where day::date < (select before from orderly.retired where table_name = $1))

-- == retire.sql: keep retired summary
-- Copies those from .Rows to .Name, in the columns .Select. $1 table
insert into some_name (SOME COLUMNS) select SOME COLUMNS from some_relation where day::date < (select before from orderly.retired where table_name = $1)

-- == retire.sql: erase from retired summary
-- $1 the first day that is not retired
delete from some_relation where day::date < $1 and some_name::text in (select _value::text from orderly_erased)

-- == retire.sql: note unused rows
update orderly.tables set unused_rows = $2 where table_name = $1 and unused_rows <> $2
