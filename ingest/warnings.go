package ingest

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
)

const (
	maxNamed    = 10  // files named in one warning
	maxWarnings = 100 // warnings about files in one run
)

// warning is about one file or, without a path, about the whole run.
type warning struct{ path, text string }

type warnings []warning

func (w *warnings) about(path, text string) { *w = append(*w, warning{path, text}) }

func (w *warnings) general(texts ...string) {
	for _, text := range texts {
		w.about("", text)
	}
}

// lines says each thing once, naming the files that it is true of.
func (w *warnings) lines() []string {
	general, aboutFiles := []string{}, []string{}
	paths := map[string][]string{}
	seen := map[warning]bool{}
	for _, one := range *w {
		switch {
		case seen[one]:
		case one.path == "":
			general = append(general, pg.Storable(one.text))
		default:
			if paths[one.text] == nil {
				aboutFiles = append(aboutFiles, one.text)
			}
			paths[one.text] = append(paths[one.text], one.path)
		}
		seen[one] = true
	}
	for i, text := range aboutFiles {
		aboutFiles[i] = pg.Storable(firstFew(paths[text]) + ": " + text)
	}
	if more := len(aboutFiles) - maxWarnings; more > 0 {
		aboutFiles = append(aboutFiles[:maxWarnings], fmt.Sprintf("and %d more warnings", more))
	}
	return append(general, aboutFiles...)
}

// firstFew names the first few of the paths, and says how many more there are.
func firstFew(paths []string) string { return words.First(maxNamed, paths, len(paths)) }

func quoted(names []string) string { return strings.Join(quotedEach(names), ", ") }

func quotedEach(names []string) []string {
	spelled := make([]string, len(names))
	for i, name := range names {
		spelled[i] = strconv.Quote(name)
	}
	return spelled
}

// dayName names a day in a message. The one day of a table without `day` stands for all of the table.
func dayName(day calendar.Day) string { return cmp.Or(day.Text(), "the table") }

func monthName(month calendar.Day) string {
	if month == calendar.Undated {
		return dayName(month)
	}
	return "the month " + month.MonthName()
}

// unmatched counts the files that `match` does not admit, and keeps the first few paths for a warning.
type unmatched struct {
	count int64
	paths []string
}

func (u *unmatched) add(path string) {
	const most = 3
	u.count++
	if u.count <= most {
		u.paths = append(u.paths, path)
	}
}

func (u *unmatched) warn(w *warnings) {
	if u.count == 0 {
		return
	}
	named := words.First(maxNamed, u.paths, u.count)
	if format.IsEncrypted(u.paths[0]) {
		w.general(fmt.Sprintf("skipped %s: to load such files, set `pgp_key` under `read`, and list them in any `match`; to leave them, name them in `exclude`", named))
		return
	}
	w.general(fmt.Sprintf("skipped %s: to load such files, list \"**/*%s\" in `match` beside a glob for those that load now; to leave them, name them in `exclude`", named, path.Ext(u.paths[0])))
}
