// Package respell strips and corrects the text keys that an earlier format stored
// as written. Package restage does the rest, so orders that become one compete as usual.
package respell

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Outcome is what the caller has to know of the rows that were respelled.
type Outcome struct {
	Rows int64 // stored ones, visible or superseded
	// Good is by how many each file's good rows have changed, as drop rules see the new keys.
	// Fed has the days on which it has gained some. Both are by id.
	Good map[int64]int64
	Fed  map[int64][]calendar.Day
	// Erased has, by column, the new values that an erasure matches, in binary form.
	Erased map[string][][]byte
}

// Work is the respelling of one table. Whoever does it holds the table's lock.
type Work struct {
	Outcome
	table    table.Table
	erasures decode.Erasures
	days     []calendar.Day   // yet to be staged
	pers     map[int64]string // the new index.File.Per of the files for which that changes
}

// Find looks, in one scan, for the days that may have a key whose spelling changes.
func Find(ctx context.Context, t table.Table, erasures decode.Erasures) (w *Work, err error) {
	w = &Work{
		table: t, erasures: erasures,
		Outcome: Outcome{Good: map[int64]int64{}, Fed: map[int64][]calendar.Day{}, Erased: map[string][][]byte{}},
	}
	if len(textKeys(t.Config)) == 0 {
		return w, nil
	}
	if w.days, err = table.Column[calendar.Day](ctx, w.onUntidy(), "days of untidy keys", table.NoDay, untidyPatterns()); err != nil {
		return nil, err
	}
	return w, w.findPers(ctx)
}

func textKeys(cfg *config.Table) []config.Column {
	return slices.DeleteFunc(slices.Clone(cfg.Columns), func(c config.Column) bool { return !isTextKey(cfg, c) })
}

func isTextKey(cfg *config.Table, c config.Column) bool {
	return c.Type.Kind == config.Text && slices.Contains(cfg.Key, c.Name)
}

// onUntidy readies a statement with a condition that every key meets whose spelling changes, and few others.
func (w *Work) onUntidy() table.Table { return w.table.With(table.Parts{Query: w.isUntidy()}) }

func (w *Work) isUntidy() string {
	var conditions []string
	for _, c := range textKeys(w.table.Config) {
		key := w.table.With(table.Parts{Name: table.Quote(c.Name)})
		conditions = append(conditions, key.SQL("key is untidy"))
		if c.FromPath != nil {
			conditions = append(conditions, key.SQL("key is percent-encoded"))
		}
	}
	return strings.Join(conditions, " or ")
}

// untidyPatterns are for LIKE, on a key in UTF-8.
func untidyPatterns() [][]byte {
	patterns := [][]byte{[]byte(`="%`)}
	for _, space := range decode.KeySpaces {
		patterns = append(patterns, []byte(string(space)+"%"), []byte("%"+string(space)))
	}
	return patterns
}

// Done reports whether every day has been staged.
func (w *Work) Done() bool { return len(w.days) == 0 }

// Stage fills empty temp output with the next few days.
func (w *Work) Stage(ctx context.Context, o restage.Output) error {
	allAtOnce := len(w.pers) > 0 // a file cannot replace some files on one day, and others on another
	stageDay := func(day *index.Day) error { return w.stageDay(ctx, o, day) }
	for !w.Done() && (allAtOnce || !o.Full()) {
		if err := index.EachDay(ctx, w.table, w.days[:1], stageDay); err != nil {
			return err
		}
		w.days = w.days[1:]
	}
	return nil
}

func (w *Work) stageDay(ctx context.Context, o restage.Output, stored *index.Day) error {
	day, err := restage.Load(ctx, w.table, stored, restage.Search{Where: w.isUntidy(), Flag: w.isUntidy(), Args: []any{untidyPatterns()}})
	if err != nil {
		return err
	}
	rows, err := respellAll(ctx, o.Output, untidyRows(day))
	if err != nil || len(rows) == 0 && len(w.pers) == 0 {
		return err
	}
	if err := judge(ctx, o.Output, day.Date, rows); err != nil {
		return err
	}
	w.movePers(day)
	respelled := make(map[*restage.Row]*restage.Row, len(rows))
	for _, r := range rows {
		respelled[r.was] = &r.Row
		w.noteErased(r)
	}
	w.Rows += int64(len(rows))
	return day.Stage(ctx, o, func(file *index.File, _ int64, was *restage.Row) *restage.Row {
		now := cmp.Or(respelled[was], was)
		if now.Dropped != was.Dropped {
			w.noteVerdict(file.ID, day.Date, now.Dropped)
		}
		return now
	})
}

func (w *Work) noteVerdict(file int64, day calendar.Day, dropped bool) {
	if dropped {
		w.Good[file]--
		return
	}
	w.Good[file]++
	if !slices.Contains(w.Fed[file], day) {
		w.Fed[file] = append(w.Fed[file], day)
	}
}

func (w *Work) noteErased(r *row) {
	for i, c := range w.table.Config.Columns {
		if value := r.Values[i]; w.erasures.Match(&c, value) {
			w.Erased[c.Name] = append(w.Erased[c.Name], value)
		}
	}
}

// Finish deletes the old spellings from the list of out-of-range keys, where an erasure would not look for them.
func (w *Work) Finish(ctx context.Context) error {
	return w.onUntidy().Exec(ctx, "delete untidy listed keys", table.NoDay, untidyPatterns())
}
