{{define "begin batch"}}
select pg_advisory_xact_lock_shared({{template "_batch lock"}});
set local work_mem = '64MB';
set local maintenance_work_mem = '256MB';

-- Temp tables are reused, as creating them for each load bloats the catalog.
-- They need emptying only where several batches share a transaction.

-- The rows that were sent.
create temp table if not exists {{.Stage}} (
    {{.StagedDefinitions}}, _day date, {{.OriginDefinitions}}, _ordinal bigint, _dropped boolean
) on commit delete rows;
-- Unreadable and erased rows, and copies of those that a rule singled out.
create temp table if not exists {{.Flags}} (
    {{.StagedDefinitions}}, _day date, {{.OriginDefinitions}}, _fault text, _faults jsonb, _record jsonb,
    _relation oid, _tid tid, _dropped text[], _failed text[], _fate text
) on commit delete rows;
create index if not exists flags_index_{{.Layout}} on {{.Flags}} (_file_id, _line);
-- The hashes of the rows, sent or not, that do not fit into the worker's memory.
create temp table if not exists {{.Hashes}} (_day date, _file_id bigint, _piece integer, _hashes bytea) on commit delete rows;
create index if not exists hashes_index_{{.Layout}} on {{.Hashes}} (_day);
delete from {{.Stage}}; delete from {{.Flags}}; delete from {{.Hashes}};
{{- if .Keyed}}

-- The keys to rank and, with their ordinals, those to look for in the months.
create temp table if not exists {{.Keys}} ({{.KeyDefinitions}}, _ordinal bigint) on commit delete rows;
-- In which months to look for which keys.
create temp table if not exists {{.Probes}} ({{.KeyDefinitions}}, _month date) on commit delete rows;
create index if not exists probes_index_{{.Layout}} on {{.Probes}} (_month);
-- The rows that have those keys.
create temp table if not exists {{.Candidates}} (
    {{.KeyBytewise}}, _version {{.VersionType}}, _content bigint,
    _tid tid, _day date, _file_id bigint, _line bigint, _dropped boolean, _location integer, _month date
) on commit delete rows;
delete from {{.Keys}}; delete from {{.Probes}}; delete from {{.Candidates}};
{{- end}}
{{end}}

{{define "begin private work"}}
select pg_advisory_xact_lock_shared({{template "_batch lock"}});
-- Nothing that it commits counts before the batch does, which waits for the disk.
set local synchronous_commit = off;
set local max_parallel_maintenance_workers = 0;
set local maintenance_work_mem = '256MB'
{{end}}

{{define "read hashes"}}
select _file_id, _piece, _hashes from {{.Hashes}} where _day = $1
{{end}}

{{define "copy into stage"}}
copy {{.Stage}} ({{.Staged}}, _day, {{.Origin}}, _ordinal) from stdin binary
{{end}}

{{define "copy into month"}}
copy {{.Rows}} ({{.Declared}}, _day, _file_id, _line) from stdin binary
{{end}}

{{define "copy into flags"}}
copy {{.Flags}} ({{.Staged}}, _day, {{.Origin}}, _fault, _faults, _record) from stdin binary
{{end}}

{{define "copy whole rows"}}
copy {{.Rows}} from stdin binary
{{end}}

{{define "discard files"}}
delete from {{.Rows}} where _file_id = any ($1)
{{end}}

{{define "drop if it exists"}}
drop table if exists {{.Rows}}
{{end}}

{{define "keep only the set"}}
delete from {{.Rows}} where not {{template "_in the set" .}}
{{end}}
