package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
)

// Orders is how many orders a Producer knows.
const Orders = 8

// Shops are the first folders of a Producer's paths.
var Shops = []string{"n", "S"}

// Producer writes exports as jobs do: part by part, with the marker or list
// last. Jobs may overlap, and files expire meanwhile.
type Producer struct {
	Folder
	Rules Rules

	dice     *rand.Rand
	exporter *Exporter
	folders  []string
	jobs     [][]func() // the writes that each unfinished job has yet to do
	past     []File
	names    int
}

// NewProducer returns a producer whose exports suit the rules.
func NewProducer(dice *rand.Rand, dir string, rules Rules) *Producer {
	p := &Producer{Folder: Folder{Dir: dir, Source: Source{}, Written: Archive{}}, Rules: rules, dice: dice, exporter: rules.Layout.Exporter(dice, Orders, 2)}
	// By name n/a is before n/a-b, and by the paths of their parts it is after.
	p.folders = []string{"n/a", "n/a-b", "S/a", pick(dice, "n/B", "S/a-b")}
	return p
}

// Beside returns the producer of another source of the same table. The two have the same orders.
func (p *Producer) Beside(dir string, rules Rules) *Producer {
	other := NewProducer(p.dice, dir, rules)
	other.exporter = p.exporter
	other.Written = p.Written
	return other
}

// TakeFrom moves a file of another source here.
func (p *Producer) TakeFrom(other *Producer) {
	parts := other.Source.Parts(".")
	if len(parts) == 0 {
		return
	}
	part := pick(p.dice, parts...)
	rows, folder := other.Source[part].Rows, strings.TrimSuffix(path.Dir(part), "/x")
	other.Delete(part)
	if !slices.Contains(p.folders, folder) {
		folder = p.folders[0]
	}
	p.write(p.newName(folder), p.data(rows))()
	p.seal(folder)
}

func (p *Producer) oneIn(n int) bool { return p.dice.IntN(n) == 0 }

// Step starts a job or goes on with one, and mostly sees it to its end.
func (p *Producer) Step() {
	if len(p.jobs) == 0 || p.oneIn(3) {
		p.jobs = append(p.jobs, p.job(pick(p.dice, p.folders...)))
	}
	job := p.jobs[len(p.jobs)-1]
	p.jobs = p.jobs[:len(p.jobs)-1]
	if p.oneIn(4) && len(job) > 1 {
		done := 1 + p.dice.IntN(len(job)-1)
		job, p.jobs = job[:done], slices.Insert(p.jobs, 0, job[done:])
	}
	for _, write := range job {
		write()
	}
}

func (p *Producer) job(folder string) []func() {
	parts := p.Source.Parts(folder)
	if len(parts) == 0 {
		return p.export(folder, nil)
	}
	part := pick(p.dice, parts...)
	seal := func() { p.seal(folder) }
	switch pick(p.dice, "export", "export", "export", "append", "append", "correct", "correct", "repeat", "restore", "move", "spoil", "expire", "expire", "expire", "unseal", "seal") {
	case "export":
		return p.export(folder, parts)
	case "append":
		return []func(){p.write(p.newName(folder), p.data(p.Source[part].Rows[:min(4, len(p.Source[part].Rows))])), seal}
	case "correct":
		return []func(){p.write(part, p.data(p.exporter.Next(p.Source[part].Rows, p.Rules))), seal}
	case "repeat":
		return []func(){p.write(part, p.Source[part]), seal}
	case "restore":
		return []func(){p.write(part, pick(p.dice, p.past...)), seal}
	case "move":
		return p.move(pick(p.dice, []string{part}, parts), pick(p.dice, p.folders...))
	case "spoil":
		return []func(){p.write(part, pick(p.dice, File{Text: "id,day\n1,\"2025-01-01\n", Broken: true}, File{})), seal}
	case "expire":
		return p.remove(pick(p.dice, []string{part}, []string{part}, parts))
	case "unseal":
		return p.remove([]string{path.Join(folder, Marker), path.Join(folder, List)})
	}
	return []func(){seal}
}

