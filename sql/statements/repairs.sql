-- The repairs to some files, each with the digest of all for that content.
-- The digest is spelled as in files.sql.
-- $1 table, $2 paths
select path, etag, line, fix, discard,
       md5(string_agg(concat_ws(' ', line, discard, fix), ',') over (
           partition by path, etag order by line rows between unbounded preceding and unbounded following))
from orderly.bad_rows
where table_name = $1 and path = any ($2) and (fix is not null or discard)
