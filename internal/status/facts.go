package status

import (
	"context"
	"time"

	"github.com/orderly/orderly/internal/config"
)

// facts is all that the database has to say on a table's health. Reading it
// costs no more with more files or runs.
type facts struct {
	Now                  time.Time
	LastSuccess          *time.Time
	LastFile             *time.Time
	LastRun, LastExtract *ending
	Rejected             int64
	GoneRejected         int64 // contents that left the source while they were rejected
	EditedRows           int64
	MayBeEdited          bool // it was written to, or has lost a month, since a run last looked
	Unread               *unread
	ExportDays           []time.Time // when the last export of each was written, in order
	HeldContents         int64
	GoneContents         int64 // that left the source while they were held or rejected
	HeldFiles            int64 // that `on_delete: remove` would remove
	WaitingSince         *time.Time
	Changes              int64 // see Memo
}

// unread is what could not be read, by whichever run.
type unread struct {
	Files int64  `json:"files"` // zero if it is only the listing
	Error string `json:"error"` // of the first
}

// ending is how a run ended. An interrupted one did not, and tells nothing.
type ending struct {
	Status string `json:"status"`
	Error  string `json:"error"`
}

func (e *ending) ended(status string) bool { return e != nil && e.Status == status }

// An extract only writes a file, so it says nothing of the table's freshness.
const factsQuery = `
	select clock_timestamp(),
	       (select max(finished_at) from orderly.runs
	        where table_name = t.name and status in ('success', 'attention') and trigger <> 'extract'),
	       (select loaded_at from last_files where table_name = t.name),
	       (select jsonb_build_object('status', status, 'error', error) from orderly.runs
	        where table_name = t.name and status in ('success', 'attention', 'failed') and trigger <> 'extract'
	        order by finished_at desc limit 1),
	       (select jsonb_build_object('status', status, 'error', error) from orderly.runs
	        where table_name = t.name and status in ('success', 'attention', 'failed') and trigger = 'extract'
	        order by finished_at desc limit 1),
	       (select count(*) from orderly.manifest where table_name = t.name and status = 'rejected'),
	       (select count(*) from holds where table_name = t.name and not accepted and kind = 'rejected'),
	       (select coalesce(sum(missing + changed + extra), 0)::bigint from edited_days where table_name = t.name),
	       exists (select from edits where table_name = t.name)
	       or exists (select from months where table_name = t.name and not exists (select from pg_inherits where inhrelid = relation)),
	       (select jsonb_build_object('files', count(*) filter (where path <> ''), 'error', (array_agg(error order by path))[1])
	        from unread u where table_name = t.name
	          and not exists (select from orderly.manifest m where (m.table_name, m.path) = (t.name, u.path) and processed_at > since)
	        having count(*) > 0),
	       array(select written from export_days where table_name = t.name order by written),
	       (select count(*) from holds where table_name = t.name and not accepted and not gone),
	       (select count(*) from holds where table_name = t.name and not accepted and gone),
	       (select count(*) from files where table_name = t.name and held_back),
	       (select min(since) from deliveries where table_name = t.name and reason is not null),
	       (select coalesce(sum(n), 0)::bigint from changes where table_name = t.name)
	from unnest($1::text[]) with ordinality t (name, place)
	order by place`

func (s schema) facts(ctx context.Context, tables []*config.Table) ([]facts, error) {
	names, none := make([]string, len(tables)), make([]facts, len(tables))
	for i, table := range tables {
		names[i], none[i].Now = table.Name.String(), time.Now()
	}
	if !s.written {
		return none, nil
	}
	return ask[facts](ctx, s, factsQuery, names)
}
