-- Has the files read again whose bad rows an erasure may have changed, and every rejected one.
-- Returns the paths that still have the erased data, and the paths that are to be read again.
-- $1 table, $2 the contents that have the data, $3 those with such bad rows
with have as (select "Path" as path, "ETag" as etag from jsonb_to_recordset($2) c ("Path" text, "ETag" text)),
suspect as (select "Path" as path, "ETag" as etag from jsonb_to_recordset($3) c ("Path" text, "ETag" text)),
repairs as (
\ir repair_digests.sql
),
unknown as ( -- the sum would give away the digest of an erased row
    update orderly.files set rows_digest = '' where table_name = $1 and (path, coalesce(etag, read_etag)) in (select * from have)
),
marked as (
    update orderly.manifest m
    set shape = case when status = 'missing' then shape else '' end,
        error = case when status = 'rejected' and (path, etag) in (select * from have)
                     then path || ': it was rejected before an erasure, and has yet to be read again' else error end,
        repairs = case when (path, etag) not in (select * from have) then m.repairs
                       else coalesce((select digest from repairs r where r.path = m.path and r.etag = m.etag), '') end
    where table_name = $1 and (status = 'rejected' or (path, etag) in (select * from suspect))
    returning path, status
)
select array(select distinct f.path from orderly.files f join have on have.path = f.path and have.etag in (f.etag, f.read_etag)
             where table_name = $1 and former = 0
               and not exists (select from orderly.manifest m where (m.table_name, m.path, m.status) = ($1, f.path, 'missing'))
             order by 1),
       array(select distinct path from marked where status <> 'missing' order by 1)
