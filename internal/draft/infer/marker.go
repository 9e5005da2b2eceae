package infer

import (
	"cmp"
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

// useMarker sets `delivery` by the commonest marker, unless that could harm,
// and returns the files that are then worth sampling.
func (p *plan) useMarker(markers, files []decode.File, modified map[string]time.Time) []decode.File {
	name := commonestName(markers)
	marked := map[string]bool{}
	for _, f := range markers {
		marked[f.Path] = true
	}
	var covered []decode.File
	var newer string               // a part that is newer than its marker
	hasMarker := map[string]bool{} // by folder
	for _, f := range files {
		over := config.MarkerOver(f.Path, func(folder string) bool { return marked[path.Join(folder, name)] })
		if hasMarker[path.Dir(f.Path)] = over != ""; over == "" {
			continue
		}
		covered, p.deliveries[f.Path] = append(covered, f), path.Dir(f.Path)
		if modified[f.Path].After(modified[path.Join(over, name)]) {
			newer = f.Path
		}
	}
	if len(covered) == 0 {
		return files
	}
	delivery, unmarked := &config.Delivery{Marker: name}, 0
	for _, has := range hasMarker {
		if !has {
			unmarked++
		}
	}
	switch a, b := datedApart(covered); {
	case 2*unmarked > len(hasMarker):
		p.suggestedDelivery = delivery
		p.decide("delivery", fmt.Sprintf("if a folder without a %s is unfinished, as %d would then be; else delete this line", name, unmarked))
		return files
	case a != "":
		p.suggestedDelivery = delivery
		p.decide("delivery", fmt.Sprintf("if %s and %s are parts of one export; delete this line if they are separate ones, as their dates suggest", a, b))
		return files
	}
	p.table.Delivery = delivery
	p.doubt("%s is taken to mark a finished export, so each folder loads as one, and a rewritten folder replaces its rows; remove `delivery` if a folder collects separate exports", name)
	if unmarked > 0 {
		p.doubt("%d of the files have no %s in or above their folder, and will wait for one", len(files)-len(covered), name)
	}
	if newer != "" {
		p.doubt("%s is newer than its %s, so its folder will wait; if the files were copied here, add `quiet: 1m` to `delivery`", newer, name)
	}
	return withContent(covered)
}

func commonestName(files []decode.File) (commonest string) {
	counts := map[string]int{}
	for _, f := range files {
		name := path.Base(f.Path)
		if counts[name]++; counts[name] > counts[commonest] {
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
		if day, folder := dayOf(f.Path), path.Dir(f.Path); day != "" {
			if firstDated[folder] = cmp.Or(firstDated[folder], f.Path); dayOf(firstDated[folder]) != day {
				return firstDated[folder], f.Path
			}
		}
	}
	return "", ""
}

// withContent leaves out the empty parts, which are normal in a delivery.
func withContent(parts []decode.File) []decode.File {
	return slices.DeleteFunc(parts, func(f decode.File) bool { return f.Size == 0 })
}
