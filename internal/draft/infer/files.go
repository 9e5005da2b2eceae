package infer

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/decode"
)

// Wants reports whether the file at path may be data, a marker or a list.
func Wants(file string) bool {
	folder, name := path.Split(file)
	if !decode.Hidden(file) {
		return true
	}
	// Markers and lists often have hidden names, such as _SUCCESS, but never lie in a hidden folder.
	inHiddenFolder := decode.Hidden(folder + "x")
	return !inHiddenFolder && (markerName.MatchString(name) || mayBeList(name))
}

// chooseFiles returns the files to sample from, sorted by path, and the number of data files.
func (p *plan) chooseFiles(ctx context.Context, source Source) (files []decode.File, total int, err error) {
	all := slices.SortedFunc(slices.Values(source.Files), byPath)
	lists, err := findLists(ctx, source.Location, all)
	if err != nil {
		return nil, 0, err
	}
	var markers []decode.File
	for _, f := range all {
		switch {
		case isMarker(f):
			markers = append(markers, f)
		case !decode.Hidden(f.Path) && !lists.has(f.Path):
			files = append(files, f)
		}
	}
	if p.useLists(lists) {
		return p.listed(lists, files), len(files), nil
	}
	if files, err = p.matchExports(ctx, files); err != nil {
		return nil, 0, err
	}
	total = len(files)
	files = p.useMarker(markers, files, source.Modified)
	for _, marker := range markers {
		p.exclude(marker.Path, "**/"+globEscaper.Replace(path.Base(marker.Path)))
	}
	for _, list := range lists.read {
		p.exclude(list.path, lists.glob())
	}
	return files, total, nil
}

func byPath(a, b decode.File) int { return strings.Compare(a.Path, b.Path) }

// exclude keeps a marker or list from loading as data, if it otherwise would.
func (p *plan) exclude(file, glob string) {
	if decode.Admits(&p.table, file) && !p.table.IsMarkerOrList(file) {
		p.table.Exclude = append(p.table.Exclude, glob)
	}
}
