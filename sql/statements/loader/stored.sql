{{define "read pages"}}
-- $1 table, $2 days
select day, page, packed from {{.Rows}} where table_name = $1 and day = any ($2) order by day, page
{{end}}

{{define "write pages"}}
-- A page without content is deleted.
-- $1 table, $2 days, $3 pages, $4 their content
with pages as (select * from unnest($2::date[], $3::integer[], $4::bytea[]) p (day, page, packed)),
emptied as (
    delete from {{.Rows}} where ctid = any (array(
        select tid from pages p,
        lateral (select ctid from {{.Rows}} where (table_name, day, page) = ($1, p.day, p.page) offset 0) found (tid)
        where p.packed is null)))
insert into {{.Rows}} (table_name, day, page, packed) select $1, * from pages where packed is not null
on conflict (table_name, day, page) do update set packed = excluded.packed
{{end}}

{{define "stored days"}}
select distinct day from orderly.places where table_name = $1 order by day
{{end}}

{{define "holders"}}
-- $1 table, $2 days
select distinct file_id, path, delivery, per, rank from orderly.holdings where table_name = $1 and day = any ($2)
{{end}}

{{define "days of holders"}}
select distinct day from unnest($1::bigint[]) f (id), lateral (select day from orderly.holdings where file_id = f.id offset 0) found
{{end}}

{{define "deliveries that hold rows"}}
-- $1 table, $2 the deliveries to look for
select name from unnest($2::text[]) name,
lateral (select from orderly.holdings where table_name = $1 and delivery = name and delivery <> '' limit 1) found
{{end}}

{{define "read holdings"}}
-- $1 table, $2 day, $3 files (null for all), $4 delivery (null for any)
select file_id, path, delivery, per, rank, packed from orderly.holdings
where table_name = $1 and day = $2 and ($3::bigint[] is null or file_id = any ($3)) and ($4::text is null or delivery = $4)
{{end}}

{{define "write holdings"}}
insert into orderly.holdings (table_name, day, file_id, path, delivery, per, rank, packed)
select $1, * from unnest($2::date[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::bytea[], $8::bytea[])
{{end}}

{{define "withdraw holdings"}}
-- $1 files, $2 days (null for all)
delete from orderly.holdings where ctid = any (array(
    select tid from unnest($1::bigint[]) f (id),
    lateral (select ctid from orderly.holdings where file_id = f.id and ($2::date[] is null or day = any ($2)) offset 0) found (tid)))
returning file_id, path, delivery, per, rank, packed, day
{{end}}

{{define "rank holdings"}}
-- $1 files, $2 the rank of each
update orderly.holdings h set rank = f.rank from unnest($1::bigint[], $2::bytea[]) f (id, rank) where file_id = f.id
{{end}}

{{define "read marks"}}
select _day, _file_id, _marks from {{.Marks}} where _day = any ($1)
{{end}}

{{define "rows with labels"}}
-- In the same order each time, as identical rows take their numbers in it.
-- $1 day, $2 files, $3 and $4 the file and line of each label
select {{.Casts}}, _file_id, _line, ctid from {{.Rows}}
where {{.Day}} = $1 and _file_id = any ($2) and (_file_id, _line) in (select * from unnest($3::bigint[], $4::bigint[]))
order by ctid
{{end}}
