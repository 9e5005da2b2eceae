package ingest

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
)

const (
	maxNamed    = 10  // files named in one warning
	maxWarnings = 100 // warnings about files in one run
)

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
		aboutFiles[i] = pg.Storable(some(paths[text]) + ": " + text)
	}
	if more := len(aboutFiles) - maxWarnings; more > 0 {
		aboutFiles = append(aboutFiles[:maxWarnings], fmt.Sprintf("and %d more warnings", more))
	}
	return append(general, aboutFiles...)
}

// some names the first few of the paths.
func some(paths []string) string { return words.First(maxNamed, paths, len(paths)) }

func quoted(names []string) string { return strings.Join(quotedEach(names), ", ") }

func quotedEach(names []string) []string {
	spelled := make([]string, len(names))
	for i, name := range names {
		spelled[i] = strconv.Quote(name)
	}
	return spelled
}

// dayName and monthName are for messages, which in a table without days speak of all of it.
func dayName(day calendar.Day) string { return cmp.Or(day.Shown(), "the table") }

func monthName(month calendar.Day) string {
	if month == calendar.Undated {
		return dayName(month)
	}
	return "the month " + month.MonthName()
}