// export writes a folder anew, under new names or the same ones. Now and then
// the marker or list is written too early.
func (p *Producer) export(folder string, old []string) []func() {
	var former []Row
	for _, part := range old {
		former = append(former, p.Source[part].Rows...)
	}
	rows := p.exporter.Next(former, p.Rules)
	var writes []func()
	sameNames := p.oneIn(2) || !p.Rules.delivers()
	for left := 1 + p.dice.IntN(3); left > 0; left-- {
		name, size := p.newName(folder), len(rows)
		if sameNames && len(old) > 0 {
			name, old = old[0], old[1:]
		}
		if left > 1 {
			size = p.dice.IntN(len(rows) + 1)
		}
		writes, rows = append(writes, p.write(name, p.data(rows[:size]))), rows[size:]
	}
	if writes = append(writes, p.remove(old)...); p.oneIn(8) {
		writes = append(writes, func() { p.seal(folder) })
	}
	p.dice.Shuffle(len(writes), func(i, j int) { writes[i], writes[j] = writes[j], writes[i] })
	return slices.Concat(p.remove([]string{pick(p.dice, "", path.Join(folder, Marker))}), writes, []func(){func() { p.seal(folder) }})
}

// move gives parts new names, in the same folder or another.
func (p *Producer) move(parts []string, folder string) []func() {
	writes := p.remove(parts)
	for _, part := range parts {
		writes = append(writes, p.write(p.newName(folder), p.Source[part]))
	}
	return append(writes, func() { p.seal(folder) })
}

func (p *Producer) newName(folder string) string {
	if p.names++; p.oneIn(6) {
		folder += "/x"
	}
	return fmt.Sprintf("%s/%s%d%s", folder, pick(p.dice, "p", "Q"), p.names, p.Rules.Extension())
}

func (p *Producer) data(rows []Row) File {
	p.past = append(p.past, p.Rules.Data(p.dice, rows))
	return p.past[len(p.past)-1]
}

func (p *Producer) write(name string, file File) func() {
	if file.Time = 0; p.Rules.Delivery.Quiet && p.oneIn(3) {
		file.Time = Now
	}
	return func() { p.Put(name, file) }
}

func (p *Producer) remove(paths []string) (writes []func()) {
	for _, name := range paths {
		writes = append(writes, func() { p.Delete(name) })
	}
	return writes
}

// seal does what makes a delivery complete.
func (p *Producer) seal(folder string) {
	d := p.Rules.Delivery
	for _, part := range p.Source.Parts(folder) {
		if file := p.Source[part]; file.Time == Now && !p.oneIn(5) {
			file.Time = 0 // as if the quiet time had passed
			p.Put(part, file)
		}
	}
	if d.Marker && (!d.Quiet || p.oneIn(2) || !p.Source.has(path.Join(folder, Marker))) {
		p.Put(path.Join(folder, Marker), File{})
	}
	if d.Listed {
		p.Put(path.Join(folder, List), p.list(folder))
	}
}

// list names the folder's parts, but perhaps one fewer or one of another folder.
func (p *Producer) list(folder string) File {
	parts, all := p.Source.Parts(folder), p.Source.Parts(".")
	switch {
	case len(parts) == 0 || p.oneIn(15):
		return File{Text: `{"entries": [{"url": "`, Broken: true}
	case len(parts) > 1 && p.oneIn(6):
		parts = parts[1:]
	case p.oneIn(4):
		parts = append(parts, pick(p.dice, all...))
	}
	list := File{Names: map[string]int{}}
	style := pick(p.dice, "entries", "dataFiles", "text")
	for _, part := range parts {
		if list.Names[part] = -1; style == "entries" {
			list.Names[part] = len(p.Source[part].Text) + pick(p.dice, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1)
		}
	}
	var items []string
	for _, part := range slices.Sorted(maps.Keys(list.Names)) {
		item := pick(p.dice, "", "file://") + path.Join(p.Dir, part)
		if relative, below := strings.CutPrefix(part, folder+"/"); below && p.oneIn(2) {
			item = relative
		}
		items = append(items, map[string]string{
			"entries":   fmt.Sprintf(`{"url": %q, "meta": {"content_length": %d}}`, item, list.Names[part]),
			"dataFiles": fmt.Sprintf("%q", item),
			"text":      item,
		}[style])
	}
	if list.Text = strings.Join(items, "\n"); style != "text" {
		list.Text = fmt.Sprintf(`{%q: [%s]}`, style, strings.Join(items, ", "))
	}
	return list
}
