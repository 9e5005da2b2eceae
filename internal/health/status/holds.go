package status

import (
	"context"
	"fmt"

	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/manifest/arrivals"
)

// fillHolds lists what is held, and warns of what went while it was held or rejected.
func (r reader) fillHolds(ctx context.Context, report *Report) error {
	var contents int64
	for _, s := range r.known.sources {
		contents += s.HeldContents + s.GoneContents
		if s.holdsRemoval() {
			reason := hold.OfRemoval(r.table.Argument(), s.HeldFiles)
			report.Held = append(report.Held, arrivals.Pending{Name: s.Source, Kind: string(hold.Shrinks), Reason: reason})
		}
	}
	if r.known.holdsRetirement(r.table) {
		report.Held = append(report.Held, arrivals.Pending{Name: hold.Retain, Kind: string(hold.Shrinks), Reason: r.known.HeldRetirement})
	}
	if contents == 0 {
		return nil
	}
	holds, err := ask[struct {
		arrivals.Pending
		Digest string
		Gone   bool
	}](ctx, r.schema, `select name, kind, reason, since, content, gone from holds where table_name = $1 and not accepted order by name`, report.Table)
	for _, h := range holds {
		if !h.Gone {
			report.Held = append(report.Held, h.Pending)
			continue
		}
		state, remedy := "held for `"+h.Kind+"`", "put it back"
		if h.Kind == string(hold.Rejected) {
			state, remedy = "rejected", "upload it corrected under that name"
		}
		report.Warnings = append(report.Warnings, fmt.Sprintf("%s left the source while it was %s, so its rows never loaded: %s, or give them up with `%s --etag %s`",
			h.Name, state, remedy, hold.Command("purge", r.table.Argument(), h.Name), h.Digest))
	}
	return err
}
