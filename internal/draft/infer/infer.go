// Package infer drafts an orderly.yaml from a sample of a source's files.
//
// It reads them with the loader's own parsers. Whatever the files leave open
// and could lose or garble data is a line to decide, with which nothing runs.
package infer

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

// Draft is a configuration file, and what to check before relying on it.
type Draft struct {
	YAML      []byte
	TableLine int // from which YAML is the table's entry under `tables`
	Doubts    []string
	Decisions []Decision
	Rehearsal Rehearsal
}

// Decision is a line that the user must settle before the draft can be used.
type Decision struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Flags are what the user has said. Each may be empty.
type Flags struct {
	Database string // as the draft spells it
	Table    string
	Key      []string
}

// Source is a bucket prefix or a directory, and what it holds.
type Source struct {
	Setting  string               // how the draft spells it
	Location string               // as config.Table.Source would have it
	Files    []decode.File        // all that Wants accepts
	Modified map[string]time.Time // by path
}

// Config drafts the settings that load a source into one table.
func Config(ctx context.Context, source Source, flags Flags) (Draft, error) {
	p := &plan{flags: flags, notes: map[string]string{}, hints: map[string]string{}, deliveries: map[string]string{}}
	p.table = config.Table{Source: source.Setting}
	if err := p.findKeys(source); err != nil {
		return Draft{}, err
	}
	files, total, err := p.chooseFiles(ctx, source)
	if err != nil {
		return Draft{}, err
	}
	if len(files) == 0 && p.table.Delivery != nil {
		return Draft{}, config.Errorf("%s has no files to learn from: the parts that its markers or lists vouch for are all empty or absent", source.Setting)
	} else if len(files) == 0 {
		return Draft{}, config.Errorf("%s has no files to learn from", source.Setting)
	}
	p.listExports(files, source.Modified)
	p.shopInPath = findShops(files)
	p.datePatterns = findDatePatterns(p.names)
	samples, err := p.studyAll(ctx, p.pick(files))
	if err != nil {
		return Draft{}, err
	}
	p.joinRenamed(samples)
	fields := merge(samples)
	if len(fields) == 0 {
		return Draft{}, config.Errorf("the files in %s have no columns", source.Setting)
	}
	p.sampled, p.total = len(samples), total
	p.settleEncoding(samples)
	p.settleEscape(samples)
	p.settleShortRows(samples)
	p.settleNonRows(samples)
	p.declareColumns(fields)
	p.settleNulls(fields)
	p.suggestZone(fields)
	p.findSubject(fields, files)
	p.chooseDay(fields, samples, files)
	if err := p.useKey(flags.Key, fields); err != nil {
		return Draft{}, err
	}
	p.settleSpellings(fields, samples)
	rehearsal, err := p.settleRows(ctx, fields, samples)
	if err != nil {
		return Draft{}, err
	}
	w := p.render(false)
	return Draft{YAML: w.Bytes(), TableLine: w.tableLine, Doubts: p.doubts, Decisions: w.decisions, Rehearsal: rehearsal}, nil
}

// plan is the configuration as it takes shape.
type plan struct {
	flags          Flags
	sampled, total int // files

	table             config.Table
	suggested         config.Read         // options that are left to decide
	maxBadRows        int                 // likewise
	suggestedDay      string              // likewise
	suggestedZone     string              // likewise
	suggestedDelivery *config.Delivery    // likewise
	hints             map[string]string   // the choices for each setting that is left to decide
	notes             map[string]string   // by column
	laterNames        map[string][]string // of the headers that seem to have been renamed
	doubts            []string

	isReference bool   // the rows are customers, products or the like
	thing       string // which of those their name says, in the singular

	deliveries   map[string]string    // the name of each part's delivery, by path
	names        []string             // of all files, or deliveries
	written      map[string]time.Time // by those names
	datePatterns []string             // the ways to read a date in them, the likeliest first
	shopInPath   *regexp.Regexp       // nil if the paths name no shops
	shopColumn   string
	uploads      []*upload // those that are sampled
}

// decide leaves a setting to the user. The choices are worded to follow its value.
func (p *plan) decide(setting, choices string) {
	if p.hints[setting] == "" {
		p.hints[setting] = choices
	}
}

func (p *plan) doubt(format string, args ...any) {
	if doubt := fmt.Sprintf(format, args...); !slices.Contains(p.doubts, doubt) {
		p.doubts = append(p.doubts, doubt)
	}
}
