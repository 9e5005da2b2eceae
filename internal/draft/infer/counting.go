package infer

// count adds one to n if a condition is true.
func count(n *int, isTrue bool) {
	if isTrue {
		*n++
	}
}

// firstPosition returns the first of some columns' positions, or -1 if there are none.
func firstPosition(positions []int) int {
	if len(positions) == 0 {
		return -1
	}
	return positions[0]
}

// most reports whether n is over half of all.
func most(n, all int) bool { return 2*n > all }

// nearlyAll reports whether n is over nine tenths of all.
func nearlyAll(n, all int) bool { return 10*n > 9*all }

// spread picks up to n evenly, with the first and, if n allows, the last.
func spread[T any](all []T, n int) []T {
	if len(all) <= n {
		return all
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = all[i*(len(all)-1)/max(n-1, 1)]
	}
	return picked
}
