-- +goose Up

-- The tables that orderly created. A regclass follows its table through dump
-- and restore, and never matches another table of the same name.
create table orderly.tables (
    table_name  text primary key,
    relation    regclass not null,
    layout      jsonb not null,
    change_seq  bigint not null default 0, -- rises with every promotion
    promoted_by text not null default '' -- a token of the run that promoted last
);

create table orderly.months (
    table_name text not null,
    month      date not null,
    relation   regclass not null,
    -- Whether every reader has learnt of the partition.
    settled    boolean not null default false,
    -- The span of the keys in the partition, but for those listed one by one.
    low        bigint,
    high       bigint,
    primary key (table_name, month)
);

create table orderly.days (
    table_name text not null,
    day        date not null,
    rows       bigint not null,
    change_seq bigint not null,
    updated_at timestamptz not null default clock_timestamp(),
    primary key (table_name, day)
);
create index days_changes on orderly.days (table_name, change_seq);

create table orderly.summaries (
    summary_name text primary key,
    table_name   text not null,
    relation     regclass not null,
    definition   text -- null once the summary is no longer kept up
);
