-- +goose Up

-- What the mirror holds of each day. Deleting a row has that day written again.
create table orderly.published_days (
    table_name text not null,
    day        date not null,
    change_seq bigint not null, -- as in orderly.days when the day was read
    settings   text not null, -- digest of the location and the columns
    primary key (table_name, day)
);

-- Where extract has got to. Deleting a row has every row read again.
create table orderly.watermarks (
    table_name text primary key,
    last_value timestamptz, -- the greatest cursor value read
    -- No transaction that the last extract could not see began before this.
    -- Null if that is not known.
    open_since timestamptz,
    overlap    text not null, -- digest of the exported rows that the next extract reads again
    settings   text not null, -- digest of what was read, and from where
    last_file  text not null
);
