-- Takes erased rows out of the dead letters of one content. One with a
-- repair stays, without its record, so that the row is treated as before:
--   * If the row is erased with its fix and without, the fix keeps only what an erased row does.
--   * If it is the fix that has the value, the row is discarded in its place.
-- $1 table, $2 path, $3 ETag, the lines that match $4 as they were sent and $5 as they are fixed,
-- $6 the names that a fix may keep
with matched as (
    select line, sent, case when not fixed then fix when sent then reduced end as fix, discard or fixed and not sent as discard
    from orderly.bad_rows,
         lateral (select coalesce(line = any ($4), false), coalesce(line = any ($5), false)) m (sent, fixed),
         lateral (select jsonb_object_agg(key, value) from jsonb_each(fix) where key = any ($6)) r (reduced)
    where (table_name, path, etag) = ($1, $2, $3) and (sent or fixed)
), deleted as (
    delete from orderly.bad_rows
    where (table_name, path, etag) = ($1, $2, $3) and line in (select line from matched where fix is null and not discard)
)
update orderly.bad_rows r set record = null, details = reasons, fix = m.fix, discard = m.discard
from matched m where (table_name, path, etag, r.line) = ($1, $2, $3, m.line) and (m.fix is not null or m.discard)
