package model

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
)

// Orders is how many orders a Producer knows.
const Orders = 8

// Shops are the first folders of a Producer's paths.
var Shops = []string{"n", "S"}

// subfolder is where some of a folder's parts go, so that not all lie beside their marker.
const subfolder = "/x"

// Producer writes exports as jobs do: part by part, with the marker or list
// last. Jobs may overlap, and files expire meanwhile.
type Producer struct {
	Folder
	Rules Rules

	dice     *rand.Rand
	exporter *Exporter
	folders  []string
	jobs     [][]func() // the writes that each unfinished job has yet to do
	past     []File     // every data file so far
	names    int        // how many names it has made up
}

// NewProducer returns a producer whose exports suit the rules.
func NewProducer(dice *rand.Rand, dir string, rules Rules) *Producer {
	p := &Producer{
		Folder:   Folder{Dir: dir, Source: Source{}, Written: Archive{}},
		Rules:    rules,
		dice:     dice,
		exporter: rules.Layout.Exporter(dice, Orders, 2),
	}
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
	rows := other.Source[part].Rows
	folder := strings.TrimSuffix(path.Dir(part), subfolder)
	other.Delete(part)
	if !slices.Contains(p.folders, folder) {
		folder = p.folders[0]
	}
	p.write(p.newName(folder), p.data(rows))()
	p.seal(folder)
}

func (p *Producer) oneIn(n int) bool { return oneIn(p.dice, n) }

// Step starts a job or goes on with one, and mostly sees it to its end.
func (p *Producer) Step() {
	if len(p.jobs) == 0 || p.oneIn(3) {
		p.jobs = append(p.jobs, p.job(pick(p.dice, p.folders...)))
	}
	job := p.jobs[len(p.jobs)-1]
	p.jobs = p.jobs[:len(p.jobs)-1]
	if p.oneIn(4) && len(job) > 1 {
		done := 1 + p.dice.IntN(len(job)-1)
		p.jobs = slices.Insert(p.jobs, 0, job[done:])
		job = job[:done]
	}
	for _, write := range job {
		write()
	}
}

// jobKinds has each kind as often as it is to be picked.
var jobKinds = strings.Fields("export export export append append correct correct repeat restore move spoil expire expire expire unseal seal")

// job picks something to do to a folder, and returns its writes.
func (p *Producer) job(folder string) []func() {
	parts := p.Source.Parts(folder)
	if len(parts) == 0 {
		return p.export(folder, nil)
	}
	part := pick(p.dice, parts...)
	file := p.Source[part]
	seal := func() { p.seal(folder) }
	switch pick(p.dice, jobKinds...) {
	case "export":
		return p.export(folder, parts)
	case "append":
		firstRows := file.Rows[:min(4, len(file.Rows))]
		return []func(){p.write(p.newName(folder), p.data(firstRows)), seal}
	case "correct":
		corrected := p.exporter.Next(file.Rows, p.Rules)
		return []func(){p.write(part, p.data(corrected)), seal}
	case "repeat":
		return []func(){p.write(part, file), seal}
	case "restore":
		return []func(){p.write(part, pick(p.dice, p.past...)), seal}
	case "move":
		return p.move(pick(p.dice, []string{part}, parts), pick(p.dice, p.folders...))
	case "spoil":
		cutOff := File{Text: "id,day\n1,\"2025-01-01\n", Broken: true}
		return []func(){p.write(part, pick(p.dice, cutOff, File{})), seal}
	case "expire":
		return p.remove(pick(p.dice, []string{part}, []string{part}, parts))
	case "unseal":
		return p.remove([]string{path.Join(folder, Marker), path.Join(folder, List)})
	}
	return []func(){seal}
}

// export writes a folder anew. Now and then the marker or list is written too early.
func (p *Producer) export(folder string, old []string) []func() {
	var former []Row
	for _, part := range old {
		former = append(former, p.Source[part].Rows...)
	}
	seal := func() { p.seal(folder) }
	writes := p.replaceParts(folder, old, p.exporter.Next(former, p.Rules))
	if p.oneIn(8) {
		writes = append(writes, seal)
	}
	p.dice.Shuffle(len(writes), func(i, j int) { writes[i], writes[j] = writes[j], writes[i] })
	// Half the jobs start by removing the marker. Removing "" does nothing.
	start := p.remove([]string{pick(p.dice, "", path.Join(folder, Marker))})
	return slices.Concat(start, writes, []func(){seal})
}

// replaceParts splits the rows among one to three parts, under new names or the old ones, and removes the other old parts.
func (p *Producer) replaceParts(folder string, old []string, rows []Row) (writes []func()) {
	reusesNames := p.oneIn(2) || !p.Rules.delivers()
	for left := 1 + p.dice.IntN(3); left > 0; left-- {
		name := p.newName(folder)
		if reusesNames && len(old) > 0 {
			name, old = old[0], old[1:]
		}
		size := len(rows)
		if left > 1 {
			size = p.dice.IntN(len(rows) + 1)
		}
		writes = append(writes, p.write(name, p.data(rows[:size])))
		rows = rows[size:]
	}
	return append(writes, p.remove(old)...)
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
	p.names++
	if p.oneIn(6) {
		folder += subfolder
	}
	return fmt.Sprintf("%s/%s%d%s", folder, pick(p.dice, "p", "Q"), p.names, p.Rules.Extension())
}

func (p *Producer) data(rows []Row) File {
	file := p.Rules.Data(p.dice, rows)
	p.past = append(p.past, file)
	return file
}

func (p *Producer) write(name string, file File) func() {
	file.Time = 0
	if p.Rules.Delivery.Quiet && p.oneIn(3) {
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
	if d.Marker {
		// With a quiet time, an old marker will do once that has passed.
		marker := path.Join(folder, Marker)
		keepsOldMarker := d.Quiet && !p.oneIn(2) && p.Source.has(marker)
		if !keepsOldMarker {
			p.Put(marker, File{})
		}
	}
	if d.Listed {
		p.Put(path.Join(folder, List), p.list(folder))
	}
}
