package source

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/objstore"
)

const (
	// A bucket is tried at most this often, and for this long.
	tryEvery   = 10 * time.Second
	tryTimeout = 5 * time.Second

	// tryPrefix is one that no file has, so listing it costs next to nothing.
	tryPrefix = "_orderly-is-this-reachable/"
)

// bucket is the name of the service that has the files.
const bucket = "its bucket"

// service is a bucket or a source of events.
type service struct {
	name   string
	source string // that it serves; empty for every bucket
}

func (s service) serves(source *config.Table) bool {
	return s.source == source.Source || s.source == "" && inBucket(source.Source)
}

// nameFor says which of a table's `sources` it serves, unless that is all of them.
func (s service) nameFor(source *config.Table) string {
	switch {
	case source.Mount == "" || s.source == "":
		return s.name
	case s.name == bucket:
		return "the bucket of source " + source.SourceName()
	}
	return s.name + " for source " + source.SourceName()
}

// Reach knows which buckets and sources of events cannot be reached. It is safe for concurrent use.
type Reach struct {
	buckets map[string]*objstore.Store // by source

	mu     sync.Mutex
	faults map[service]string
	began  time.Time     // of the last try of the buckets
	tried  chan struct{} // closed once that is over
}

// NewReach contacts nothing yet.
func NewReach(ctx context.Context, tables []*config.Table) (r *Reach, err error) {
	r = &Reach{buckets: map[string]*objstore.Store{}, faults: map[service]string{}}
	for _, location := range inBuckets(tables) {
		if r.buckets[location], err = objstore.Open(ctx, location); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// inBuckets returns the location of each of the tables' sources that is in one, once.
func inBuckets(tables []*config.Table) (locations []string) {
	for _, table := range tables {
		for _, source := range table.AllSources() {
			if inBucket(source.Source) && !slices.Contains(locations, source.Source) {
				locations = append(locations, source.Source)
			}
		}
	}
	return locations
}

func inBucket(source string) bool { return strings.HasPrefix(source, "s3://") }

// note takes a nil error for a service that was reached.
func (r *Reach) note(s service, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.faults, s); err != nil {
		r.faults[s] = err.Error()
	}
}

// TryBuckets lists each, unless that was done just now, and returns a channel that
// is closed once all have answered or failed. Between runs, nothing else asks them.
func (r *Reach) TryBuckets() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.began) < tryEvery {
		return r.tried
	}
	tried := make(chan struct{})
	r.began, r.tried = time.Now(), tried
	go func() {
		defer close(tried)
		ctx, cancel := context.WithTimeout(context.Background(), tryTimeout)
		defer cancel()
		var trying sync.WaitGroup
		for source, store := range r.buckets {
			trying.Go(func() {
				err := store.ListPrefix(ctx, tryPrefix, func(string) bool { return false }, func(objstore.Object) error { return nil })
				r.note(service{bucket, source}, err)
			})
		}
		trying.Wait()
	}()
	return tried
}

// Outages returns those that concern any of a table's sources.
func (r *Reach) Outages(table *config.Table) (outages []status.Outage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s, fault := range r.faults {
		for _, source := range table.AllSources() {
			if s.serves(source) {
				outages = append(outages, status.Outage{Service: s.nameFor(source), Error: fault})
			}
		}
	}
	slices.SortFunc(outages, func(a, b status.Outage) int { return strings.Compare(a.Service, b.Service) })
	return slices.Compact(outages)
}
