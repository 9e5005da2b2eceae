package status

import (
	"context"
	"fmt"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/manifest/arrivals"
)

// fillHolds lists what is held, and warns of content that left the source while it was held or rejected.
func (r reader) fillHolds(ctx context.Context, report *Report) error {
	var contents int64
	for _, s := range r.known.sources {
		contents += s.HeldContents + s.GoneContents
		if s.hasHeldRemoval() {
			reason := hold.OfRemoval(r.table.Argument(), s.HeldFiles)
			report.Held = append(report.Held, Pending{Name: s.Source, Kind: string(hold.Shrinks), Reason: reason})
		}
	}
	if r.known.hasHeldRetirement(r.table) {
		report.Held = append(report.Held, Pending{Name: hold.RetirementName, Kind: string(hold.Shrinks), Reason: r.known.HeldRetirement})
	}
	if contents == 0 {
		return nil
	}
	holds, err := queryOptional[heldContent](ctx, r.schema, `
		select name, kind, reason, since, content, gone from holds
		where table_name = $1 and not accepted order by name`, report.Table)
	for _, h := range holds {
		if h.Gone {
			report.Warnings = append(report.Warnings, h.goneWarning(r.table))
		} else {
			report.Held = append(report.Held, h.Pending)
		}
	}
	return err
}

// heldContent is a row of orderly.holds.
type heldContent struct {
	arrivals.Pending
	Digest string
	Gone   bool // it has left the source
}

func (h heldContent) goneWarning(table *config.Table) string {
	state := "held for `" + h.Kind + "`"
	remedy := "put it back"
	if h.Kind == string(hold.Rejected) {
		state = "rejected"
		remedy = "upload it corrected under that name"
	}
	return fmt.Sprintf("%s left the source while it was %s, so its rows never loaded: %s, or give them up with `%s --etag %s`",
		h.Name, state, remedy, hold.Command("purge", table.Argument(), h.Name), h.Digest)
}
