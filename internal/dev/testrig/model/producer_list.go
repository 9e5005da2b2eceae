package model

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// listStyle is a way to spell a delivery's list. The two in JSON are named by the member that has the parts.
type listStyle string

const (
	withSizes listStyle = "entries"
	dataFiles listStyle = "dataFiles"
	plainText listStyle = "text"
)

// list names the folder's parts, but perhaps one fewer or one of another folder.
func (p *Producer) list(folder string) File {
	parts := p.Source.Parts(folder)
	switch {
	case len(parts) == 0 || p.oneIn(15):
		return File{Text: `{"entries": [{"url": "`, Broken: true}
	case len(parts) > 1 && p.oneIn(6):
		parts = parts[1:]
	case p.oneIn(4):
		parts = append(parts, pick(p.dice, p.Source.Parts(".")...))
	}
	style := pick(p.dice, withSizes, dataFiles, plainText)
	sizes := map[string]int{}
	for _, part := range parts {
		sizes[part] = p.statedSize(part, style)
	}
	var items []string
	for _, part := range slices.Sorted(maps.Keys(sizes)) {
		items = append(items, style.item(p.anyAddress(folder, part), sizes[part]))
	}
	return File{Text: style.join(items), Names: sizes}
}

// statedSize returns the size that a list gives a part, which is wrong one time in ten.
func (p *Producer) statedSize(part string, style listStyle) int {
	if style != withSizes {
		return noSize
	}
	size := len(p.Source[part].Text)
	if p.dice.IntN(10) == 9 {
		size++
	}
	return size
}

// anyAddress names a part by its whole path, by a URL, or by its path from the list's folder.
func (p *Producer) anyAddress(folder, part string) string {
	absolute := pick(p.dice, "", "file://") + path.Join(p.Dir, part)
	if relative, below := strings.CutPrefix(part, folder+"/"); below && p.oneIn(2) {
		return relative
	}
	return absolute
}

func (s listStyle) item(address string, size int) string {
	switch s {
	case withSizes:
		return fmt.Sprintf(`{"url": %q, "meta": {"content_length": %d}}`, address, size)
	case dataFiles:
		return strconv.Quote(address)
	}
	return address
}

func (s listStyle) join(items []string) string {
	if s == plainText {
		return strings.Join(items, "\n")
	}
	return fmt.Sprintf(`{%q: [%s]}`, s, strings.Join(items, ", "))
}
