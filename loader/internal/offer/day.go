package offer

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// dayRecord is the work on the rows of one day.
type dayRecord struct {
	*recorder
	*index.Day
	changes  []Change // by number
	lostBest []int64  // by number, the withdrawn file that was the row's best source; nil if none was
}

// update brings the rows of a day in line with the files that now contain them.
func (r *recorder) update(ctx context.Context, date calendar.Day, matched matchedDay) error {
	d := &dayRecord{recorder: r, Day: r.Days.Grown(date, matched.size), changes: make([]Change, matched.size)}
	d.leave()
	for _, m := range r.regroupedOn(date) {
		d.rejoin(m)
	}
	for _, file := range matched.files {
		if file.Former {
			d.joinFormer(file)
		} else {
			d.join(file)
		}
	}
	if err := d.requireCopies(matched.files); err != nil {
		return err
	}
	d.noteOverlaps(matched.duplicates)
	if err := d.findBestSources(ctx); err != nil {
		return err
	}
	if r.table.Replaces {
		d.updateReplaced()
		d.noteLosers(matched.files)
	}
	if err := d.remember(ctx); err != nil {
		return err
	}
	r.Changes[date] = packChanges(d.changes)
	r.Days.Put(d.Day)
	return nil
}

// leave orphans the rows whose best source is withdrawn.
func (d *dayRecord) leave() {
	for _, m := range d.Withdrawn[d.Date] {
		change := Left | d.changeOfRank(m.ID)
		for number := range m.Rows(len(d.Rows)) {
			d.changes[number] |= change
		}
	}
	if len(d.Withdrawal.Files) == 0 {
		return
	}
	isWithdrawn := index.MemoLast(func(file int64) bool {
		_, withdrawn := d.Withdrawal.Files[file]
		return withdrawn
	})
	for number := range d.Rows {
		row := &d.Rows[number]
		best := d.Best(row).File
		if row.Size > 0 && !row.Remembered && isWithdrawn(best) {
			if d.lostBest == nil {
				d.lostBest = make([]int64, len(d.Rows))
			}
			d.lostBest[number] = best
			row.Orphaned = true
		}
	}
}

// offerer returns a function that makes a line of the file a row's best source, unless the row has a greater one.
func (d *dayRecord) offerer(file int64) func(row *index.Row, line int64) {
	outranks := index.MemoLast(func(other int64) bool { return d.order[file].File > d.order[other].File })
	return func(row *index.Row, line int64) {
		best := d.Best(row)
		isLaterLine := best.File == file && line > best.Line
		if row.Orphaned || outranks(best.File) || isLaterLine {
			d.SetBest(row, index.Place{File: file, Line: line})
		}
	}
}

// rejoin gives a regrouped file its rows back.
func (d *dayRecord) rejoin(m index.Membership) {
	offer := d.offerer(m.ID)
	for number, place := range m.Rows(len(d.Rows)) {
		if row := &d.Rows[number]; row.Size > 0 {
			offer(row, place.Line)
			d.changes[number] |= Joined
		}
	}
	d.Joined[d.Date] = append(d.Joined[d.Date], m)
}

// join records what a staged file contains.
func (d *dayRecord) join(file matchedFile) {
	members := index.NewMembers()
	offer := d.offerer(file.ID)
	ofFile := Joined | d.changeOfRank(file.ID)
	hasRows := false
	for m := range file.matches() {
		row := &d.Rows[m.number]
		d.changes[m.number] |= ofFile | d.takeCopy(file, m)
		hasOtherCount := m.siblings == 0 || m.siblings != row.Siblings
		if hasOtherCount && !m.added {
			d.changes[m.number] |= OtherSiblings
			if file.Each { // a record has a count only while every file has it whole
				row.Siblings = 0
			}
		}
		if d.Witness.Seeking() {
			d.noteMeeting(row, file.ID)
		}
		offer(row, m.line)
		members.Add(m.number, m.line)
		hasRows = true
	}
	if hasRows || d.isSnapshot(file) {
		d.Joined[d.Date] = append(d.Joined[d.Date], members.Of(file.File.File))
	}
}

// isSnapshot reports whether the file has a membership on the day even without rows.
func (d *dayRecord) isSnapshot(file matchedFile) bool {
	return d.Date == table.NoDay && file.Replaces == config.ReplacesTable
}

