-- Records the contents that loaded. The first of a path has a row already, and any later
-- one gets its own. The upsert finds each by its key, where a join might scan the table.
-- $1 table, $2 entries
insert into orderly.files as f (id, table_name, path, read_etag, etag, size, rows, days, shape, loaded_at, delivery, modified, rows_read, rows_bad,
                                rank, written, rows_digest, filled, unread, closed_length, named_by, load, slid)
select id, $1, path, etag, etag, size, rows, coalesce(days, '{}'), shape, now(), delivery, modified, rows_read, rows_bad,
       decode(rank, 'base64'), written, rows_digest, coalesce(filled, '{}'), coalesce(unread, '{}'), closed_length, named_by, nullif(load, 0),
       succeeds <> 0 and exists (select from orderly.files was where was.id = succeeds and was.slid offset 0)
from jsonb_to_recordset($2) e (id bigint, path text, shape text, etag text, size bigint, status text, rows bigint, days date[],
                               delivery text, modified timestamptz, rows_read bigint, rows_bad bigint, succeeds bigint, named_by bigint, load bigint,
                               rank text, written timestamptz, rows_digest text, filled text[], unread text[], closed_length bigint)
where status = 'loaded'
on conflict (id) do update
set (revision, read_etag, etag, size, rows, days, shape, loaded_at, delivery, modified, rows_read, rows_bad,
     rank, written, rows_digest, filled, unread, closed_length, named_by, load) =
    (f.revision + 1, excluded.etag, excluded.etag, excluded.size, excluded.rows, excluded.days, excluded.shape, excluded.loaded_at,
     excluded.delivery, excluded.modified, excluded.rows_read, excluded.rows_bad,
     excluded.rank, excluded.written, excluded.rows_digest, excluded.filled, excluded.unread, excluded.closed_length, excluded.named_by, excluded.load)
