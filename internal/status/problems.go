package status

import (
	"context"

	"github.com/orderly/orderly/internal/pg"
)

// MaxProblems is how many files a report names.
const MaxProblems = 20

// Problem is a file that someone should look at.
type Problem struct {
	Path   string `json:"path"`
	Kind   string `json:"kind"` // "rejected", "bad_rows" or "missing"
	Reason string `json:"reason"`
	Remedy string `json:"remedy" db:"-"`

	Repairable bool `json:"-"` // it has dead letters
}

// A row that was discarded has been looked at, and is no problem any more.
const problemsQuery = `
	with letters as (
		select path, count(*) as n, min(line) as first from orderly.dead_letters
		where table_name = $1 and not discard group by path
	), problems as (
		select distinct on (path) path, status, error, n, first,
		       case when status = 'rejected' then 1 when status = 'loaded' then 2 else 3 end as rank
		from orderly.manifest left join letters using (path)
		where table_name = $1 and (status <> 'loaded' or n > 0)
		order by path, rank
	)
	select path, case status when 'loaded' then 'bad_rows' else status end,
	       case status
	           when 'rejected' then coalesce(error, '')
	           when 'missing' then 'The file is gone from the source. Its rows are kept.'
	           else format('Loaded without %s bad row%s. Line %s: %s', n, case when n > 1 then 's' end, first, (
	               select array_to_string(details, '; ') from orderly.dead_letters d
	               where table_name = $1 and d.path = p.path and line = first limit 1))
	       end,
	       n is not null
	from (select * from problems order by rank, path limit $2) p
	order by rank, path`

func (r reader) problems(ctx context.Context) ([]Problem, error) {
	problems, err := pg.Structs[Problem](ctx, r.tx, problemsQuery, r.name, MaxProblems)
	for i, problem := range problems {
		problems[i].Remedy = problem.remedy()
	}
	return problems, err
}

func (p Problem) remedy() string {
	switch {
	case p.Kind == "missing":
		return "Put the file back, or remove its rows with `orderly purge`."
	case p.Repairable:
		return "Upload a corrected file, or set `fix` or `discard` on its rows in `orderly.dead_letters`."
	}
	return "Upload a corrected file, or change the settings to suit it."
}
