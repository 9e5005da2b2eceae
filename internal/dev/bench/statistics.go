package main

import "slices"

type figure interface{ ~int64 | ~float64 }

func median[T figure](figures []T) T {
	sorted := slices.Sorted(slices.Values(figures))
	lower, upper := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	return (lower + upper) / 2
}

// percentile uses the nearest-rank method. It is zero if there are no figures.
func percentile[T figure](figures []T, p int) T {
	if len(figures) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(figures))
	rank := (len(figures)*p + 99) / 100 // rounded up, and counted from 1
	return sorted[rank-1]
}
