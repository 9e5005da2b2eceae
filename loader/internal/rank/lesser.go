package rank

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
)

// aboveLeader is a candidate whose best source ranks above the export that leads its key.
type aboveLeader struct {
	*candidate
	leader int32
}

// findLesserSources is for many rows per key. A row stands for its best source, but if
// that ranks above the leader, a lesser file that contains it may count too. Without
// `replaces` that may be the leader, with which the row then wins. Under `replaces: days`
// it is a replaced file in between, which may outrank some of the leader's rows.
func (c *contest) findLesserSources(ctx context.Context, rule Rule, candidates []candidate) error {
	if !rule.Many {
		return nil
	}
	for _, replaces := range []config.Replaces{config.ReplacesDays, ""} { // the first may give a key another leader
		if !c.table.Config.AnySource(func(source *config.Table) bool { return source.Replaces == replaces }) {
			continue
		}
		if err := c.findLesserUnder(ctx, replaces, rule, candidates); err != nil {
			return err
		}
	}
	return nil
}

// findLesserUnder is for the candidates whose files have that value of `replaces`.
func (c *contest) findLesserUnder(ctx context.Context, replaces config.Replaces, rule Rule, candidates []candidate) error {
	for day, sought := range findAboveLeaders(replaces, rule, candidates) {
		var files []int64 // nil for all
		if replaces == "" {
			files = filesOfLeaders(rule, sought)
		}
		memberships, err := index.Memberships(ctx, c.table, day, files)
		if err != nil {
			return err
		}
		for _, m := range memberships {
			for number, place := range m.Rows(c.Days.Size(day)) {
				if sought[number] != nil {
					sought[number] = slices.DeleteFunc(sought[number], func(r aboveLeader) bool { return r.takes(rule, place) })
				}
			}
		}
	}
	return nil
}

// findAboveLeaders returns the candidates that may have a lesser source that counts, by day and number.
func findAboveLeaders(replaces config.Replaces, rule Rule, candidates []candidate) map[calendar.Day]map[int32][]aboveLeader {
	byDay := map[calendar.Day]map[int32][]aboveLeader{}
	for group, offers := range competitors(candidates) {
		rule.Sift(offers)
		leader := rule.Files[rule.Leader(offers).Place.File].Export
		for _, r := range group {
			file := rule.Files[r.Place.File]
			isNeverReplaced := replaces == config.ReplacesDays && r.Dropped
			mayHaveLesser := file.Replaces == replaces && !r.Replaced && !isNeverReplaced
			if !mayHaveLesser || file.Export <= leader {
				continue
			}
			if byDay[r.day] == nil {
				byDay[r.day] = map[int32][]aboveLeader{}
			}
			byDay[r.day][r.number] = append(byDay[r.day][r.number], aboveLeader{r, leader})
		}
	}
	return byDay
}

func filesOfLeaders(rule Rule, sought map[int32][]aboveLeader) (files []int64) {
	leaders := map[int32]bool{}
	for _, candidates := range sought {
		for _, r := range candidates {
			leaders[r.leader] = true
		}
	}
	for file, standing := range rule.Files {
		if leaders[standing.Export] {
			files = append(files, file)
		}
	}
	return files
}

// takes is offered the row's sources from the greatest down, and reports whether this is the one that counts.
func (r aboveLeader) takes(rule Rule, source index.Place) bool {
	switch {
	case rule.Files.SameExport(source, r.Place):
		return false
	case rule.Files[source.File].Replaces == config.ReplacesDays:
		r.lesser = source
	case rule.Files[source.File].Export == r.leader:
		r.Place = source
	default:
		return false
	}
	return true
}
