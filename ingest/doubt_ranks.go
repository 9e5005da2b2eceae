package ingest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// side is the winner or the loser of a contest: two files with differing rows for one key, between which no
// version decided.
type side struct {
	manifest.Export
	id      int64
	arrival *arrival // nil if it had loaded before
}

// doubtRanks raises hold.Order, hold.Ties and hold.Disjoint.
func (j *judgement) doubtRanks(ctx context.Context, evidence loader.Evidence) error {
	contests := slices.SortedFunc(maps.Keys(evidence.Contests), func(a, b loader.Contest) int {
		return cmp.Or(cmp.Compare(b.Winner, a.Winner), cmp.Compare(b.Loser, a.Loser), cmp.Compare(a.By, b.By))
	})
	contests = slices.DeleteFunc(contests, func(c loader.Contest) bool { return j.byFile[c.Winner] == nil && j.byFile[c.Loser] == nil })
	var ids []int64
	for _, c := range contests {
		ids = append(ids, c.Winner, c.Loser)
	}
	for _, s := range evidence.Successions {
		if s.Older != 0 || s.Former != 0 {
			ids = append(ids, s.Newer, s.Older, s.Former)
		}
	}
	exports, err := j.book.Exports(ctx, j.tx, ids)
	if err != nil {
		return err
	}
	sideOf := func(id int64) side { return side{exports[id], id, j.byFile[id]} }
	contests, err = j.withoutOldHistories(ctx, contests, exports)
	if err != nil {
		return err
	}
	for _, c := range contests {
		winner, loser := sideOf(c.Winner), sideOf(c.Loser)
		if winner.Name != "" && loser.Name != "" { // a file that the batch has removed has no name
			j.doubtContest(winner, loser, c, evidence.Contests[c])
		}
	}
	for _, s := range evidence.Successions {
		if unrelated := cmp.Or(s.Older, s.Former); unrelated != 0 {
			j.doubtSuccession(sideOf(s.Newer), sideOf(unrelated))
		}
	}
	return nil
}

// extractName matches the name of a file that `extract` wrote by a cursor.
var extractName = regexp.MustCompile(`^extract-\d{8}T[\d.]+Z\.parquet$`)

// withoutOldHistories leaves out the contests that are lost by an extract in which no row has a version. Such
// an extract is an old table's history, which is meant to lose wherever its name ranks.
func (j *judgement) withoutOldHistories(ctx context.Context, contests []loader.Contest, exports map[int64]manifest.Export) ([]loader.Contest, error) {
	var extracts []int64
	for _, c := range contests {
		if c.By == loader.ByNullVersion && extractName.MatchString(exports[c.Loser].Name) {
			extracts = append(extracts, c.Loser)
		}
	}
	described, err := j.book.Describe(ctx, j.tx, extracts)
	return slices.DeleteFunc(contests, func(c loader.Contest) bool {
		loser, isExtract := described[c.Loser]
		isHistory := isExtract && !slices.Contains(loser.Filled, j.cfg.Version)
		return isHistory && c.By == loader.ByNullVersion && !extractName.MatchString(exports[c.Winner].Name)
	}), err
}

func (j *judgement) doubtContest(winner, loser side, c loader.Contest, sample loader.Sample) {
	sameDelivery := winner.InParts && loser.InParts && winner.Name == loser.Name
	isOneExport := winner.id == loser.id || sameDelivery
	switch {
	case c.By == loader.ByNullVersion:
		j.doubtNullVersion(winner, loser, isOneExport, sample)
	case isOneExport:
		j.doubtTie(winner, loser, sample)
	default:
		j.doubtOrder(winner, loser)
	}
}

// doubtTie raises hold.Ties for differing rows of one export that only their lines tell apart.
func (j *judgement) doubtTie(winner, loser side, sample loader.Sample) {
	same := "key"
	if j.cfg.Version != "" {
		same = "key and version"
	}
	answer := "if an order has several rows, set `rows_per_key: many` or add a column to `key`, and run `" + hold.Command("reingest --rebuild", j.cfg.Argument()) + "`"
	if j.cfg.ManyRowsPerKey {
		answer = "one record gives all of an order's rows, so choose a `version` that tells the records apart"
	}
	a := cmp.Or(winner.arrival, loser.arrival)
	j.raiseFirmly(a, hold.Doubt{
		Kind:     hold.Ties,
		Evidence: fmt.Sprintf("%s and %s differ, but have the same %s", a.line(loser.id, sample.LoserLine), a.line(winner.id, sample.WinnerLine), same),
		Answer:   answer + "; if it is a change feed, in which the later line wins, set `accept: [ties]`",
	})
}

