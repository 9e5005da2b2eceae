-- Writes the verdicts on files that were read. Content that loaded before and
-- is rejected now, under new settings, has its entry replaced.
-- $1 table, $2 entries
insert into orderly.manifest (table_name, path, etag, size, status, rows_loaded, error, shape, repairs, parts)
select $1, path, etag, size, status, rows, error, case when provisional then '' else shape end, repairs, coalesce(parts, '')
from jsonb_to_recordset($2) e (path text, shape text, etag text, size bigint, status text, rows bigint, error text, repairs text, provisional boolean, parts text)
on conflict (table_name, path, etag) do update
set (status, rows_loaded, error, processed_at, shape, repairs, parts) =
    (excluded.status, excluded.rows_loaded, excluded.error, excluded.processed_at, excluded.shape, excluded.repairs, excluded.parts)
