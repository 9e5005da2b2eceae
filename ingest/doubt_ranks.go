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

// side is one file of a contest.
type side struct {
	manifest.Export
	id      int64
	arrival *arrival // nil if it had loaded before
}

// doubtRanks raises hold.Order, hold.Ties and hold.Disjoint.
func (h *hearing) doubtRanks(ctx context.Context, evidence loader.Evidence) error {
	contests := slices.SortedFunc(maps.Keys(evidence.Contests), func(a, b loader.Contest) int {
		return cmp.Or(cmp.Compare(b.Winner, a.Winner), cmp.Compare(b.Loser, a.Loser), cmp.Compare(a.By, b.By))
	})
	contests = slices.DeleteFunc(contests, func(c loader.Contest) bool { return h.byFile[c.Winner] == nil && h.byFile[c.Loser] == nil })
	var ids []int64
	for _, c := range contests {
		ids = append(ids, c.Winner, c.Loser)
	}
	for _, s := range evidence.Successions {
		if s.Older != 0 || s.Former != 0 {
			ids = append(ids, s.Newer, s.Older, s.Former)
		}
	}
	exports, err := h.book.Exports(ctx, h.tx, ids)
	if err != nil {
		return err
	}
	sideOf := func(id int64) side { return side{exports[id], id, h.byFile[id]} }
	contests, err = h.withoutOldHistories(ctx, contests, exports)
	if err != nil {
		return err
	}
	for _, c := range contests {
		if winner, loser := sideOf(c.Winner), sideOf(c.Loser); winner.Name != "" && loser.Name != "" { // else it was removed
			h.doubtContest(winner, loser, c, evidence.Contests[c])
		}
	}
	for _, s := range evidence.Successions {
		if unrelated := cmp.Or(s.Older, s.Former); unrelated != 0 {
			h.doubtSuccession(sideOf(s.Newer), sideOf(unrelated))
		}
	}
	return nil
}

// extractName is that of a file which `extract` wrote by a cursor.
var extractName = regexp.MustCompile(`^extract-\d{8}T[\d.]+Z\.parquet$`)

// withoutOldHistories leaves out what is lost by an extract in which no row has a version.
// That is an old table's history, which is meant to lose, wherever its name ranks.
func (h *hearing) withoutOldHistories(ctx context.Context, contests []loader.Contest, exports map[int64]manifest.Export) ([]loader.Contest, error) {
	var extracts []int64
	for _, c := range contests {
		if c.By == loader.ByNullVersion && extractName.MatchString(exports[c.Loser].Name) {
			extracts = append(extracts, c.Loser)
		}
	}
	described, err := h.book.Describe(ctx, h.tx, extracts)
	return slices.DeleteFunc(contests, func(c loader.Contest) bool {
		loser, isExtract := described[c.Loser]
		isHistory := isExtract && !slices.Contains(loser.Filled, h.cfg.Version)
		return isHistory && c.By == loader.ByNullVersion && !extractName.MatchString(exports[c.Winner].Name)
	}), err
}

func (h *hearing) doubtContest(winner, loser side, c loader.Contest, sample loader.Sample) {
	sameDelivery := winner.InParts && loser.InParts && winner.Name == loser.Name
	isOne := winner.id == loser.id || sameDelivery
	switch {
	case c.By == loader.ByNullVersion:
		h.doubtNullVersion(winner, loser, isOne, sample)
	case isOne:
		h.doubtTie(winner, loser, sample)
	default:
		h.doubtOrder(winner, loser)
	}
}

func (h *hearing) doubtTie(winner, loser side, sample loader.Sample) {
	same, answer := "key", "if an order has several rows, set `rows_per_key: many` or add a column to `key`, and run `"+hold.Command("reingest --rebuild", h.cfg.Argument())+"`"
	if h.cfg.Version != "" {
		same = "key and version"
	}
	if h.cfg.ManyRowsPerKey {
		answer = "one record gives all of an order's rows, so choose a `version` that tells the records apart"
	}
	a := cmp.Or(winner.arrival, loser.arrival)
	h.raiseFirmly(a, hold.Doubt{
		Kind:     hold.Ties,
		Evidence: fmt.Sprintf("%s and %s differ, but have the same %s", a.line(loser.id, sample.LoserLine), a.line(winner.id, sample.WinnerLine), same),
		Answer:   answer + "; if it is a change feed, in which the later line wins, set `accept: [ties]`",
	})
}

func (h *hearing) doubtNullVersion(winner, loser side, isOne bool, sample loader.Sample) {
	mayBeNewer := loser.Rank >= winner.Rank
	if !mayBeNewer && !isOne {
		mayBeNewer = fileorder.Of(h.cfg).Uncertainty(loser.Export.Export, winner.Export.Export) != fileorder.Sure
	}
	if isFormer := loser.Rank == winner.Rank && uint64(loser.id) < uint64(winner.id); !mayBeNewer || isFormer {
		return
	}
	changed := words.CountAs(sample.Orders, "changed order", "changed orders")
	evidence := fmt.Sprintf("%s of %s would lose to it only because %s is null", changed, loser.Name, h.cfg.Version)
	if loser.arrival != nil {
		evidence = fmt.Sprintf("%s, as on %s, would lose to %s only because %s is null", changed, loser.arrival.line(loser.id, sample.LoserLine), winner.Name, h.cfg.Version)
	}
	h.raise(cmp.Or(loser.arrival, winner.arrival), hold.Doubt{
		Kind:     hold.Ties,
		Evidence: evidence,
		Answer:   fmt.Sprintf("give `version` a column that every row has, computed if need be, as by `sql: coalesce(%s, ...)`", h.cfg.Version),
	})
}

func (h *hearing) doubtOrder(winner, loser side) {
	why := fileorder.Of(h.cfg).Uncertainty(loser.Export.Export, winner.Export.Export)
	if why == fileorder.Sure {
		return
	}
	a, other, verb := winner.arrival, loser, "win against"
	if a == nil {
		a, other, verb = loser.arrival, winner, "lose to"
	}
	if slices.Contains(h.cfg.SourceOf(other.Name).Accept, hold.Order) { // whichever of the two came first
		return
	}
	answer := suggestOrder(why, a.source.Within(winner.Name), a.source.Within(loser.Name))
	if len(h.cfg.Key) > 0 && h.cfg.Version == "" && (a.source.Replaces == "" || why == fileorder.OtherSource) {
		answer += "; if a column tells the newer row, set `version`"
	}
	answer += "; if either is no export of this table, name it in `exclude`"
	if other.Missing && !other.InParts {
		answer += fmt.Sprintf("; if the other, which is gone, should not count, run `%s`", hold.Command("purge", h.cfg.Argument(), other.Name))
	}
	h.raise(a, hold.Doubt{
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

func (h *hearing) doubtSuccession(newer, older side) {
	a, other := newer.arrival, older.Name
	if a == nil {
		a, other = older.arrival, newer.Name
	}
	if overwrites := older.Name == "" || older.Name == newer.Name; overwrites && a != nil {
		before, _ := sizes(a.parts)
		older.Rows, other = before.good, "the snapshot that it overwrites"
	}
	if min(newer.Rows, older.Rows) <= plan.Few {
		return
	}
	h.raise(a, hold.Doubt{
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
