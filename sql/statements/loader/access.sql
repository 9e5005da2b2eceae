{{/* Most of these return statements to run, and none if all is as it should be. */}}

{{/* Whether the publication p has the table c, or a month of it. */}}
{{define "_publishes" -}}
(p.puballtables
 or exists (select from pg_publication_namespace where pnpubid = p.oid and pnnspid = c.relnamespace)
 or exists (select from pg_publication_rel where prpubid = p.oid and c.oid in (prrelid, pg_partition_root(prrelid))))
{{- end}}

{{define "_grantee" -}}
case grantee when 0 then 'public' else grantee::regrole::text end
{{- end}}

{{/* Whether this role should and may give the relation c to the owner of t. */}}
{{define "_changes hands" -}}
c.relowner <> t.relowner
and pg_has_role(t.relowner, case when current_setting('server_version_num')::integer < 160000 then 'member' else 'set' end)
and (has_schema_privilege(t.relowner, c.relnamespace, 'create') or current_setting('is_superuser')::boolean)
{{- end}}

{{define "hidden by row security"}}
-- The first relation of which this role may not see and write every row.
-- $1 quoted names
select c.oid::regclass::text, quote_ident(current_user) from pg_class c
where c.oid = any (array(select to_regclass(unnest($1::text[])))) and orderly.hides_rows(c.oid)
limit 1
{{end}}

{{define "close new relation"}}
-- Takes back what default privileges gave, and gives the relation to the table's owner.
-- $1 the relation, $2 the table or null, $3 whether to leave the privileges that a role has on all of the table too
select statement from pg_class c left join pg_class t on t.oid = to_regclass($2), lateral (
    select 1, format('revoke %s on %s from %s', privilege_type, c.oid::regclass, {{template "_grantee"}})
    from aclexplode(c.relacl) given
    where grantee <> c.relowner and not ($3 and not t.relrowsecurity and given in (select on_table from aclexplode(t.relacl) on_table))
    union all
    select 2, format('alter table %s owner to %s', c.oid::regclass, t.relowner::regrole) where {{template "_changes hands"}}
) steps (step, statement)
where c.oid = $1::text::regclass order by step
{{end}}

{{define "close new schema"}}
-- Takes back what default privileges gave on the tables that the migrations
-- made, before the first rows are stored in them. A later grant is meant.
select distinct format('revoke %s on %s from %s cascade', privilege_type, c.oid::regclass, {{template "_grantee"}})
from pg_class c, aclexplode(c.relacl) given
where not exists (select from orderly.tables where format > 1)
  and c.relnamespace = 'orderly'::regnamespace and c.relkind in ('r', 'v') and c.relname not in ('days', 'files')
  and (c.relname in ('digests', 'places', 'holdings') or not exists (select from orderly.tables))
  and pg_has_role(c.relowner, 'usage') and grantee <> c.relowner
  and given in (select preset from pg_default_acl, aclexplode(defaclacl) preset
                where defaclrole = c.relowner and defaclobjtype = 'r' and defaclnamespace in (0, c.relnamespace))
{{end}}

{{define "owner and grants"}}
-- Gives a new relation the access that the present one of that name has.
-- $1 its quoted name
select statement, need from pg_class c, lateral (
    select 1, format('alter table %s owner to %s', c.oid::regclass, relowner::regrole), 'always'
    union all
    select 2, format('grant %s %s on %s to %s %s', privilege_type, columns, c.oid::regclass, {{template "_grantee"}},
                     case when is_grantable then 'with grant option' end), 'if it fits'
    from (select null, relacl
          union all
          select format('(%I)', attname), attacl from pg_attribute where attrelid = c.oid and not attisdropped) lists (columns, list),
         aclexplode(list)
    where grantee <> relowner
) steps (step, statement, need)
where c.oid = to_regclass($1) order by step
{{end}}

{{define "align"}}
-- PostgreSQL hands neither owner, row security nor replica identity down to a
-- partition. This does, and gives an identity to what is published without one.
-- Each statement comes with whether a correction would fail without it.
-- $1 the table, $2 the tables beside it, $3 the only month to look at or null, $4 whether the months are new
with tables as materialized (
    select c.oid, relowner, relrowsecurity, relreplident, chosen,
           exists (select from pg_publication p where (pubupdate or pubdelete) and {{template "_publishes"}}) as published,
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
    select format('owner to %s', t.relowner::regrole), false where {{template "_changes hands"}}
) changes (change, vital)
where t.oid = to_regclass($1) and ($3 is null or inhrelid = to_regclass($3)) and c.relkind = 'r' and pg_has_role(c.relowner, 'usage')
{{end}}

{{define "follow row security"}}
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
{{end}}

{{define "follow name in policies"}}
-- $1 table, $2 the private tables beside it
select format('alter policy orderly_follows_table on %s using (%L not in (select orderly.hidden_tables()))', polrelid::regclass, $1::text)
from pg_policy
where polname = 'orderly_follows_table'
  and polrelid in (select relation::oid from orderly.summaries where table_name = $1 union all select to_regclass(unnest($2::text[])))
{{end}}

{{define "may attach rows"}}
-- Whether nothing expects to see each row inserted, nobody could see a private month, and this role may attach one.
-- $1 table
select pg_has_role(relowner, 'usage') and has_schema_privilege('orderly', 'create') and not relhasrules and not relrowsecurity
       and not exists (select from pg_publication_namespace where pnnspid = 'orderly'::regnamespace)
       and not exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal and tgname <> '{{template "_trigger"}}')
       and not exists (select from pg_publication p where {{template "_publishes"}})
from orderly.tables join pg_class c on c.oid = relation where table_name = $1
{{end}}
