package status

import (
	"context"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// facts is all that the database has to say on a table's health. Reading it
// costs no more with more files or runs.
type facts struct {
	tableFacts
	sources []source // in the order of owners
}

// tableFacts are those that concern no one source.
type tableFacts struct {
	Now                  time.Time
	LastSuccess          *time.Time
	LastRun, LastExtract *ending
	EditedRows           int64
	MayBeEdited          bool   // it was written to, or has lost a month, since a run last looked
	Changes              int64  // see Memo
	HeldRetirement       string // why months that are due have not been retired
	UnusedRows           int64  // stored only for files that `purge --unused` would remove; zero unless they outnumber the table's
}

// ending is how a run ended. An interrupted one did not, and tells nothing.
type ending struct {
	Status string `json:"status"`
	Error  string `json:"error"`
}

func (e *ending) ended(status string) bool { return e != nil && e.Status == status }

// An extract only writes a file, so it says nothing of the table's freshness.
// The one month of a table without days, $2, is that table itself and so is attached to none.
const factsQuery = `
	select clock_timestamp(),
	       (select max(finished_at) from orderly.runs
	        where table_name = t.name and status in ('success', 'attention') and trigger <> 'extract'),
	       (select jsonb_build_object('status', status, 'error', error) from orderly.runs
	        where table_name = t.name and status in ('success', 'attention', 'failed') and trigger <> 'extract'
	        order by finished_at desc limit 1),
	       (select jsonb_build_object('status', status, 'error', error) from orderly.runs
	        where table_name = t.name and status in ('success', 'attention', 'failed') and trigger = 'extract'
	        order by finished_at desc limit 1),
	       (select coalesce(sum(missing + changed + extra), 0)::bigint from edited_days where table_name = t.name),
	       exists (select from edits where table_name = t.name)
	       or exists (select from months where table_name = t.name and not exists (select from pg_inherits where inhrelid = relation)
	                  and not (month = $2 and exists (select from pg_class where oid = relation))),
	       (select coalesce(sum(n), 0)::bigint from changes where table_name = t.name),
	       coalesce((select held from retired where table_name = t.name), ''),
	       coalesce((select unused_rows from tables where table_name = t.name), 0)
	from unnest($1::text[]) with ordinality t (name, place)
	order by place`

func (s schema) facts(ctx context.Context, tables []*config.Table) ([]facts, error) {
	names, found := make([]string, len(tables)), make([]tableFacts, len(tables))
	for i, table := range tables {
		names[i], found[i].Now = table.Name.String(), time.Now()
	}
	sources, err := s.sources(ctx, tables)
	if err == nil && s.written {
		found, err = ask[tableFacts](ctx, s, factsQuery, names, calendar.Undated.Time())
	}
	if err != nil {
		return nil, err
	}
	all := make([]facts, len(tables))
	for i := range all {
		all[i] = facts{found[i], sources[i]}
	}
	return all, nil
}

// holdsRetirement passes over one that was held under settings that had `retain`.
func (f facts) holdsRetirement(table *config.Table) bool {
	return f.HeldRetirement != "" && table.Retain > 0
}

// inSources gathers what find says of each.
func (f facts) inSources(find func(source) []Finding) (found []Finding) {
	for _, s := range f.sources {
		found = append(found, find(s)...)
	}
	return found
}
