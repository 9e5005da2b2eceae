package ingest

import "slices"

// purgeUnused may change no row, and may lose no cancellation.
func (h *exportHistory) purgeUnused() {
	before := h.union()
	h.dropUnused()
	agree(h.rapid, "the model's rows", before.Values(), h.union().Values())
	left := h.union().Stored()
	for _, row := range before.Cancellations() {
		if !slices.Contains(left, row) {
			h.rapid.Fatalf("the cancellation %s is lost", row)
		}
	}
	h.compareTable()
	h.compareKept()
}

// dropUnused has the model go on without the contents that the command names.
func (h *exportHistory) dropUnused() {
	result := h.one(h.worker.Purge(h.rapid.Context(), PurgeOptions{Unused: true}))
	h.Log("purge --unused: %q", result.Unused)
	agree(h.rapid, "rows inserted and deleted", []int64{0, 0}, []int64{result.RowsInserted, result.RowsDeleted})
	for _, name := range result.Unused {
		c, label := h.channelOf(name)
		purged, found := c.table.PurgeOriginFile(label)
		_, isThere := c.table.Seen(c.Source)[purged.Path]
		if !found || isThere && purged.Former == 0 {
			h.rapid.Fatalf("%s was purged, but is not stored or is in the source", name)
		}
	}
}
