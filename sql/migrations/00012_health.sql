-- The months that someone other than orderly has written to, until a run has compared them. Each
-- transaction has a note of its own, so that none waits for another.
create table orderly.edits (
    table_name text not null,
    month      date not null,
    xid        xid8 not null default pg_current_xact_id(),
    primary key (table_name, month, xid)
);

-- The days on which a table differs from what orderly wrote, and by how many rows.
create table orderly.edited_days (
    table_name text not null,
    day        date not null,
    missing    bigint not null,
    changed    bigint not null,
    extra      bigint not null,
    primary key (table_name, day)
);

alter table orderly.months
    drop column damaged, -- the upgrade compares every month
    add column columns smallint; -- how many the partition had ever had, when its rows were last compared

-- The trigger of every table and month. It fires once for a statement, and the transaction's own
-- statistics say which months that has reached. A subscriber may have orderly.months.relation as text.
create function orderly.note_edit() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    if current_setting('orderly.writing', true) = coalesce(pg_partition_root(tg_relid), tg_relid)::oid::text then
        return null;
    end if;
    insert into orderly.edits (table_name, month)
    select table_name, month from orderly.months
    where relation::text = any (array(
        select written::regclass::text
        from (select tg_relid union all select inhrelid from pg_inherits where inhparent = tg_relid) reached (written)
        where tg_op = 'TRUNCATE' or not current_setting('track_counts')::boolean
           or pg_stat_get_xact_tuples_inserted(written) + pg_stat_get_xact_tuples_updated(written) + pg_stat_get_xact_tuples_deleted(written) > 0))
    on conflict do nothing;
    return null;
end
$$;
grant execute on function orderly.note_edit() to public;

-- The mirror names the table whose it is. A copy of the database has the same id.
alter table orderly.tables add column id uuid not null default gen_random_uuid();

-- How far this database has taken each mirror; see internal/mirror/claim.go.
create table orderly.mirrors (
    table_name text primary key,
    location   text not null default '', -- empty for one that an earlier format wrote
    stamp      text not null default '',
    previous   text not null default '', -- which the mirror has until the stamp has reached it
    database   text not null default '', -- that wrote this row, which a copy did not
    change_seq bigint not null default 0 -- as in orderly.tables, when the stamp was made
);
insert into orderly.mirrors (table_name) select distinct table_name from orderly.published_days;

-- The SQL of a summary may have the value of a variable in it.
update orderly.summaries set definition = encode(sha256(convert_to(definition, 'UTF8')), 'hex');

alter table orderly.erasures add column ignores_case boolean not null default false;

-- What could not be read, until it has been. The path is empty for the listing.
create table orderly.unread (
    table_name text not null,
    path       text collate "C" not null,
    error      text not null,
    since      timestamptz not null default clock_timestamp(),
    primary key (table_name, path)
);

-- `status` finds the runs that did something without reading the others.
create index runs_eventful on orderly.runs (table_name, id)
where status in ('failed', 'interrupted') or files_loaded + files_rejected + files_removed + rows_inserted + rows_deleted > 0;

-- The new and changed files of each batch of the last day.
create table orderly.arrivals (
    table_name text not null,
    id         uuid not null default gen_random_uuid(), -- a dry run could not roll a sequence back
    loaded_at  timestamptz not null default clock_timestamp(),
    files      bigint not null,
    rows       bigint not null,
    primary key (id)
);
create index arrivals_by_time on orderly.arrivals (table_name, loaded_at);

-- When the last export was written, on each of the last days that had any.
create table orderly.export_days (
    table_name text not null,
    id         uuid not null default gen_random_uuid(),
    written    timestamptz not null,
    primary key (table_name, id)
);
insert into orderly.export_days (table_name, written)
select table_name, written from (
    select table_name, max(processed_at), row_number() over (partition by table_name order by max(processed_at) desc)
    from orderly.manifest where status <> 'rejected' group by table_name, (processed_at at time zone 'UTC')::date
) days (table_name, written, age) where age <= 30;

-- Whether row security keeps any row of a relation from the present role, or keeps it from writing one.
create function orderly.hides_rows(relation oid) returns boolean language sql stable
return row_security_active(relation) and not (
    select coalesce(bool_and(polpermissive) and bool_or(
               polname = 'orderly_follows_table'
               or polcmd = '*' and pg_get_expr(polqual, polrelid) = 'true' and coalesce(pg_get_expr(polwithcheck, polrelid), 'true') = 'true'), false)
    from pg_policy
    where polrelid = relation and exists (select from unnest(polroles) r where case r when 0 then true else pg_has_role(r, 'usage') end));

-- It runs as its owner, since any role has to be able to ask.
create function orderly.secured_tables() returns table (table_name text, relation oid)
language plpgsql stable security definer rows 10 set search_path = pg_catalog, pg_temp as $$
begin
    return query
    select t.table_name, c.oid from orderly.tables t
    join pg_class c on c.relkind = 'p' and c.relrowsecurity and c.oid::regclass::text = t.relation::text;
end
$$;

-- The tables of which the present role may not see every row. It sees nothing that quotes or sums up their rows either.
create function orderly.hidden_tables() returns setof text language sql stable
begin atomic
    select table_name from orderly.secured_tables() where orderly.hides_rows(relation);
end;
grant execute on function orderly.hides_rows(oid), orderly.secured_tables(), orderly.hidden_tables() to public;

create or replace view orderly.dead_letters with (security_barrier) as
select table_name, path, etag, line, record, reasons, fix, discard, details,
       not discard and (fix is null or not passed) as unresolved
from orderly.bad_rows
where present and table_name not in (select orderly.hidden_tables());

-- The new tables are as open as the manifest, whatever the default privileges say.
do $$
declare
    step text;
begin
    for step in
        select format(template, privilege_type, added.oid::regclass, case grantee when 0 then 'public' else grantee::regrole::text end)
        from pg_class added, pg_class manifest,
             lateral (values (1, 'revoke %s on %s from %s', added.relacl), (2, 'grant %s on %s to %s', manifest.relacl)) steps (n, template, list),
             aclexplode(list)
        where added.oid = any ('{orderly.edits, orderly.edited_days, orderly.mirrors, orderly.unread, orderly.arrivals, orderly.export_days}'::regclass[])
          and manifest.oid = 'orderly.manifest'::regclass and grantee <> added.relowner
        order by n
    loop
        execute step;
    end loop;
end
$$;
