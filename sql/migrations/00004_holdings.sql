-- +goose Up

-- Workers of format 1 read this column before each batch. Without it they stop,
-- where they would otherwise write rows that the tables below know nothing of.
alter table orderly.settings rename column digest to agreed;
update orderly.settings set agreed = ''; -- so that the next run upgrades and defines its table
alter table orderly.settings add column skips_unchanged boolean not null default false;

alter table orderly.runs add column rows_unchanged bigint not null default 0;

alter table orderly.tables
    add column format   integer not null default 1, -- each table is upgraded when it is next used
    add column building boolean not null default false; -- true only within the transaction of a rebuild

alter table orderly.months add column indexed boolean not null default true;

-- The stored rows of a day are numbered, and described here in pages. The
-- packed forms are those of loader/internal/stored.

-- What each row is: 16 bytes.
create table orderly.digests (
    table_name text not null,
    day        date not null,
    page       integer not null,
    packed     bytea not null,
    primary key (table_name, day, page)
);

-- Where each row is, and the greatest path and line that hold it.
create table orderly.places (
    table_name text not null,
    day        date not null,
    page       integer not null,
    packed     bytea not null,
    primary key (table_name, day, page)
);

-- Which rows of a day a file holds, and on which lines.
create table orderly.holdings (
    table_name text not null,
    day        date not null,
    file_id    bigint not null,
    path       text collate "C" not null,
    packed     bytea not null,
    primary key (table_name, day, file_id)
);
create index holdings_by_file on orderly.holdings (file_id);

alter table orderly.digests alter column packed set storage external;
alter table orderly.places alter column packed set storage external;
alter table orderly.holdings alter column packed set storage external;
