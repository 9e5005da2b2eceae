package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// steadyGrowth is the share by which a database may grow between the middle and the last of its footprints.
const steadyGrowth = 0.05

// footprint is the bytes that a database takes after some night.
type footprint struct {
	night     int // counted from 1
	total     int64
	relations map[string]int64 // with their partitions, indexes and TOAST; the system's catalogs count as one
}

func (d database) footprint(ctx context.Context, night int) (footprint, error) {
	whole, err := d.size(ctx)
	if err != nil {
		return footprint{}, err
	}
	relations, err := queryValue[map[string]int64](ctx, d.url(), `
		select jsonb_object_agg(name, bytes) from (
			select case when relnamespace = 'pg_catalog'::regnamespace then 'pg_catalog'
			            else coalesce(pg_partition_root(oid), oid::regclass)::text end as name,
			       sum(pg_total_relation_size(oid)) as bytes
			from pg_class where relkind in ('r', 'm') and not relisshared group by 1
		) sizes`)
	return footprint{night, whole.Database, relations}, err
}

func footprintNote(footprints []footprint) string {
	var sizes []string
	for _, f := range footprints {
		sizes = append(sizes, fmt.Sprintf("%s (night %d)", megabytes(f.total), f.night))
	}
	note := fmt.Sprintf("The database after each retirement: %s.", strings.Join(sizes, ", "))
	if len(footprints) == 1 {
		return note
	}
	middle := footprints[(len(footprints)-1)/2]
	last := footprints[len(footprints)-1]
	growth := float64(last.total-middle.total) / float64(middle.total)
	return note + fmt.Sprintf(" From night %d to night %d it changed by %+.1f%%. The target, at most %g%%, was %s. What grew in that time: %s.",
		middle.night, last.night, 100*growth,
		100*steadyGrowth, metOrMissed(growth <= steadyGrowth), grownRelations(middle, last))
}

// grownRelations lists the relations that grew between two footprints, those that grew most first.
func grownRelations(from, to footprint) string {
	growth := func(name string) int64 { return to.relations[name] - from.relations[name] }
	names := slices.Sorted(maps.Keys(to.relations))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(growth(b), growth(a)) })
	var grown []string
	for _, name := range names {
		if growth(name) > 0 {
			grown = append(grown, fmt.Sprintf("`%s` from %d to %d kB", name, from.relations[name]/1000, to.relations[name]/1000))
		}
	}
	return cmp.Or(strings.Join(grown, ", "), "nothing")
}