// takeCopy takes in the values that were sent for a row, if any. They are to be written if the row is new, or if
// the stored copy is not to be trusted.
func (d *dayRecord) takeCopy(file matchedFile, m *match) (change Change) {
	row := &d.Rows[m.number]
	returns := row.Remembered && !file.Former
	switch {
	case !m.sent && returns:
		row.Remembered = false
		row.Replaced = false
		return Flipped
	case !m.sent:
		return 0
	case m.added || returns: // as it was just read, it gets the origin that any new row would
		if returns {
			d.ObsoleteSuperseded.Add(d.Day, row)
		}
		change = Added
		*row = index.Row{Size: m.rows, Siblings: m.siblings, Dropped: m.dropped, Orphaned: true}
	case d.isDoubted(file, row) && !d.changes[m.number].IsStaged():
		change = Rewritten
		row.Edit = index.Untouched
		if row.Visible > 0 {
			d.ObsoleteVisible.Add(d.Day, row)
		}
		if row.Superseded() > 0 {
			d.ObsoleteSuperseded.Add(d.Day, row)
		}
	case file.Former:
		d.hasCopies = true
		return 0
	default:
		d.hasCopies = true
	}
	row.Passed = !m.dropped && !m.warned
	if change == 0 {
		return 0
	}
	d.SetOrigin(row, index.Place{File: file.Origin, Line: m.line})
	d.Written.Add(d.Day, row)
	if m.repeat {
		change |= KeyRepeat
	}
	return change
}

// isDoubted reports whether a stored row is to be written again for a file that contains it.
func (d *dayRecord) isDoubted(file matchedFile, row *index.Row) bool {
	isRead := !d.Staged.FromStore
	mendsEdit := isRead && row.Edit != index.Untouched
	return !file.Former && (file.Cleared || mendsEdit)
}

// requireCopies has the batch start over if a row is to be written again, but Stage has left it out. It does so if
// it expects a copy from another file, which then fails to load, or if the row was still trusted at the time.
func (d *dayRecord) requireCopies(files []matchedFile) error {
	anyEdited := slices.ContainsFunc(d.Rows, func(row index.Row) bool { return row.Edit != index.Untouched })
	for _, file := range files {
		if !file.Cleared && !anyEdited {
			continue
		}
		for m := range file.matches() {
			if d.isDoubted(file, &d.Rows[m.number]) && !d.changes[m.number].IsStaged() {
				return table.ErrStartOver
			}
		}
	}
	return nil
}

// findBestSources finds a best source for each row that has lost its own, among the files that are not in the
// batch.
func (d *dayRecord) findBestSources(ctx context.Context) error {
	keepsRank := index.MemoLast(d.keepsRank)
	sought := 0
	for number, lost := range d.lostBest {
		row := &d.Rows[number]
		if lost == 0 {
			continue
		}
		if !row.Orphaned && keepsRank(sourceChange{was: lost, is: d.Best(row).File}) {
			d.lostBest[number] = 0
			continue
		}
		d.changes[number] |= Demoted
		sought++
	}
	if sought == 0 || !d.table.Shares { // else no other file contains them
		return nil
	}
	memberships, err := index.Memberships(ctx, d.table, d.Date, nil)
	for i := 0; i < len(memberships) && sought > 0; i++ {
		offer := d.offerer(memberships[i].ID)
		for number, place := range memberships[i].Rows(len(d.Rows)) {
			if d.lostBest[number] != 0 {
				offer(&d.Rows[number], place.Line) // again, if the file has it on a later line too
			}
		}
		for number := range memberships[i].Rows(len(d.Rows)) {
			if d.lostBest[number] != 0 {
				d.lostBest[number] = 0
				sought--
			}
		}
	}
	return err
}

// sourceChange is the file that was a row's best source, and the one that the batch offers in its place.
type sourceChange struct{ was, is int64 }

// keepsRank reports whether no file outside the batch can stand between a row's old best source and its new.
func (d *dayRecord) keepsRank(files sourceChange) bool {
	if d.changeOfRank(files.was).Has(Reranked) {
		return false
	}
	was, is := d.order[files.was], d.order[files.is]
	old := d.before[files.was]
	hasWholeExport := old != nil && !d.partial[old.Delivery]
	return is.File >= was.File || is.Export == was.Export && hasWholeExport
}
