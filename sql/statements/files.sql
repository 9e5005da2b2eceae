-- The state of a table's files: lineage, beside the manifest's verdict on the
-- content last read.
-- $1 table, $2 a folder with its slash (empty for all), $3 paths (null for all)
with repairs as (
\ir repair_digests.sql
)
select f.id, f.path, f.revision,
       coalesce(f.etag, ''),
       coalesce(f.rows, 0),
       coalesce(f.read_etag, ''),
       coalesce(m.status, ''),
       m.shape,
       coalesce(r.digest, '') <> coalesce(m.repairs, r.digest, ''),
       f.held_back,
       coalesce(f.etag, f.reset_etag, ''),
       f.delivery, f.modified, f.rows_read, f.rows_bad,
       coalesce(m.parts, ''),
       f.written,
       coalesce(m.size, 0), coalesce(f.load, 0)
from orderly.files f
left join orderly.manifest m
       on m.table_name = $1 and m.path = f.path and m.etag = coalesce(f.read_etag, f.etag)
      and ($3::text[] is null or m.path = any ($3)) and ($2 = '' or m.path > $2 and m.path < left($2, -1) || '0')
left join repairs r on r.path = m.path and r.etag = m.etag and ($3::text[] is null or r.path = any ($3))
where f.table_name = $1 and f.former = 0 and ($2 = '' or f.path > $2 and f.path < left($2, -1) || '0') and ($3::text[] is null or f.path = any ($3))
