package infer

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/fileorder"
)

const (
	maxSamples = 8 // uploads of one shop, or parts of one upload
	maxShops   = 6
	neighbours = 4 // the latest uploads, which show whether exports overlap
)

// upload is what may have been written at one time: a delivery, or the files
// whose paths are the same as far as their date, or one file.
type upload struct {
	name, shop string
	files      []decode.File
	follows    bool // the upload before it is sampled too
	whole      bool // all its files are sampled
}

// exportName is the name by which sync would rank a file.
func (p *plan) exportName(file string) string {
	if p.table.Delivery == nil {
		return file
	}
	return cmp.Or(p.deliveries[file], file)
}

// listExports notes every file or delivery of the source, for what its names tell.
func (p *plan) listExports(files []decode.File, modified map[string]time.Time) {
	p.written = map[string]time.Time{}
	for _, f := range files {
		name := p.exportName(f.Path)
		if known, seen := p.written[name]; !seen || modified[f.Path].After(known) {
			p.written[name] = modified[f.Path]
		}
	}
	p.names = slices.Sorted(maps.Keys(p.written))
}

func (p *plan) rank(order fileorder.Order, name string) fileorder.Rank {
	return order.Rank(fileorder.Export{Name: name, Written: p.written[name]}, name)
}

// uploadsOf returns each shop's uploads, the oldest first.
func (p *plan) uploadsOf(files []decode.File) map[string][]*upload {
	order := p.likelyOrder()
	ranks := map[string]fileorder.Rank{}
	for _, f := range files {
		ranks[f.Path] = p.rank(order, p.exportName(f.Path))
	}
	ranked := slices.Clone(files)
	slices.SortStableFunc(ranked, func(a, b decode.File) int { return cmp.Compare(ranks[a.Path], ranks[b.Path]) })

	byShop := map[string][]*upload{}
	for _, f := range ranked {
		name := p.exportName(f.Path)
		shop := shopOf(p.shopInPath, f.Path)
		if p.table.Delivery == nil {
			name = cmp.Or(throughDate.FindString(name), name)
		}
		uploads := byShop[shop]
		if len(uploads) == 0 || uploads[len(uploads)-1].name != name {
			uploads = append(uploads, &upload{name: name, shop: shop})
		}
		last := uploads[len(uploads)-1]
		last.files = append(last.files, f)
		byShop[shop] = uploads
	}
	return byShop
}

// pick takes each shop's latest uploads, and others from the first on, since exports change over time.
func (p *plan) pick(files []decode.File) (picked []decode.File) {
	byShop := p.uploadsOf(files)
	older := maxSamples - neighbours
	if len(byShop) > 1 {
		older = 1
	}
	for _, shop := range spread(slices.Sorted(maps.Keys(byShop)), maxShops) {
		uploads := byShop[shop]
		latest := max(0, len(uploads)-neighbours)
		taken := slices.Concat(spread(uploads[:latest], older), uploads[latest:])
		for _, u := range taken {
			at := slices.Index(uploads, u)
			parts := maxSamples
			if at < latest {
				parts = 1
			}
			u.follows = at > 0 && slices.Contains(taken, uploads[at-1])
			u.whole = len(u.files) <= parts
			u.files = spread(u.files, parts)
			picked = append(picked, u.files...)
		}
		p.uploads = append(p.uploads, taken...)
	}
	return picked
}