// doubtNullVersion raises hold.Ties for rows that may be the newer ones, and lose only because their version
// is null.
func (j *judgement) doubtNullVersion(winner, loser side, isOneExport bool, sample loader.Sample) {
	mayBeNewer := loser.Rank >= winner.Rank
	if !mayBeNewer && !isOneExport {
		mayBeNewer = fileorder.Of(j.cfg).Uncertainty(loser.Export.Export, winner.Export.Export) != fileorder.Sure
	}
	// The ids are compared unsigned, as a dry run's new ones are negative.
	isFormerContent := loser.Rank == winner.Rank && uint64(loser.id) < uint64(winner.id)
	if !mayBeNewer || isFormerContent {
		return
	}
	changed := words.CountAs(sample.Orders, "changed order", "changed orders")
	evidence := fmt.Sprintf("%s of %s would lose to it only because %s is null", changed, loser.Name, j.cfg.Version)
	if loser.arrival != nil {
		evidence = fmt.Sprintf("%s, as on %s, would lose to %s only because %s is null", changed, loser.arrival.line(loser.id, sample.LoserLine), winner.Name, j.cfg.Version)
	}
	j.raise(cmp.Or(loser.arrival, winner.arrival), hold.Doubt{
		Kind:     hold.Ties,
		Evidence: evidence,
		Answer:   fmt.Sprintf("give `version` a column that every row has, computed if need be, as by `sql: coalesce(%s, ...)`", j.cfg.Version),
	})
}

// doubtOrder raises hold.Order if the names of two exports decided between their rows, and may not say which
// is newer.
func (j *judgement) doubtOrder(winner, loser side) {
	why := fileorder.Of(j.cfg).Uncertainty(loser.Export.Export, winner.Export.Export)
	if why == fileorder.Sure {
		return
	}
	own, other := winner, loser
	verb := "win against"
	if winner.arrival == nil {
		own, other = loser, winner
		verb = "lose to"
	}
	a := own.arrival
	if slices.Contains(j.cfg.SourceOf(other.Name).Accept, hold.Order) { // whichever of the two came first
		return
	}
	answer := suggestOrder(why, a.source.Within(winner.Name), a.source.Within(loser.Name))
	lacksVersion := len(j.cfg.Key) > 0 && j.cfg.Version == ""
	versionWouldDecide := a.source.Replaces == "" || why == fileorder.OtherSource
	if lacksVersion && versionWouldDecide {
		answer += "; if a column tells the newer row, set `version`"
	}
	answer += "; if either is no export of this table, name it in `exclude`"
	if other.Missing && !other.InParts {
		answer += fmt.Sprintf("; if the other, which is gone, should not count, run `%s`", hold.Command("purge", j.cfg.Argument(), other.Name))
	}
	j.raise(a, hold.Doubt{
		Kind:     hold.Order,
		Evidence: fmt.Sprintf("by its name it would %s differing rows of %s, but %s", verb, other.Name, why),
		Answer:   answer,
	})
}

func suggestOrder(why fileorder.Uncertainty, names ...string) string {
	const byTime = "to go by when the files were written, set `file_order: time`"
	if why == fileorder.OtherSource {
		return "if each source numbers its own orders, add a column for the source to `key`; for the greater name to win, set `accept: [order]`"
	}
	if why != fileorder.YearLast && why != fileorder.MonthName {
		return byTime
	}
	if pattern := fileorder.Suggest(names); pattern != "" {
		return fmt.Sprintf("to go by the dates in the names, set `file_order: %q`", pattern)
	}
	return byTime + "; if the names have dates with a year, set it to their spelling, such as `\"%d.%m.%Y\"`"
}

// doubtSuccession raises hold.Disjoint for two snapshots that have nothing in common, unless either has only
// a few rows.
func (j *judgement) doubtSuccession(newer, older side) {
	a := newer.arrival
	other := older.Name
	if a == nil {
		a = older.arrival
		other = newer.Name
	}
	overwrites := older.Name == "" || older.Name == newer.Name
	if overwrites && a != nil {
		before, _ := rowCountsOf(a.parts)
		older.Rows = before.good
		other = "the snapshot that it overwrites"
	}
	if min(newer.Rows, older.Rows) <= plan.Few {
		return
	}
	j.raise(a, hold.Doubt{
		Kind:     hold.Disjoint,
		Evidence: fmt.Sprintf("it shares no key or row with %s, and only one of them can be the table", other),
		Answer: "if they are parts of one snapshot, set `group` under `delivery`; if they are of different shops, set `replaces_per`; " +
			"if every row changes each time, set `key`",
	})
}

// line names a line of one of the arrival's files, for a message.
func (a *arrival) line(id, line int64) string {
	at := slices.IndexFunc(a.parts, func(f *file) bool { return f.id() == id })
	if at < 0 || line == 0 {
		return "another line"
	}
	f := a.parts[at]
	section, line := f.report.Sections.Locate(line)
	text := fmt.Sprint("line ", line)
	if section != "" {
		text += " of " + section
	}
	if f.Delivery != nil {
		text += " of " + f.path()
	}
	return text
}
