{{define "begin audit"}}
set local extra_float_digits = 3;
-- Offer works on a copy, so that an audit needs no right to write.
create temp table orderly_memberships on commit drop as select * from orderly.holdings where table_name = {{.Name}};
create index on orderly_memberships (day);
create index on orderly_memberships (file_id);
create index on orderly_memberships (delivery);
analyze orderly_memberships
{{end}}

{{define "days to audit"}}
-- $1 table
select day from orderly.places where table_name = $1
union select day from orderly.days where table_name = $1
union select {{.Day}} from {{.Table}} group by 1
union select _day from {{.Superseded}} group by 1
{{end}}

{{define "compare summary"}}
-- $1 the days that have rows, $2 the summary, $3 the first day that is not retired
with sides (day, content, side) as (
    select _of_day, _row::text, 1 from ({{template "_summary by day" .}}) reckoned
    union all
    select day::date, row(s.*)::text, -1 from {{.Name}} s where (day::date < $3) is not true)
select day, sum(greatest(surplus, 0))::bigint, sum(greatest(-surplus, 0))::bigint, null::bigint[], $2::text
from (select day, sum(side) as surplus from sides group by day, content collate "C" having sum(side) <> 0) unmatched
group by day order by day
{{end}}
