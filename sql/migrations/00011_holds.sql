-- Workers of format 2 read this column before each batch. Without it they stop,
-- where they would otherwise load files that nothing has ranked or judged.
alter table orderly.settings rename column agreed to fingerprint;
update orderly.settings set fingerprint = ''; -- so that the next run upgrades its table
alter table orderly.settings
    drop column skips_unchanged,
    add column generation bigint not null default 1; -- rises when the settings or the stored files change

-- Files rank as these bytes compare; see internal/fileorder.
alter table orderly.holdings add column rank bytea not null default '';

-- All of these are of the stored content.
alter table orderly.files
    add column rank          bytea not null default '',
    add column written       timestamptz, -- the store's time for it when it first loaded; null if not known
    add column rows_digest   text not null default '', -- by which it is known under another path
    add column filled        text[], -- the columns in which it has a value; null if not known
    add column unread        text[], -- digests of its headers that no column reads; null if not known
    add column closed_length bigint not null default 0, -- of its text, if that ends in a line end
    add column slid          boolean not null default false; -- an overwrite has taken its earliest day out, and added a later one

create index files_by_rank on orderly.files (table_name, rank) where etag is not null;
create index files_by_rows on orderly.files (table_name, rows_digest) where etag is not null;
drop index orderly.files_by_content;

-- The contents of files and deliveries that are held, or that a user has accepted.
alter table orderly.mass_deletes rename to holds;
alter table orderly.holds rename column allowed to accepted;
alter table orderly.holds
    add column kind       text not null default 'shrinks',
    add column part       text not null default '', -- a path by which to look at it again
    add column headers    text not null default '', -- a digest of what it lacks and has besides, if it is in doubt for that
    add column generation bigint not null default 0, -- as in orderly.settings when it was judged
    add column gone       boolean not null default false; -- it left the source without having loaded
update orderly.holds set part = name, reason = 'loading it ' || reason;

-- A stored row names the reading of a file at which it was written, and never another. Such a reading
-- keeps its row here, as a former one without content, while any stored row names it.
alter table orderly.files add column named_by bigint not null default 0; -- so many stored rows
create index files_unnamed on orderly.files (table_name) where former <> 0 and etag is null and named_by = 0;
alter table orderly.tables drop column promoted_by;

-- The digests of the rows before their late columns were computed; see loader/internal/index.
alter table orderly.digests add column inputs bytea;
alter table orderly.digests alter column inputs set storage external;
