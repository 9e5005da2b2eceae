package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/pg/sqltext"
	"github.com/orderly/orderly/internal/words"
)

const (
	// MaxProblems is how many files a report names.
	MaxProblems = 20
	// maxLines is how many bad rows it gives of each file.
	maxLines = 5
)

// Problem is a file that someone should look at.
type Problem struct {
	Path    string           `json:"path"`
	Kind    string           `json:"kind"` // "rejected", "bad_rows" or "missing"
	Reason  string           `json:"reason"`
	Remedy  string           `json:"remedy" db:"-"`
	RowsBad int64            `json:"rows_bad"` // its unresolved dead letters
	Lines   []BadLine        `json:"lines"`    // a few of those: the first for each reason, and then the next
	Reasons map[string]int64 `json:"reasons"`  // how many have each

	Summary string `json:"-" db:"-"` // Reason, without what Path and Lines say
	Query   string `json:"-" db:"-"` // finds all its bad rows; empty if Lines has them all
}

// BadLine is a bad row.
type BadLine struct {
	Line    int64    `json:"line"`
	Details []string `json:"details"` // a sentence for each reason
}

// Problems is the first few files that are rejected, have bad rows or are only
// missing: in that order, and the newest first.
type Problems struct {
	Listed []Problem `json:"problems"`
	More   int64     `json:"more_problems"` // rejected or with bad rows, and not listed
}

// problemsQuery starts with a comma, as it goes on from the WITH clause that
// queryOptional puts before it.
const problemsQuery = `
	, bad_rows as (
		select path, count(*) as n from dead_letters where table_name = $1 and unresolved group by path
	), problems as (
		select distinct on (path) path, status, error, processed_at, coalesce(n, 0) as n,
		       case when status = 'rejected' then 1 when n > 0 then 2 else 3 end as rank
		from orderly.manifest left join bad_rows using (path)
		where table_name = $1 and (status <> 'loaded' or n > 0)
		order by path, rank
	)
	select path, case status when 'loaded' then 'bad_rows' else status end, coalesce(error, ''), n,
	       (select coalesce(jsonb_agg(l order by line), '[]') from (
	            select line, details from dead_letters d
	            where table_name = $1 and d.path = p.path and unresolved
	            order by row_number() over (partition by reasons order by line), line limit $3) l),
	       (select coalesce(jsonb_object_agg(reason, rows), '{}') from (
	            select reason, count(*) as rows from dead_letters d, unnest(reasons) reason
	            where table_name = $1 and d.path = p.path and unresolved group by 1) r),
	       (select count(*) from problems where rank < 3)
	from (select * from problems order by rank, processed_at desc, path desc limit $2) p
	order by rank, processed_at desc, path desc`

func (s schema) problems(ctx context.Context, table string) (Problems, error) {
	type row struct {
		Problem
		ToMend int64 // how many files are rejected or have bad rows, listed or not
	}
	rows, err := queryOptional[row](ctx, s, problemsQuery, table, MaxProblems, maxLines)
	problems := Problems{Listed: []Problem{}}
	for _, r := range rows {
		problems.Listed = append(problems.Listed, r.explained(table))
		problems.More = max(0, r.ToMend-MaxProblems)
	}
	return problems, err
}

// explained fills in the texts that say what is wrong with the file, and what to do.
func (p Problem) explained(table string) Problem {
	deadLetters := fmt.Sprintf("orderly.dead_letters where table_name = %s and path = %s", sqltext.Literal(table), sqltext.Literal(p.Path))
	p.Summary = strings.TrimPrefix(p.Reason, p.Path+": ")
	p.Remedy = "Upload a corrected file under the same name, or change the settings to suit it."
	if p.RowsBad > 0 {
		p.Remedy = "Upload a corrected file under the same name, or set `fix` or `discard` on its rows in `orderly.dead_letters`."
	}
	switch {
	case p.Kind == "missing" && p.RowsBad > 0:
		p.Reason = fmt.Sprintf("The file is gone from the source, and had loaded without %s. Its other rows are kept.", words.Count(p.RowsBad, "bad row"))
		p.Summary = p.Reason
		p.Remedy = "A `fix` needs the file. Put it back, corrected or not, or give those rows up with `delete from " + deadLetters + "`."
	case p.Kind == "missing":
		p.Reason = "The file is gone from the source. Its rows are kept."
		p.Remedy = "Put the file back, or remove its rows with `orderly purge`."
	case p.Kind == "bad_rows":
		p.Summary = fmt.Sprintf("Loaded without %s.", words.Count(p.RowsBad, "bad row"))
		p.Reason = fmt.Sprintf("%s Line %d: %s", p.Summary, p.Lines[0].Line, strings.Join(p.Lines[0].Details, "; "))
	}
	if p.RowsBad > maxLines {
		p.Query = "select line, details from " + deadLetters + " and unresolved order by line"
	}
	return p
}

// Causes counts its bad rows by reason, the commonest first.
func (p Problem) Causes() string {
	causes := slices.Sorted(maps.Keys(p.Reasons))
	slices.SortStableFunc(causes, func(a, b string) int { return cmp.Compare(p.Reasons[b], p.Reasons[a]) })
	for i, reason := range causes {
		causes[i] = fmt.Sprint(reason, " ", p.Reasons[reason])
	}
	return strings.Join(causes, ", ")
}

// ToMend returns the listed files that are not merely missing. Every file that expires goes missing, so that alone needs no mending.
func (p Problems) ToMend() []Problem {
	return slices.DeleteFunc(slices.Clone(p.Listed), func(p Problem) bool { return p.Kind == "missing" && p.RowsBad == 0 })
}

// MoreQuery finds every file that is to be mended.
func (r Report) MoreQuery() string {
	return fmt.Sprintf("select path, status, error from orderly.manifest where table_name = %[1]s and (status = 'rejected' or path in "+
		"(select path from orderly.dead_letters where table_name = %[1]s and unresolved))", sqltext.Literal(r.Table))
}

// Gone names a few of the missing files, if Listed had room for any.
func (r Report) Gone() string {
	var paths []string
	for _, p := range r.Listed {
		if p.Kind == "missing" {
			paths = append(paths, p.Path)
		}
	}
	return NameAFew(paths, r.Files.Missing)
}
