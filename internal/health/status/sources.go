package status

import (
	"context"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/config"
)

// Source is the judgement of one of a table's `sources`.
type Source struct {
	Name       string     `json:"name"`
	LastFileAt *time.Time `json:"last_file_at"` // nil if no file has loaded
	Reasons    []Reason   `json:"reasons"`
	NewHeaders []string   `json:"new_headers"`
	Files      Files      `json:"files"` // only in a Report

	pace pace
}

// LastFile says when a new export last loaded, and when one is due.
func (s Source) LastFile() string { return s.pace.String() }

// sourceFacts is what the database has to say on the files of one source. The
// fields are in the order of sourceFactsQuery's columns.
type sourceFacts struct {
	LastFile     *time.Time
	ExportDays   []time.Time // for each day with exports, when its last was written; in order
	Rejected     int64
	GoneRejected int64 // contents that left the source while they were rejected
	Unread       *unread
	HeldContents int64
	GoneContents int64 // contents that left the source while they were held or rejected
	HeldFiles    int64 // deleted files whose removal by `on_delete: remove` is held
	WaitingSince *time.Time
	NewHeaders   []string // some of which may have been declared or ignored since
}

// unread is what could not be read, by whichever run.
type unread struct {
	Files int64  `json:"files"` // zero if it is only the listing
	Error string `json:"error"` // of the first path
}

// source is the settings of one of a table's sources, with its facts.
type source struct {
	*config.Table
	sourceFacts
}

// owners returns the sources among which a table's records are divided: any
// `sources`, and last the table itself, for the paths that lie in none of them.
// There are such paths after a source was renamed, until a run has moved its records.
func owners(table *config.Table) []*config.Table {
	return append(slices.Clone(table.Sources), table)
}

// isRemainder reports whether s stands for the paths that lie in none of the table's `sources`.
func (s source) isRemainder() bool { return s.Sources != nil }

// phrase names the source for the middle of a sentence.
func (s source) phrase() string {
	if s.Mount == "" {
		return "the source"
	}
	return "source " + s.SourceName()
}

// finding returns a finding about the source. Its text ends with the source's name, if it has one.
func (s source) finding(reason Reason, text, remedy string) Finding {
	if s.Mount != "" {
		text += " in " + s.phrase()
	}
	return Finding{Reason: reason, Source: s.SourceName(), Text: text, Remedy: remedy}
}

// scope says which records are a source's: those whose paths start with its mount, and with none of the others.
type scope struct {
	Table  string   `json:"of_table"`
	Mount  string   `json:"mount"`
	Others []string `json:"others"`
}

func scopeOf(owner *config.Table) scope {
	s := scope{Table: owner.Name.String(), Mount: owner.Mount, Others: []string{}}
	for _, other := range owner.Sources {
		s.Others = append(s.Others, other.Mount)
	}
	return s
}

// owns returns the SQL condition that a record's path lies in the scope s.
func owns(path string) string {
	return ` table_name = s.of_table and starts_with(` + path + `, s.mount) and not (` + path + `) ^@ any (s.others) `
}

// ofItsExports is the SQL condition that a record of exports counts for the scope s.
// One without a mount is from before `source` was divided into `sources`, and counts for them all.
const ofItsExports = ` table_name = s.of_table and (starts_with(mount, s.mount) or mount = '') `

// sourceFactsQuery reads the sourceFacts of each scope in $1. It adds a slash to the
// name of a delivery or a hold, since one at the top of a source has the source's name without it.
var sourceFactsQuery = `
	select (select max(loaded_at) from last_files where` + ofItsExports + `),
	       array(select written from export_days where` + ofItsExports + `order by written),
	       (select count(*) from orderly.manifest where` + owns("path") + `and status = 'rejected'),
	       (select count(*) from holds where` + owns("name || '/'") + `and not accepted and kind = 'rejected'),
	       (select jsonb_build_object('files', count(*) filter (where path <> s.mount), 'error', (array_agg(error order by path))[1])
	        from unread u where` + owns("path") + `
	          and not exists (select from orderly.manifest m where (m.table_name, m.path) = (s.of_table, u.path) and processed_at > since)
	        having count(*) > 0),
	       (select count(*) from holds where` + owns("name || '/'") + `and not accepted and not gone),
	       (select count(*) from holds where` + owns("name || '/'") + `and not accepted and gone),
	       (select count(*) from files where` + owns("path") + `and held_back),
	       (select min(since) from deliveries where` + owns("name || '/'") + `and reason is not null),
	       array(select jsonb_array_elements_text(new_headers -> s.mount) from settings where table_name = s.of_table)
	from rows from (jsonb_to_recordset($1) as (of_table text, mount text, others text[])) with ordinality s (of_table, mount, others, place)
	order by place`

// sources returns the sources of each table with their facts, in the order of owners.
func (s schema) sources(ctx context.Context, tables []*config.Table) ([][]source, error) {
	scopes := []scope{}
	for _, table := range tables {
		for _, owner := range owners(table) {
			scopes = append(scopes, scopeOf(owner))
		}
	}
	found := make([]sourceFacts, len(scopes))
	if s.exists {
		var err error
		if found, err = queryOptional[sourceFacts](ctx, s, sourceFactsQuery, scopes); err != nil {
			return nil, err
		}
	}
	all := make([][]source, len(tables))
	for i, table := range tables {
		for _, owner := range owners(table) {
			all[i] = append(all[i], source{owner, found[0]})
			found = found[1:]
		}
	}
	return all, nil
}
