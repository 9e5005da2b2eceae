package main

import (
	"flag"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

var shopSeed = flag.Uint64("shop-seed", 1, "seeds the shop whose nights are played")

const (
	nightsBefore = 5 // whose files the first load finds
	nightsPlayed = 60
	expiresAfter = 8 * 24 * time.Hour
)

// recipe is a place in the manual. What stands above a page's first section has no heading.
type recipe struct{ page, heading string }

// recipesIn returns the settings of each recipe of a page.
func recipesIn(t *testing.T, page string) map[recipe]string {
	t.Helper()
	found := map[recipe]string{}
	for i, text := range strings.Split(readFile(t, filepath.Join(repository, page)), "\n## ") {
		r := recipe{page: page}
		if i > 0 {
			r.heading, _, _ = strings.Cut(text, "\n")
		}
		for _, block := range configBlock.FindAllStringSubmatch(text, -1) {
			if found[r] != "" {
				t.Fatalf("%s has two recipes under %q", page, r.heading)
			}
			found[r] = block[1]
		}
	}
	return found
}

func TestEveryRecipeHasItsNights(t *testing.T) {
	played := map[recipe]bool{}
	for _, f := range feeds {
		played[f.recipe] = true
	}
	for _, page := range []string{exportersPage, lineItemsPage, extractPage, shopPage} {
		for r := range recipesIn(t, page) {
			if !played[r] {
				t.Errorf("no feed plays %q of %s", r.heading, page)
			}
		}
	}
}

func TestOrdinaryFeedsAreNeverHeld(t *testing.T) {
	testrig.SkipIfShort(t)
	t.Parallel()
	for name, f := range feeds {
		t.Run(name, func(t *testing.T) {
			p := newPlay(t, f)
			for p.night = 1; p.night <= nightsBefore+nightsPlayed; p.night++ {
				p.passNight()
			}
		})
	}
}

// play is a feed on its way from a shop to a table.
type play struct {
	*exporter
	feed     feed
	shop     *business
	worker   *ingest.Worker
	liveShop string // the database that `extract` reads

	night   int
	written map[string]time.Time
	delayed map[string]string // contents, by path
}

func newPlay(t *testing.T, f feed) *play {
	t.Helper()
	p := &play{
		exporter: &exporter{folder: newFolder(t), database: testrig.Database(t)},
		feed:     f,
		shop: &business{
			random:  rand.New(rand.NewPCG(*shopSeed, 0)),
			cancels: !f.cannotCancel,
			today:   time.Date(2025, time.November, 23, 0, 0, 0, 0, time.UTC),
		},
		written: map[string]time.Time{},
		delayed: map[string]string{},
	}
	settings := recipesIn(t, f.page)[f.recipe]
	for i := 0; i < len(f.edits); i += 2 {
		has(t, settings, f.edits[i])
	}
	if strings.Contains(settings, "${SHOP_URL}") {
		p.liveShop = testrig.Database(t)
	}
	places := []string{recipeSource, "in", recipeBucket, "in/", "${DATABASE_URL}", p.database, "${SHOP_URL}", p.liveShop}
	p.write("orderly.yaml", strings.NewReplacer(slices.Concat(f.edits, places)...).Replace(settings))
	testrig.Must(t, os.Mkdir(filepath.Join(p.dir, "in"), 0o700))

	cfg, err := ingest.LoadConfig(filepath.Join(p.dir, "orderly.yaml"))
	testrig.Must(t, err)
	p.worker, err = ingest.Open(t.Context(), cfg, ingest.Options{Logger: slog.New(slog.DiscardHandler)})
	testrig.Must(t, err)
	t.Cleanup(func() { testrig.Must(t, p.worker.Close()) })
	return p
}

// Of every ten nights, the third's files come two nights late, and the eighth's are corrected once they have loaded.
func (p *play) isLate() bool      { return p.night%10 == 3 }
func (p *play) catchesUp() bool   { return p.night%10 == 5 }
func (p *play) isCorrected() bool { return p.night%10 == 8 }

func (p *play) passNight() {
	p.shop.trade()
	p.clock = p.shop.today.Add(23 * time.Hour)
	p.feed.export(p)
	if p.catchesUp() {
		for _, path := range slices.Sorted(maps.Keys(p.delayed)) {
			p.upload(path, p.delayed[path])
		}
	}
	p.expire()
	if p.night <= nightsBefore && !p.feed.needsEachNight {
		return
	}
	p.sync()
	if p.feed.foreignKeys != "" && p.night == nightsBefore+1 {
		testrig.Query(p.t, p.database, sqlUnder(p.t, p.feed.page, p.feed.foreignKeys))
	}
	if p.isCorrected() {
		p.shop.amend()
		p.feed.export(p)
		p.sync()
	}
	if p.night%5 == 0 {
		p.compare()
	}
}

// upload writes a file now.
func (p *play) upload(path, content string) {
	p.put(path, content)
	p.written[path] = p.clock
	delete(p.delayed, path)
}

// send writes a file, unless tonight's are late.
func (p *play) send(path, content string) {
	if p.isLate() {
		p.delayed[path] = content
		return
	}
	p.upload(path, content)
}

// expire does what a bucket's lifecycle rule would.
func (p *play) expire() {
	for path, written := range p.written {
		if p.clock.Sub(written) > expiresAfter {
			p.remove(path)
			delete(p.written, path)
		}
	}
}

func (p *play) sync() {
	results, err := p.worker.Sync(p.t.Context(), ingest.SyncOptions{Atomic: p.feed.foreignKeys != ""})
	if err != nil {
		p.t.Fatalf("night %d: %v", p.night, err)
	}
	for _, r := range results {
		if r.Status != ingest.Success || len(r.Held) > 0 {
			p.t.Fatalf("night %d: %s ends in %s\nheld: %v\nrejected: %v", p.night, r.Table, r.Status, r.Held, r.Rejections)
		}
	}
}

func (p *play) compare() {
	for _, v := range p.feed.views {
		got := slices.Sorted(slices.Values(testrig.Query(p.t, p.database, v.query)))
		want := slices.Sorted(slices.Values(v.rows(p.shop)))
		if !slices.Equal(got, want) {
			p.t.Fatalf("night %d: %s\nhas %d rows, want %d\nextra: %q\nlacks: %q", p.night, v.query, len(got), len(want), without(got, want), without(want, got))
		}
	}
}

func without(rows, others []string) []string {
	return slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return slices.Contains(others, row) })
}
