package infer

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/format/record"
)

// maxSections is how many sheets, or kinds of member, are looked at.
const maxSections = 60

var (
	// asideName matches a name that may come with the orders' header, but not with more of the orders.
	asideName = regexp.MustCompile(`(?i)refund|return|cancel|void|retour|storn|退款|返品|copy|kopie|backup|\bold\b|\btest|draft|example|sample|template|summary|pivot`)
	// kindWord matches a word for what a section contains, as against one for its time or place.
	kindWord = regexp.MustCompile(`(?i)orders?|sales|transactions?|bestellungen|data|export|details?|\ball\b|注文|订单|明细`)
	// varying is what differs between the names of one export's members, or is not safe to spell.
	varying = regexp.MustCompile(`[\d,\x{fffd}]([\d,_.\-\x{fffd}]*[\d,\x{fffd}])?`)
)

// section is a sheet, or the members of an archive that are named alike.
type section struct {
	name  string
	probe *sample
}

// chooseSections sets `member` and `sheet` where a file has several, and they are not set yet.
func (r *reader) chooseSections(read config.Read) config.Read {
	r.peek(read)
	if members := slices.Sorted(slices.Values(r.source.Members)); len(members) > 1 && read.Member == "" {
		read.Member = r.chooseMembers(read, members)
		r.peek(read)
	}
	if len(r.source.Sheets) < 2 || read.Sheets != nil {
		return read
	}
	visible := slices.DeleteFunc(slices.Clone(r.source.Sheets), func(name string) bool { return slices.Contains(r.source.HiddenSheets, name) })
	read.Sheets = r.chooseSheets(read, visible)
	return read
}

// chooseSheets returns `sheet`. It names the sheets as widely as it can, since the next file's may have other names.
func (r *reader) chooseSheets(read config.Read, visible []string) []string {
	chosen, alike := r.withOrders(visible, func(i int) config.Read { return config.Read{Member: read.Member, Sheets: visible[i : i+1]} })
	// Without `sheet` the first is read, and sync holds a file that has orders on another.
	if len(chosen) == 0 || alike == 1 && chosen[0] == visible[0] {
		return nil
	}
	if len(chosen) == len(visible) {
		return []string{"*"}
	}
	if word := commonWord(lowered(chosen), lowered(visible)); word != "" {
		return []string{"*" + word + "*"}
	}
	r.narrow = append(r.narrow, "sheet")
	return chosen
}

func lowered(names []string) (lower []string) {
	for _, name := range names {
		lower = append(lower, strings.ToLower(name))
	}
	return lower
}

// commonWord returns a word for orders that the chosen names have and the others lack, or "".
func commonWord(chosen, all []string) string {
	for _, word := range kindWord.FindAllString(chosen[0], -1) {
		isWrong := func(name string) bool { return strings.Contains(name, word) != slices.Contains(chosen, name) }
		if !slices.ContainsFunc(all, isWrong) {
			return word
		}
	}
	return ""
}

// peek has the file tell its members or sheets. Any fault is met again when it is read.
func (r *reader) peek(read config.Read) {
	if reader, err := r.source.Open(record.Options{Read: read, Match: anyHeader}); err == nil {
		reader.Close()
	}
}

// chooseMembers returns `member`: the widest glob that takes just the members with orders, or "" if none is needed.
func (r *reader) chooseMembers(read config.Read, members []string) string {
	var globs, examples []string
	for _, name := range members {
		if glob := memberGlob(name, members); !slices.Contains(globs, glob) {
			globs = append(globs, glob)
			examples = append(examples, name)
		}
	}
	chosen, _ := r.withOrders(globs, func(i int) config.Read { return config.Read{Member: examples[i], Sheets: read.Sheets} })
	taken := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return !slices.Contains(chosen, memberGlob(name, members)) })
	// selects reports whether a test is true of the taken members and of no others.
	selects := func(has func(string) bool) bool {
		return !slices.ContainsFunc(members, func(name string) bool { return has(name) != slices.Contains(taken, name) })
	}
	if len(taken) == 0 || len(taken) == len(members) && selects(format.Known) {
		return ""
	}
	if ending := suffix.FindString(taken[0]); ending != "" && selects(func(name string) bool { return strings.HasSuffix(name, ending) }) {
		return "**/*" + ending
	}
	if word := commonWord(taken, members); word != "" && selects(func(name string) bool { return strings.Contains(path.Base(name), word) }) {
		return "**/*" + word + "*"
	}
	r.narrow = append(r.narrow, "member")
	if len(chosen) == 1 {
		return chosen[0]
	}
	return "{" + strings.Join(chosen, ",") + "}"
}

// memberGlob matches a name whatever its date or number, but no member of another kind.
func memberGlob(name string, members []string) string {
	spell := func(name string, wildcard func(string) string) string {
		ending := suffix.FindString(name)
		return varying.ReplaceAllStringFunc(globEscaper.Replace(strings.TrimSuffix(name, ending)), wildcard) + ending
	}
	star := func(string) string { return "*" }
	glob := spell(name, star)
	if slices.ContainsFunc(members, func(other string) bool { return doublestar.MatchUnvalidated(glob, other) && spell(other, star) != glob }) {
		return spell(name, func(text string) string { return strings.Repeat("?", utf8.RuneCountInString(text)) })
	}
	return glob
}

// withOrders names the section likeliest to have the orders, and those that have more of them.
// It also counts the sections that have the same columns. readOf gives the options that read one of names.
func (r *reader) withOrders(names []string, readOf func(i int) config.Read) (chosen []string, alike int) {
	sections := r.probeSections(names, readOf)
	if len(sections) == 0 {
		return nil, 0
	}
	best := slices.MaxFunc(sections, func(a, b section) int { return a.rank() - b.rank() })
	taken := []section{best}
	for _, s := range sections {
		if s.name == best.name || asideName.MatchString(s.name) || !s.probe.isLike(best.probe) {
			continue
		}
		isCopy := slices.ContainsFunc(taken, func(other section) bool { return shareRows(s.probe, other.probe) })
		if !isCopy {
			taken = append(taken, s)
		}
	}
	for _, s := range sections {
		if slices.Contains(taken, s) {
			chosen = append(chosen, s.name)
		}
		count(&alike, s.probe.isLike(best.probe))
	}
	return chosen, alike
}

// probeSections reads the start of each section, and leaves out those that are unreadable or empty.
func (r *reader) probeSections(names []string, readOf func(i int) config.Read) (sections []section) {
	prober := *r
	prober.cells = probeCells
	for i, name := range names[:min(len(names), maxSections)] {
		if s, err := prober.readSomehow(readOf(i)); err == nil && len(s.fields) > 0 {
			sections = append(sections, section{name, s})
		}
	}
	return sections
}

// rank prefers a section with dates, and then one named for orders.
func (s section) rank() (rank int) {
	if s.probe.hasDates() {
		rank = 20 + min(s.probe.rows, 5)
	}
	if orderList.MatchString(s.name) {
		rank += 6
	}
	if asideName.MatchString(s.name) {
		rank -= 12
	}
	return rank
}
