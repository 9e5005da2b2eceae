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
	// A bucket is probed at most this often, and for this long.
	probeEvery   = 10 * time.Second
	probeTimeout = 5 * time.Second

	// probePrefix is a prefix that no file has, so listing it costs next to nothing.
	probePrefix = "_orderly-is-this-reachable/"
)

// bucketService is the name of the service that has a table's files.
const bucketService = "its bucket"

// service is a bucket or a source of events.
type service struct {
	name   string
	source string // the location that it serves; empty if it serves every bucket
}

func (s service) serves(source *config.Table) bool {
	servesEveryBucket := s.source == ""
	return s.source == source.Source || (servesEveryBucket && inBucket(source.Source))
}

// nameFor names the service for a table's status. If the table has several
// `sources` and the service is for only one of them, the name says which.
func (s service) nameFor(source *config.Table) string {
	switch {
	case source.Mount == "" || s.source == "":
		return s.name
	case s.name == bucketService:
		return "the bucket of source " + source.SourceName()
	}
	return s.name + " for source " + source.SourceName()
}

// Reach knows which buckets and sources of events cannot be reached. It is safe for concurrent use.
type Reach struct {
	buckets map[string]*objstore.Store // by source

	mu     sync.Mutex
	faults map[service]string
	began  time.Time     // when the last probe of the buckets began
	probed chan struct{} // closed once that probe is over
}

// NewReach returns a Reach for the tables' buckets. It makes no request yet.
func NewReach(ctx context.Context, tables []*config.Table) (r *Reach, err error) {
	r = &Reach{buckets: map[string]*objstore.Store{}, faults: map[service]string{}}
	for _, location := range inBuckets(tables) {
		if r.buckets[location], err = objstore.Open(ctx, location); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// inBuckets returns the locations of the tables' sources that are in a bucket, each once.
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

// note records how the last attempt to reach a service ended.
func (r *Reach) note(s service, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		delete(r.faults, s)
		return
	}
	r.faults[s] = err.Error()
}

// ProbeBuckets finds out which buckets can be reached, since between runs nothing
// else asks them. It starts no probe if one began just now. The channel is
// closed once every bucket has answered or failed.
func (r *Reach) ProbeBuckets() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.began) < probeEvery {
		return r.probed
	}
	probed := make(chan struct{})
	r.began = time.Now()
	r.probed = probed
	go func() {
		defer close(probed)
		r.probe()
	}()
	return probed
}

func (r *Reach) probe() {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	admitNone := func(string) bool { return false }
	var probing sync.WaitGroup
	for source, store := range r.buckets {
		probing.Go(func() {
			err := store.ListPrefix(ctx, probePrefix, admitNone, func(objstore.Object) error { return nil })
			r.note(service{name: bucketService, source: source}, err)
		})
	}
	probing.Wait()
}

// Outages returns the services that any of a table's sources needs, and that cannot be reached.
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
