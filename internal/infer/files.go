package infer

import (
	"path"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/decode/record"
)

const maxSamples = 8

// chooseFiles returns the files that the table will load, sorted by path.
// Where no extension is known, it matches the one that holds the most bytes.
func (p *plan) chooseFiles(all []decode.File) []decode.File {
	files := slices.DeleteFunc(slices.Clone(all), func(f decode.File) bool { return !decode.Known(f.Path) })
	if len(files) == 0 {
		files = p.matchLargest(all)
	}
	if skipped := len(all) - len(files); skipped > 0 {
		p.doubt("%d of the files will be skipped for their extension; set `match` to load them", skipped)
	}
	slices.SortFunc(files, func(a, b decode.File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

func (p *plan) matchLargest(all []decode.File) (files []decode.File) {
	sizes, largest := map[string]int64{}, ""
	for _, f := range all {
		ext := record.Extension(f.Path)
		if sizes[ext] += f.Size; sizes[ext] > sizes[largest] {
			largest = ext
		}
	}
	if strings.Trim(largest, ".0123456789") == "" { // nothing in the names marks the exports
		p.table.Match = []string{"**"}
		return slices.Clone(all)
	}
	for _, f := range all {
		if record.Extension(f.Path) != largest {
			continue
		}
		files = append(files, f)
		suffix := path.Ext(f.Path)
		if !strings.EqualFold(suffix, largest) { // it is compressed
			suffix = path.Ext(strings.TrimSuffix(f.Path, suffix)) + suffix
		}
		if glob := "**/*" + globEscaper.Replace(suffix); !slices.Contains(p.table.Match, glob) {
			p.table.Match = append(p.table.Match, glob)
		}
	}
	return files
}

// spread picks files evenly from the first to the last, since exports change over time.
func spread(files []decode.File) []decode.File {
	if len(files) <= maxSamples {
		return files
	}
	picked := make([]decode.File, maxSamples)
	for i := range picked {
		picked[i] = files[i*(len(files)-1)/(maxSamples-1)]
	}
	return picked
}
