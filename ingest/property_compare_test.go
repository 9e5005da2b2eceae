package ingest

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// This file compares the table of an exportHistory with its model.

// compare checks a run that should have taken the table from before to what it is now.
func (h *exportHistory) compare(before model.Union, result Result) {
	h.compareTable()
	agree(h.rapid, "rows inserted less rows deleted", int64(len(h.union().Rows())-len(before.Rows())), result.RowsInserted-result.RowsDeleted)

	loaded := map[string][]string{}
	for i, was := range before {
		now := h.channels[i].table
		for _, c := range now.Contents {
			if c.Former == 0 && !slices.ContainsFunc(was.Contents, func(b model.Content) bool { return b.Path == c.Path && b.Text == c.Text }) {
				loaded[now.Mount+c.Unit] = append(loaded[now.Mount+c.Unit], now.Mount+c.Path)
			}
		}
	}
	for name, parts := range loaded {
		if len(parts) > 1 {
			agree(h.rapid, "transactions that loaded "+name, []string{"1"},
				h.query(`select count(distinct loaded_at) from orderly.files where former = 0 and path in ('`+strings.Join(parts, "', '")+`')`))
		}
	}
}

func (h *exportHistory) compareTable() {
	table, queries := h.union(), []string{model.ETagsQuery, model.RowsQuery, model.DaysQuery, h.table.TotalsQuery(), model.ColumnsQuery}
	lines := h.query(strings.Join(queries, "; select '--'; "))
	got := make([][]string, len(queries))
	for i := range got {
		end := slices.Index(append(lines, "--"), "--")
		got[i], lines = lines[:end], lines[min(end+1, len(lines)):]
	}
	h.twins = append(h.twins, table.Twins()...)
	agree(h.rapid, "the contents that count", table.ETags(), got[0])
	agree(h.rapid, "the faults of origins", nil, h.originFaults())
	agree(h.rapid, "the table", table.RowsLike(got[1]), got[1])
	agree(h.rapid, "the days", table.Days(), got[2])
	agree(h.rapid, "the summary", table.Totals(), got[3])
	agree(h.rapid, "the added columns", table.Columns(), got[4])
}

// channelOf returns the source of a mounted path, and the path within.
func (h *exportHistory) channelOf(mounted string) (*channel, string) {
	for _, c := range h.channels {
		if within, isInside := strings.CutPrefix(mounted, c.table.Mount); isInside {
			return c, within
		}
	}
	h.rapid.Fatalf("%s is in no source", mounted)
	return nil, ""
}

// compareOutcome checks what a sweep says of the files and deliveries that it left.
func (h *exportHistory) compareOutcome(want model.Outcome, result Result) {
	var waiting, rejected []string
	for _, w := range result.Waiting {
		if waiting = append(waiting, w.Name); w.Reason == "" {
			h.rapid.Fatalf("%s waits for no reason", w.Name)
		}
	}
	for _, r := range result.Rejections {
		c, within := h.channelOf(r.Path)
		name, file := r.Path, c.Source[within]
		if path.Base(name) != model.List {
			name = c.table.Mount + c.table.UnitOf(c.Source, within)
		}
		isSound := (model.Rules{Strict: true}).Accepts(file.Rows) && !file.Broken && file.Text != ""
		isUnread := slices.Contains(want.Waiting, name) // it was corrected, and the marker is yet to come
		if isSound && !isUnread && !strings.Contains(r.Error, "waits for another part") {
			h.rapid.Fatalf("%s is not at fault, but stands rejected: %s", r.Path, r.Error)
		}
		if !slices.Contains(want.Waiting, name) {
			rejected = append(rejected, name)
		} else if !slices.Contains(waiting, name) { // it was rejected before it became incomplete, and may say either
			waiting = append(waiting, name)
		}
	}
	agree(h.rapid, fmt.Sprint("waiting, of ", result.Waiting), want.Waiting, slices.Sorted(slices.Values(waiting)))
	agree(h.rapid, fmt.Sprint("rejected, of ", result.Rejections), want.Rejected, slices.Compact(slices.Sorted(slices.Values(rejected))))
	var held []string
	for _, hold := range result.Held {
		held = append(held, hold.Name+"|"+hold.Kind)
	}
	agree(h.rapid, fmt.Sprint("held, of ", result.Held), slices.Sorted(slices.Values(want.Held)), slices.Sorted(slices.Values(held)))
	agree(h.rapid, "whether the run needs attention", len(result.Rejections)+len(want.Held) > 0, result.Status == Attention)
}

// compareKept checks what is stored beside the table, and what explain makes of it.
func (h *exportHistory) compareKept() {
	if h.table.Mode != model.NoKey {
		compareExplanations(h.rapid, h.worker, h.union(), anyOf(h.dice, model.Shops), model.Orders)
	}
	storage := model.ParseStorage(h.query(model.StorageQuery(h.kept())))
	want, got := h.union().StoredLike(storage, h.Written), storage.Rows
	copies := func(rows []string, row string) int {
		return len(slices.DeleteFunc(slices.Clone(rows), func(r string) bool { return r != row }))
	}
	for _, twin := range h.twins { // a part that goes may leave a spare copy
		if at, spare := slices.Index(got, twin), copies(got, twin)-copies(want, twin); spare > 0 && slices.Contains(want, twin) {
			got = slices.Delete(got, at, at+spare)
		}
	}
	agree(h.rapid, "the table and the kept rows", want, got)
}

// verify follows a sweep. It may find no difference, and has to own up to what it cannot read.
func (h *exportHistory) verify() (unverifiable []string) {
	h.Log("verify")
	audits, err := h.worker.Verify(h.rapid.Context(), VerifyOptions{})
	if err != nil || len(audits[0].Differences) > 0 {
		h.rapid.Fatalf("verify disagrees with the model: %v %+v", err, audits)
	}
	unverifiable = audits[0].Unverifiable
	_, outcome := h.swept(model.Run{})
	left := slices.Concat(outcome.Waiting, outcome.Rejected)
	for _, held := range outcome.Held {
		left = append(left, strings.Split(held, "|")[0])
	}
	for _, ch := range h.channels {
		mount := ch.table.Mount
		for _, c := range ch.table.Contents {
			listed := slices.Contains(unverifiable, mount+c.Label())
			isLeft := slices.Contains(left, mount+c.Unit) || slices.Contains(left, mount+ch.table.UnitOf(ch.Source, c.Path))
			if listed == ch.there(c) && (!listed || !isLeft) {
				h.rapid.Fatalf("%s is in the source: %t; unverifiable: %q", mount+c.Label(), ch.there(c), unverifiable)
			}
		}
	}
	return unverifiable
}
