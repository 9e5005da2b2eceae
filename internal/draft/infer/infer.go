// Package infer drafts an orderly.yaml from a sample of a source's files.
//
// It reads them with the loader's own parsers. Whatever the files leave open
// and could lose or garble data is a line to decide, with which nothing runs.
//
// Config is the outline. It chooses files and reads each into a sample, merges
// the samples' fields into columns, and then loads the samples by the draft so
// far. From those rows, the survey, it works out the key and what replaces what.
// Each method named settle… writes one setting, or leaves it to decide.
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
	TableLine int // the line of YAML on which the table's entry under `tables` starts
	Doubts    []string
	Decisions []Decision
	Rehearsal Rehearsal
}

// Decision is a line that the user must settle before the draft can be used.
type Decision struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Flags are what the user has said on the command line. Each may be empty.
type Flags struct {
	Database string // as the draft spells it
	Table    string
	Key      []string
}

// Source is a bucket prefix or a directory, and the files in it.
type Source struct {
	Setting  string               // how the draft spells it
	Location string               // as config.Table.Source would have it
	Files    []decode.File        // all that Wants accepts
	Modified map[string]time.Time // by path
}

// Config drafts the settings that load a source into one table.
func Config(ctx context.Context, source Source, flags Flags) (Draft, error) {
	p := &plan{
		flags:      flags,
		table:      config.Table{Source: source.Setting},
		notes:      map[string]string{},
		hints:      map[string]string{},
		deliveries: map[string]string{},
	}
	files, samples, err := p.sampleSource(ctx, source)
	if err != nil {
		return Draft{}, err
	}
	p.joinRenamed(samples)
	fields := merge(samples)
	if len(fields) == 0 {
		return Draft{}, config.Errorf("the files in %s have no columns; run init once an export with a header or a row is there", source.Setting)
	}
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

// sampleSource returns the files that the table will load, and what some of them have in them.
func (p *plan) sampleSource(ctx context.Context, source Source) ([]decode.File, []*sample, error) {
	if err := p.findKeys(source); err != nil {
		return nil, nil, err
	}
	files, total, err := p.chooseFiles(ctx, source)
	switch {
	case err != nil:
		return nil, nil, err
	case len(files) == 0 && p.table.Delivery != nil:
		return nil, nil, config.Errorf("%s has no files to learn from: the parts that its markers or lists vouch for are all empty or absent; run init once a whole export is there", source.Setting)
	case len(files) == 0:
		return nil, nil, config.Errorf("%s has no files to learn from; check the location, or run init once an export is there", source.Setting)
	}
	p.listExports(files, source.Modified)
	p.shopInPath = findShops(files)
	p.datePatterns = findDatePatterns(p.names)
	samples, err := p.studyAll(ctx, p.pick(files))
	if err != nil {
		return nil, nil, err
	}
	p.sampled, p.total = len(samples), total
	return files, samples, nil
}

// plan is the configuration as it takes shape.
type plan struct {
	flags          Flags
	sampled, total int // files

	table      config.Table
	notes      map[string]string   // the comment on each column's line
	laterNames map[string][]string // for each header that seems to have been renamed, its later names
	doubts     []string

	// These values are written only as lines to decide.
	suggested         config.Read
	maxBadRows        int
	suggestedDay      string
	suggestedZone     string
	suggestedDelivery *config.Delivery

	// hints has the choices for each setting that is left to decide, whether its value is in table or above.
	hints map[string]string

	isReference bool   // the rows are customers, products or the like
	thing       string // what their name says that they are, in the singular: "customer"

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

// doubt tells the user of something to check, once. It does not keep the draft from being used.
func (p *plan) doubt(format string, args ...any) {
	if doubt := fmt.Sprintf(format, args...); !slices.Contains(p.doubts, doubt) {
		p.doubts = append(p.doubts, doubt)
	}
}
