package infer

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/format"
)

// probeCells is enough of a file to tell whether it has orders.
const probeCells = 10_000

var (
	globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
	suffix      = regexp.MustCompile(`(?i)(\.[a-z]\w*)?\.(` + undotted(format.Compressions, "|") + `)$|\.\d*[a-z]\w*$`)
	readme      = regexp.MustCompile(`(?i)^(read_?me|licen[cs]e|notes?|changelog)(\.\w+)?$`)
)

var (
	packing      = regexp.MustCompile(`(?i)\.(zip|` + undotted(slices.Concat(format.Compressions, format.Encryptions), "|") + `)$`)
	usualPacking = "{," + strings.Join(format.Compressions, ",") + "}"
	// usualGlob names the files that load without `match`, which a `match` must not lose.
	usualGlob = "**/*.{CSV," + undotted(format.Extensions, ",") + "}" + usualPacking
)

func undotted(extensions []string, separator string) string {
	return strings.ReplaceAll(strings.Join(extensions, separator), ".", "")
}

// matchExports returns the files that the table will load, and writes the `match` and
// `exclude` that they need. Content decides, since a name may stand for anything.
func (p *plan) matchExports(ctx context.Context, all []decode.File) (files []decode.File, err error) {
	data, copies := withoutCopies(slices.DeleteFunc(slices.Clone(all), isReadme))
	kinds := p.kindsOf(data)
	if err := p.probe(ctx, kinds); err != nil || len(kinds) == 0 {
		return nil, err
	}
	p.noteNamedLikeTable(kinds)
	main := slices.MaxFunc(kinds, func(a, b *kindOfFile) int { return a.rank() - b.rank() })
	var others []*kindOfFile
	for _, k := range kinds {
		if k == main || k.goesWith(main) {
			files = append(files, k.files...)
		} else {
			others = append(others, k)
		}
	}
	slices.SortFunc(files, byPath)
	p.match(files)
	p.leaveOut(copies, files, func(f decode.File) string { return "**/*" + globEscaper.Replace(packing.FindString(f.Path)) })
	if len(copies) > 0 {
		p.doubt("archives such as %s lie beside their unpacked files, and are left out", copies[0].Path)
	}
	for _, k := range others {
		p.leaveOutKind(k, main, files)
	}
	readmes := slices.DeleteFunc(slices.Clone(all), func(f decode.File) bool { return !isReadme(f) })
	p.leaveOut(readmes, files, func(f decode.File) string { return "**/" + globEscaper.Replace(path.Base(f.Path)) })
	return files, nil
}

func (p *plan) leaveOutKind(k, main *kindOfFile, files []decode.File) {
	example := k.files[0].Path
	if !decode.Admits(&p.table, example) {
		p.doubt("files such as %s will be skipped for their extension; set `match` to load them", example)
		return
	}
	p.leaveOut(k.files, files, func(f decode.File) string { return familyOf(f.Path) })
	p.doubt("files such as %s have other columns than %s, and are left out; give them a table of their own", example, main.files[0].Path)
	isAsLikely := k.hasOrders() && k.nameRank() >= main.nameRank()
	isRival := isAsLikely || k.known && !main.hasOrders()
	if k.isNamedLikeTable || isRival && !main.isNamedLikeTable {
		p.decide("exclude", fmt.Sprintf("if this table is for files like %s; for %s, give --table their name, or run init on a source that has only those", main.files[0].Path, example))
	}
}

// leaveOut excludes files by a glob for their like or, where that would take wanted ones too, by their paths.
func (p *plan) leaveOut(unwanted, wanted []decode.File, globOf func(decode.File) string) {
	for _, f := range unwanted {
		if !decode.Admits(&p.table, f.Path) {
			continue
		}
		glob := globOf(f)
		if slices.ContainsFunc(wanted, func(w decode.File) bool { return doublestar.MatchUnvalidated(glob, w.Path) }) {
			glob = globEscaper.Replace(f.Path)
		}
		p.exclude(f.Path, glob)
	}
}

func isReadme(f decode.File) bool {
	return !decode.Known(f.Path) && readme.MatchString(path.Base(f.Path))
}

// withoutCopies sets apart the archives that lie beside their unpacked selves, and would load twice.
func withoutCopies(all []decode.File) (files, copies []decode.File) {
	unpacked := map[string]bool{}
	for _, f := range all {
		if decode.Known(f.Path) && !packing.MatchString(f.Path) {
			unpacked[withoutEnding(f.Path)] = true
			unpacked[path.Dir(f.Path)] = true
		}
		unpacked[f.Path] = true
	}
	for _, f := range all {
		isCopy := unpacked[withoutEnding(f.Path)] || unpacked[packing.ReplaceAllString(f.Path, "")]
		if packing.MatchString(f.Path) && isCopy {
			copies = append(copies, f)
		} else {
			files = append(files, f)
		}
	}
	return files, copies
}

// match adds the endings that the files need to those that load by default.
func (p *plan) match(files []decode.File) {
	var globs []string
	needed := false
	for _, f := range files {
		ending := suffix.FindString(f.Path)
		if ending == "" { // no extension tells the exports from other files
			p.table.Match = []string{"**"}
			return
		}
		needed = needed || !p.loadsUnasked(f.Path)
		plain := cmp.Or(packing.ReplaceAllString(ending, ""), ending)
		glob := "**/*" + globEscaper.Replace(plain) + usualPacking
		if !doublestar.MatchUnvalidated(glob, f.Path) {
			glob = "**/*" + globEscaper.Replace(ending)
		}
		if !doublestar.MatchUnvalidated(usualGlob, f.Path) && !slices.Contains(globs, glob) {
			globs = append(globs, glob)
		}
	}
	if needed {
		p.table.Match = slices.Concat(globs, []string{usualGlob})
	}
}
