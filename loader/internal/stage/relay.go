package stage

// relay passes rows to another goroutine, a parcel at a time. One large file can
// then be decoded on one core while its rows are digested on another.
type relay struct {
	parcel      *parcel
	full, empty chan *parcel
	done        chan struct{}
}

type parcel struct {
	rows []row
	data []byte
	err  error // of the writing so far
}

const (
	parcels    = 16
	parcelRows = 1024
)

// newRelay calls write for each row in turn, until that fails.
func newRelay(write func(*row) error) *relay {
	r := &relay{parcel: &parcel{}, full: make(chan *parcel, parcels), empty: make(chan *parcel, parcels), done: make(chan struct{})}
	for range parcels - 1 {
		r.empty <- &parcel{}
	}
	go func() {
		defer close(r.done)
		var err error
		for p := range r.full {
			for i := 0; i < len(p.rows) && err == nil; i++ {
				err = write(&p.rows[i])
			}
			p.rows, p.data = p.rows[:0], p.data[:0]
			if cap(p.data) > 4*chunkBytes {
				*p = parcel{} // it had a huge row
			}
			p.err = err
			r.empty <- p
		}
	}()
	return r
}

// pass hands over a copy of a row. It returns the error of a row that was passed earlier, if there is one.
func (r *relay) pass(next *row) error {
	p := r.parcel
	start := len(p.data)
	p.data = append(p.data, next.data...) // the decoder reuses its memory
	p.rows = append(p.rows, *next)
	p.rows[len(p.rows)-1].data = p.data[start:]
	if len(p.rows) == parcelRows || len(p.data) >= chunkBytes {
		r.full <- p
		r.parcel = <-r.empty
	}
	return r.parcel.err
}

// close returns when every row has been written.
func (r *relay) close() {
	r.full <- r.parcel
	close(r.full)
	<-r.done
}
