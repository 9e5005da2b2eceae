package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const mib = 1 << 20

func (b *bench) printHeading(ctx context.Context, out io.Writer) error {
	version, err := queryValue[string](ctx, b.postgres.AdminURL(), "show server_version")
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s. PostgreSQL %s, durable, `shared_buffers=1GB`, `max_wal_size=8GB`.\n\n", hardware(), version)
	if b.scale != 1 {
		fmt.Fprintf(out, "**At %g times the sizes below.** The targets are set for the full sizes.\n\n", b.scale)
	}
	fmt.Fprintln(out, "| Work | Baseline | orderly, median | Baseline, median | Ratio, median (min–max) | Growth, at most | Target | Result |")
	fmt.Fprintln(out, "|---|---|--:|--:|---|---|---|---|")
	return nil
}

func printRow(out io.Writer, s scenario, rounds []round) {
	ours := figuresOf(rounds, func(r round) time.Duration { return r.orderly.Wall })
	theirs := figuresOf(rounds, func(r round) time.Duration { return r.baseline.Wall })
	ratios := figuresOf(rounds, round.ratio)
	peak := slices.Max(figuresOf(rounds, func(r round) int64 { return r.orderly.Resident }))

	measured := fmt.Sprintf("%.2f× (%.2f–%.2f)", median(ratios), slices.Min(ratios), slices.Max(ratios))
	if s.maxMiB > 0 {
		measured += fmt.Sprintf(", at most %d MiB", (peak+mib-1)/mib)
	}
	var grown size
	growthCell := "–"
	if rounds[0].orderly.Growth != nil {
		grown = mostGrowth(rounds, func(r round) *size { return r.orderly.Growth })
		baselineGrown := mostGrowth(rounds, func(r round) *size { return r.baseline.Growth })
		growthCell = megabytes(grown.Database)
		if grown.Private != notMeasured {
			growthCell += ", " + megabytes(grown.Private) + " of it in schema `orderly`"
		}
		growthCell += "; baseline " + megabytes(baselineGrown.Database)
	}
	target, result := s.judge(median(ratios), peak, grown)
	fmt.Fprintf(out, "| %s | %s | %s | %s | %s | %s | %s | %s |\n",
		s.work, s.baseline, seconds(median(ours)), seconds(median(theirs)), measured, growthCell, target, result)
}

func mostGrowth(rounds []round, of func(round) *size) size {
	return size{
		Database: slices.Max(figuresOf(rounds, func(r round) int64 { return of(r).Database })),
		Private:  slices.Max(figuresOf(rounds, func(r round) int64 { return of(r).Private })),
	}
}

// judge returns the table's last two cells: the scenario's limits, and whether all were met.
func (s scenario) judge(ratio float64, resident int64, grown size) (target, result string) {
	var limits []string
	met := true
	if s.target > 0 {
		limits = append(limits, fmt.Sprintf("≤ %g×", s.target))
		met = ratio <= s.target
	}
	limit := func(measured, most, unit int64, unitName string) {
		if most > 0 {
			limits = append(limits, fmt.Sprintf("≤ %d %s", most/unit, unitName))
			met = met && measured <= most
		}
	}
	limit(resident, s.maxMiB*mib, mib, "MiB")
	limit(grown.Database, s.maxGrowth.Database, mb, "MB of growth")
	limit(grown.Private, s.maxGrowth.Private, mb, "MB of growth in `orderly`")
	if len(limits) == 0 {
		return "none", "–"
	}
	return strings.Join(limits, ", "), metOrMissed(met)
}

func metOrMissed(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func (b *bench) printNotes(out io.Writer) {
	for _, note := range b.notes {
		fmt.Fprintf(out, "\n%s\n", note)
	}
}

func figuresOf[T figure](rounds []round, of func(round) T) (figures []T) {
	for _, r := range rounds {
		figures = append(figures, of(r))
	}
	return figures
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/mb) }

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3f s", d.Seconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}
