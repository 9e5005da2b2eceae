package infer

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

// maxPlainMarker is the size past which a file with a name like DONE may be data.
const maxPlainMarker = 64

var (
	markerName = regexp.MustCompile(`(?i)^[_.]?(success|done|ready|completed?|finished)(\.(txt|flag|ok|marker))?$`)
	dayInName  = regexp.MustCompile(`(?:^|\D)(20\d\d[-_.]?[01]\d[-_.]?[0-3]\d)`)
)

func isMarker(f decode.File) bool {
	return markerName.MatchString(path.Base(f.Path)) && (decode.Hidden(f.Path) || f.Size <= maxPlainMarker)
}

// coverage is which files lie in or under a folder that has a marker.
type coverage struct {
	covered   []decode.File
	hasMarker map[string]bool // for each folder that has files
	newer     string          // a covered file that is newer than its marker, if there is one
}

func coverageOf(name string, markers, files []decode.File, modified map[string]time.Time) coverage {
	exists := map[string]bool{}
	for _, f := range markers {
		exists[f.Path] = true
	}
	c := coverage{hasMarker: map[string]bool{}}
	for _, f := range files {
		over := config.MarkerOver(f.Path, func(folder string) bool { return exists[path.Join(folder, name)] })
		c.hasMarker[path.Dir(f.Path)] = over != ""
		if over == "" {
			continue
		}
		c.covered = append(c.covered, f)
		if modified[f.Path].After(modified[path.Join(over, name)]) {
			c.newer = f.Path
		}
	}
	return c
}

// useMarker sets `delivery` by the commonest marker, unless that could harm,
// and returns the files that are then worth sampling.
func (p *plan) useMarker(markers, files []decode.File, modified map[string]time.Time) []decode.File {
	name := commonestName(markers)
	c := coverageOf(name, markers, files, modified)
	if len(c.covered) == 0 {
		return files
	}
	for _, f := range c.covered {
		p.deliveries[f.Path] = path.Dir(f.Path)
	}
	bareFolders := 0
	for _, has := range c.hasMarker {
		count(&bareFolders, !has)
	}
	delivery := &config.Delivery{Marker: name}
	if most(bareFolders, len(c.hasMarker)) {
		p.suggestedDelivery = delivery
		p.decide("delivery", fmt.Sprintf("if a folder without a %s is unfinished, as %d would then be; else delete this line", name, bareFolders))
		return files
	}
	if a, b := datedApart(c.covered); a != "" {
		p.suggestedDelivery = delivery
		p.decide("delivery", fmt.Sprintf("if %s and %s are parts of one export; delete this line if they are separate ones, as their dates suggest", a, b))
		return files
	}
	p.table.Delivery = delivery
	p.doubt("%s is taken to mark a finished export, so each folder loads as one, and a rewritten folder replaces its rows; remove `delivery` if a folder collects separate exports", name)
	if bareFolders > 0 {
		p.doubt("%d of the files have no %s in or above their folder, and will wait for one", len(files)-len(c.covered), name)
	}
	if c.newer != "" {
		p.doubt("%s is newer than its %s, so its folder will wait; if the files were copied here, add `quiet: 1m` to `delivery`", c.newer, name)
	}
	return withContent(c.covered)
}

func commonestName(files []decode.File) (commonest string) {
	counts := map[string]int{}
	for _, f := range files {
		name := path.Base(f.Path)
		counts[name]++
		if counts[name] > counts[commonest] {
			commonest = name
		}
	}
	return commonest
}

// datedApart returns two files of one folder whose names have different dates, if there are any.
func datedApart(files []decode.File) (a, b string) {
	dayOf := func(file string) string {
		// A Spark part's random name may look like one.
		if m := dayInName.FindStringSubmatch(path.Base(file)); m != nil && !strings.HasPrefix(path.Base(file), "part-") {
			return m[1]
		}
		return ""
	}
	firstDated := map[string]string{} // by folder
	for _, f := range files {
		day := dayOf(f.Path)
		if day == "" {
			continue
		}
		folder := path.Dir(f.Path)
		first, seen := firstDated[folder]
		if !seen {
			firstDated[folder] = f.Path
		} else if dayOf(first) != day {
			return first, f.Path
		}
	}
	return "", ""
}

// withContent leaves out the empty parts, which are normal in a delivery.
func withContent(parts []decode.File) []decode.File {
	return slices.DeleteFunc(parts, func(f decode.File) bool { return f.Size == 0 })
}
