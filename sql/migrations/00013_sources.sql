-- The location of each source, by its mount: its name and a slash, or nothing for a table's one `source`.
alter table orderly.settings alter column source type jsonb using jsonb_build_object('', source);
alter table orderly.settings rename column source to sources;

-- The unread headers that came after the first load of their source, by its mount.
alter table orderly.settings add column new_headers jsonb not null default '{}';

alter table orderly.last_files add column mount text not null default '', drop constraint last_files_pkey, add primary key (table_name, mount);
alter table orderly.export_days add column mount text not null default '';

create or replace function orderly.secured_tables() returns table (table_name text, relation oid)
language plpgsql stable security definer rows 10 set search_path = pg_catalog, pg_temp as $$
begin
    return query
    select t.table_name, c.oid from orderly.tables t
    join pg_class c on c.relkind in ('p', 'r') and c.relrowsecurity and c.oid::regclass::text = t.relation::text;
end
$$;
