package index

// MemoLast returns a function that calls of only when its argument differs from the last one.
// Rows come in runs from the same file, so that saves most lookups by file.
func MemoLast[K comparable, V any](of func(K) V) func(K) V {
	var last K
	var value V
	var called bool
	return func(key K) V {
		if !called || key != last {
			value = of(key)
			last = key
			called = true
		}
		return value
	}
}
