{{/* The names in the database are older than the words in the code. orderly.places has each stored row's origin and
best source, orderly.holdings the memberships, and orderly.former_holdings those of former contents. */}}

{{define "read places"}}
-- $1 table, $2 days
select day, page, packed from orderly.places where table_name = $1 and day = any ($2) order by day, page
{{end}}

{{define "read digests"}}
-- $1 table, $2 day, $3 the first page
select page, packed, {{if .ComputesLate}}inputs{{else}}null::bytea{{end}} from orderly.digests where table_name = $1 and day = $2 and page >= $3
{{end}}

{{/* $1 table, $2 days, $3 pages, $4 their content, $5 the digests of their inputs. */}}
{{define "_pages" -}}
pages as (select * from unnest($2::date[], $3::integer[], $4::bytea[], $5::bytea[]) p (day, page, packed, inputs))
{{- end}}

{{define "_empty pages of" -}}
delete from {{.}} where ctid = any (array(
    select tid from pages p, lateral (select ctid from {{.}} where (table_name, day, page) = ($1, p.day, p.page) offset 0) found (tid)
    where p.packed is null))
{{- end}}

{{define "write places"}}
-- A page without content is deleted, with its digests.
with {{template "_pages"}},
no_places as ({{template "_empty pages of" "orderly.places"}}),
no_digests as ({{template "_empty pages of" "orderly.digests"}})
insert into orderly.places (table_name, day, page, packed) select $1, day, page, packed from pages where packed is not null
on conflict (table_name, day, page) do update set packed = excluded.packed
{{end}}

{{define "write digests"}}
with {{template "_pages"}}
insert into orderly.digests (table_name, day, page, packed, inputs) select $1, * from pages
on conflict (table_name, day, page) do update set packed = excluded.packed, inputs = excluded.inputs
{{end}}

{{define "stored days"}}
select distinct day from orderly.places where table_name = $1 order by day
{{end}}

{{define "files on days"}}
-- $1 table, $2 days
select distinct file_id, path, delivery, per, rank from {{.Memberships}} where table_name = $1 and day = any ($2)
{{end}}

{{define "days of files"}}
select distinct day from unnest($1::bigint[]) f (id), lateral (select day from {{.Memberships}} where file_id = f.id offset 0) found order by day
{{end}}

{{define "deliveries that have rows"}}
-- $1 table, $2 the deliveries to look for
select name from unnest($2::text[]) name,
lateral (select from {{.Memberships}} where table_name = $1 and delivery = name and delivery <> '' limit 1) found
{{end}}

{{define "read memberships"}}
-- $1 table, $2 day, $3 files (null for all), $4 delivery (null for any)
select file_id, path, delivery, per, rank, packed from {{.Memberships}}
where table_name = $1 and day = $2 and ($3::bigint[] is null or file_id = any ($3)) and ($4::text is null or delivery = $4)
{{end}}

{{define "copy memberships"}}
copy {{.Memberships}} (table_name, day, file_id, path, delivery, per, rank, packed) from stdin binary
{{end}}

{{define "withdraw memberships"}}
-- $1 files, $2 days (null for all)
delete from {{.Memberships}} where ctid = any (array(
    select tid from unnest($1::bigint[]) f (id),
    lateral (select ctid from {{.Memberships}} where file_id = f.id and ($2::date[] is null or day = any ($2)) offset 0) found (tid)))
returning file_id, path, delivery, per, rank, packed, day
{{end}}

{{define "read former memberships"}}
-- $1 table, $2 day
select file_id, path, delivery, '', rank, packed from orderly.former_holdings h join orderly.files f on f.id = file_id
where h.table_name = $1 and day = $2 order by file_id
{{end}}

{{define "days of formers"}}
select distinct day from orderly.former_holdings where file_id = any ($1) order by day
{{end}}

{{define "copy former memberships"}}
copy orderly.former_holdings (table_name, day, file_id, packed) from stdin binary
{{end}}

{{define "withdraw former memberships"}}
-- $1 files, $2 days (null for all)
with gone as (delete from orderly.former_holdings where file_id = any ($1) and ($2::date[] is null or day = any ($2)) returning day)
select distinct day from gone
{{end}}

{{define "rank memberships"}}
-- $1 files, $2 the rank of each
update {{.Memberships}} set rank = f.rank from unnest($1::bigint[], $2::bytea[]) f (id, rank) where file_id = f.id
{{end}}

{{define "rows of a day"}}
-- $1 day
select true, _file_id, _line, false, {{.Select}} from {{.Table}} where {{.Day}} = $1{{if .Query}} and ({{.Query}}){{end}}
union all
select false, _file_id, _line, _dropped, {{or .SupersededSelect .Select}} from {{.Superseded}} where _day = $1{{if .Query}} and ({{.Query}}){{end}}
{{end}}

{{/* Whether a row is among those of an index.Set, which is $1 to $7. .HasDropped says that its relation has such a column. */}}
{{define "_in the set" -}}
{{template "_in the set, up to its end" .}})
{{- end}}

{{/* The same without its closing parenthesis, so that a statement can add a condition. */}}
{{define "_in the set, up to its end" -}}
exists (
    select from unnest($1::bigint[], $2::date[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[]) _set (_file, _on, _is_dropped, _first, _end, _shift)
    where _file = _file_id{{if .Each}} and _on = {{.RowDay}} and _is_dropped = {{if .HasDropped}}(_dropped is true){{else}}false{{end}}{{end}}
      and case when _line >= _first and _line < _end then get_bit($7::bytea, _line + _shift) = 1 else false end
{{- end}}
