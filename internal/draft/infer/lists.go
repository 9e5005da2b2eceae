package infer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/partlist"
)

var (
	listName    = regexp.MustCompile(`^(?:[^.].*)?((?i)manifest)(.*)$`)
	plainSuffix = regexp.MustCompile(`^(\.[A-Za-z]+)*$`)
	listJSON    = regexp.MustCompile(`^\W*\{(?s:.*)"(entries|dataFiles)"\s*:\s*\[`)
	fileURL     = regexp.MustCompile(`^([a-z][a-z0-9]+:/|/)[^,;|\t]+$`)
)

func mayBeList(name string) bool { return listName.MatchString(name) }

// lists is what a source's lists have shown.
type lists struct {
	endings []string // globs for the ends of their names
	read    []list
	unread  int // how many more files have such names
}

type list struct {
	path  string
	parts []string
	fault error // why sync will reject it
}

// endingOf is a glob for a name from its "manifest" on, or "" if it has none.
func endingOf(file string) string {
	m := listName.FindStringSubmatch(path.Base(file))
	if m == nil {
		return ""
	}
	word, rest := m[1], m[2]
	switch {
	case plainSuffix.MatchString(rest):
		return word + rest
	case plainSuffix.MatchString(path.Ext(rest)):
		return word + "*" + path.Ext(rest)
	}
	return word + "*"
}

func (l *lists) has(file string) bool { return slices.Contains(l.endings, endingOf(file)) }

func (l *lists) glob() string {
	if len(l.endings) == 1 {
		return "**/*" + l.endings[0]
	}
	return "**/*{" + strings.Join(l.endings, ",") + "}"
}

// findLists reads some of the files that are named like lists. Content decides,
// since shipping_manifest.csv may well have orders.
func findLists(ctx context.Context, location string, all []decode.File) (*lists, error) {
	candidates := map[string][]decode.File{}
	for _, f := range all {
		if ending := endingOf(f.Path); ending != "" && f.Size > 0 && f.Size <= partlist.MaxBytes {
			candidates[ending] = append(candidates[ending], f)
		}
	}
	exists := func(file string) bool {
		_, found := slices.BinarySearchFunc(all, decode.File{Path: file}, byPath)
		return found
	}
	found := &lists{}
	for _, ending := range slices.Sorted(maps.Keys(candidates)) {
		files := candidates[ending]
		before := len(found.read)
		picked := spread(files, maxSamples)
		if len(files) > maxSamples { // the last are the likeliest to overlap
			copy(picked[maxSamples-neighbours:], files[len(files)-neighbours:])
		}
		for _, f := range picked {
			content, err := contentOf(f)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if l, isList := readList(location, f.Path, content, exists); isList {
				found.read = append(found.read, l)
			}
		}
		if len(found.read) > before {
			found.endings = append(found.endings, ending)
			found.unread += len(files) - len(picked)
		}
	}
	return found, nil
}

func contentOf(f decode.File) ([]byte, error) {
	stream, err := f.Open(0, f.Size)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream)
}

// readList takes content for a list if it has a list's JSON, or if it names a file.
func readList(location, file string, content []byte, exists func(string) bool) (l list, isList bool) {
	entries, err := partlist.Parse(content)
	l = list{path: file, fault: err}
	// Broken JSON may be a list that was cut short. Valid JSON that is no list is data.
	isList = listJSON.Match(bytes.TrimSpace(content)) && (err == nil || !json.Valid(content))
	for _, entry := range entries {
		part, err := partlist.Resolve(location, file, entry.Name, exists)
		l.fault = cmp.Or(l.fault, err)
		if err == nil {
			l.parts = append(l.parts, part)
		}
		namesFile := err == nil && exists(part) || fileURL.MatchString(entry.Name)
		isList = isList || namesFile
	}
	return l, isList
}

// useLists sets `delivery` if sync would accept any of the lists, and reports whether it did.
func (p *plan) useLists(l *lists) bool {
	if len(l.read) == 0 {
		return false
	}
	delivery := &config.Delivery{ListedIn: l.glob()}
	if !slices.ContainsFunc(l.read, func(one list) bool { return one.fault == nil }) {
		p.suggestedDelivery = delivery
		p.doubt("%s: %v", l.read[0].path, l.read[0].fault)
		p.decide("delivery", "once the lists name files in this source, and are not in `exclude`; or delete this line, and files load whether or not a list names them")
		return false
	}
	p.table.Delivery = delivery
	p.doubt("files like %s are taken for lists of an export's parts, and only what they name will load; check `delivery`", l.read[0].path)
	return true
}

// listed returns the files that are worth sampling, of those that the lists name.
func (p *plan) listed(l *lists, files []decode.File) (parts []decode.File) {
	for _, one := range l.read {
		if one.fault != nil {
			p.doubt("sync will reject %s: %v", one.path, one.fault)
			continue
		}
		for _, part := range one.parts {
			p.deliveries[part] = max(p.deliveries[part], one.path)
		}
	}
	var unlisted []string
	for _, f := range files {
		if p.deliveries[f.Path] != "" {
			parts = append(parts, f)
		} else {
			unlisted = append(unlisted, f.Path)
		}
	}
	if absent := len(p.deliveries) - len(parts); absent > 0 {
		p.doubt("%d of the listed files are not there, and their lists will wait for them", absent)
	}
	if len(unlisted) > 0 && l.unread == 0 {
		p.doubt("%d of the files, such as %s, are in no list and will not load", len(unlisted), unlisted[0])
	}
	return withContent(parts)
}
