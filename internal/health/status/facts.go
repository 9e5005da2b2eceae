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

// tableFacts are the facts that concern no single source. The fields are in the order of factsQuery's columns.
type tableFacts struct {
	Now                  time.Time
	LastSuccess          *time.Time
	LastRun, LastExtract *ending
	EditedRows           int64
	MayBeEdited          bool   // it was written to, or has lost a month, since a run last looked
	Changes              int64  // a count that rises with each change, by which a Memo knows if it is out of date
	HeldRetirement       string // why months that are due have not been retired
	UnusedRows           int64  // stored only for files that `purge --unused` would remove; zero unless they outnumber the table's
}

// ending is how a run ended. Interrupted runs are left out, as they tell nothing of a table's health.
type ending struct {
	Status string `json:"status"`
	Error  string `json:"error"`
}

func (e *ending) failed() bool { return e != nil && e.Status == "failed" }

// factsQuery reads the tableFacts of the tables named in $1.
//
// An extract only writes a file, so it says nothing of the table's freshness. A
// month that is attached to no table has been lost. The exception is $2, the one
// month of a table without days, which is that table itself.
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

// facts returns the facts of each table, in order.
func (s schema) facts(ctx context.Context, tables []*config.Table) ([]facts, error) {
	sources, err := s.sources(ctx, tables)
	if err != nil {
		return nil, err
	}
	all := make([]facts, len(tables))
	names := make([]string, len(tables))
	for i, table := range tables {
		all[i] = facts{tableFacts: tableFacts{Now: time.Now()}, sources: sources[i]}
		names[i] = table.Name.String()
	}
	if !s.exists {
		return all, nil
	}
	found, err := queryOptional[tableFacts](ctx, s, factsQuery, names, calendar.Undated.Time())
	if err != nil {
		return nil, err
	}
	for i := range all {
		all[i].tableFacts = found[i]
	}
	return all, nil
}

// hasHeldRetirement reports whether the retirement of old months is held. Such a
// hold no longer counts once `retain` has been taken out of the settings.
func (f facts) hasHeldRetirement(table *config.Table) bool {
	return f.HeldRetirement != "" && table.Retain > 0
}

// ofEachSource gathers what find says of each source.
func (f facts) ofEachSource(find func(source) []Finding) (found []Finding) {
	for _, s := range f.sources {
		found = append(found, find(s)...)
	}
	return found
}
