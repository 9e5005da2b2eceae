package partition

import (
	"context"
	"fmt"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/table"
)

// Incident is what was done to a month behind orderly's back.
type Incident string

// The incidents, as a warning words them.
const (
	Dropped   Incident = "dropped or detached"
	Replaced  Incident = "replaced"
	Made      Incident = "made"
	Rewritten Incident = "truncated" // or only vacuumed in full, which its rows will tell
)

// Suspect is a month whose partition is not the one that was recorded.
type Suspect struct {
	Start    calendar.Day
	Relation string // empty if it has none
	Incident Incident
}

// Suspects returns the suspect months in order, and warns of the partitions that are not for one month. It costs
// one look at the catalog.
func Suspects(ctx context.Context, t table.Table) (suspects []Suspect, warnings []string, err error) {
	cfg := t.Config
	zone := time.UTC
	zoned := cfg.DayKind() == config.Timestamptz
	if zoned {
		zone = cfg.Timezone
	}
	rows, err := table.Structs[struct {
		Recorded *calendar.Day
		Relation *string
		Bounds   []time.Time
	}](ctx, t, "suspect months", t.Name, t.Table, zoned)

	found := map[calendar.Day]Suspect{}
	for _, row := range rows { // those that are not recorded come first
		start, isMonth := monthOf(row.Bounds, zone)
		switch {
		case row.Recorded == nil && isMonth:
			found[start] = Suspect{start, *row.Relation, Made}
		case row.Recorded == nil:
			warnings = append(warnings, fmt.Sprintf("partition %s was made by hand, and is not a plain table for one calendar month in %s, so no row of its days can load: %s",
				*row.Relation, cfg.Timezone, detachIt))
		case row.Relation != nil:
			found[*row.Recorded] = Suspect{*row.Recorded, *row.Relation, Rewritten}
		case found[*row.Recorded].Incident == Made:
			found[*row.Recorded] = Suspect{*row.Recorded, found[*row.Recorded].Relation, Replaced}
		default:
			found[*row.Recorded] = Suspect{*row.Recorded, "", Dropped}
		}
	}
	for _, suspect := range calendar.InOrder(found) {
		suspects = append(suspects, suspect)
	}
	return suspects, warnings, err
}

const detachIt = "detach or drop it, and orderly makes the months that it needs"

func monthOf(bounds []time.Time, zone *time.Location) (start calendar.Day, isMonth bool) {
	if len(bounds) != 2 {
		return 0, false
	}
	start = calendar.Of(bounds[0], zone).Month()
	return start, bounds[0].Equal(start.Start(zone)) && bounds[1].Equal(start.NextMonth().Start(zone))
}

// Restore sees to it that the month has a recorded partition with its indexes,
// unless it has none and needs none. The caller holds the table's lock.
func (s Suspect) Restore(ctx context.Context, t table.Table, needed bool) error {
	switch {
	case s.Incident == Rewritten:
		return nil
	case s.Incident == Dropped && needed:
		return AddEmpty(ctx, t, t.Tx, []Month{{Start: s.Start, Indexed: true}})
	case s.Incident == Dropped:
		return t.Exec(ctx, "forget month", t.Name, s.Start)
	}
	if err := t.Exec(ctx, "adopt month", t.Name, s.Start, s.Relation); err != nil {
		return err
	}
	m := Month{Start: s.Start, Relation: s.Relation}
	err := t.Row(ctx, "has our indexes", s.Relation, append([]string{}, t.Config.Key...)).Scan(&m.Indexed)
	if err == nil && !m.Indexed {
		err = m.Index(ctx, t)
	}
	if err != nil {
		return inTheWay(s.Start, err)
	}
	return t.Exec(ctx, "record indexes", t.Name, s.Start)
}
