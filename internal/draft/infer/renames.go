package infer

import "slices"

// joinRenamed gives a header the name that an earlier file has in its place, if no file has both.
// As two columns, each would be null for half of the orders.
func (p *plan) joinRenamed(samples []*sample) {
	p.laterNames = map[string][]string{}
	for i := 1; i < len(samples); i++ {
		before, after := samples[i-1], samples[i]
		if len(before.fields) != len(after.fields) || after.header == nil || after.header.Nested {
			continue
		}
		for at, f := range after.fields {
			former := before.fields[at]
			hasBoth := func(s *sample) bool { return s.has(f) && s.has(former) }
			areAlike := f.kind() == former.kind() && !f.isTwin && !former.isTwin
			if !areAlike || slices.ContainsFunc(samples, hasBoth) {
				continue
			}
			if !slices.Contains(p.laterNames[former.label], f.label) {
				p.laterNames[former.label] = append(p.laterNames[former.label], f.label)
			}
			f.label, f.key = former.label, former.key
		}
	}
}
