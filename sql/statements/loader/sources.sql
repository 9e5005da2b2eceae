{{define "move memberships"}}
-- $1 table, $2 the files as JSON, each with its path and delivery and the mount of its source
update orderly.holdings h set (path, delivery, per) = (f.path, f.delivery, f.mount || regexp_replace(per, '^.*/', ''))
from jsonb_to_recordset($2) f (id bigint, path text, delivery text, mount text)
where table_name = $1 and file_id = f.id
{{end}}

{{define "values from paths"}}
-- The values that the rows of each origin have in the column .Name.
select distinct _path, {{.Name}}::{{.Type}} from (
    select distinct _file_id, {{.Name}} from {{.Table}}
    union select distinct _file_id, {{.Name}} from {{.Superseded}}
) _values join (select id, path from orderly.files) _files (_id, _path) on _id = _file_id
where {{.Name}} is not null
{{end}}
