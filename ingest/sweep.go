package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// sweep lists every source in full, and does what each file needs.
func (p planner) sweep(ctx context.Context) error {
	p.total.FilesListed, p.total.FilesSkipped = 0, 0
	var files []*file
	for _, source := range p.cfg.AllSources() {
		more, err := p.differing(ctx, source)
		if pg.IsFromStore(err) && ctx.Err() == nil {
			p.total.noteUnreadable(source.Mount, err)
		}
		if err := p.giveUp(ctx, source, err); err != nil {
			return err
		}
		files = append(files, more...)
	}
	if err := p.execute(ctx, files); err != nil {
		return err
	}
	for _, source := range p.cfg.AllSources() {
		if !p.total.of(source).isDown {
			p.total.readings.Swept = append(p.total.readings.Swept, source.Mount)
		}
	}
	return nil
}

// everyFile returns a unit for each file that is in some source or has been.
func (p planner) everyFile(ctx context.Context) (units []plan.Unit, err error) {
	for _, source := range p.cfg.AllSources() {
		l, err := p.survey(ctx, source, plan.All)
		if err != nil {
			return nil, err
		}
		units = append(units, l.Files()...)
	}
	return units, nil
}

// survey lists all of a source.
func (p planner) survey(ctx context.Context, source *config.Table, scope plan.Scope) (l *listing, err error) {
	err = p.retry(ctx, func() (err error) {
		l, err = p.list(ctx, source, source.Mount, scope)
		return err
	})
	if err != nil {
		return nil, err
	}
	p.total.FilesListed += l.Listed
	p.total.FilesSkipped += l.skipped
	l.unmatched.warn(&p.total.warnings)
	return l, nil
}

// differing returns each file of a source that differs from the manifest.
func (p planner) differing(ctx context.Context, source *config.Table) ([]*file, error) {
	scope := plan.Changed
	if p.options.Atomic {
		scope = plan.ChangedOrRejected
	}
	l, err := p.survey(ctx, source, scope)
	if err != nil {
		return nil, err
	}
	if err := p.retry(ctx, func() error { return p.noteWaiting(ctx, l.Survey) }); err != nil {
		return nil, err
	}
	if err := p.retry(ctx, func() error { return p.noteDeferred(ctx, source, nil, l.Deferred) }); err != nil {
		return nil, err
	}
	if l.Listed == 0 {
		p.total.warnings.general(fmt.Sprintf("the listing is empty: no file in %s matches (%d skipped)", source.Source, l.skipped))
	}
	work := l.Sweep(p.removesGone(source), p.options.AllowMassDelete)
	facts := p.total.of(source)
	facts.removes = p.removesGone(source) && len(work.HeldBack) == 0
	facts.gone = l.Gone()
	if len(work.HeldBack) > 0 {
		err = p.underLock(ctx, func(tx pgx.Tx) error { return p.book.HoldBack(ctx, tx, work.HeldBack) })
	}
	reshaped := slices.ContainsFunc(work.Units, func(u plan.Unit) bool { return u.Present() && u.File.Reshaped })
	settingsChanged := reshaped || p.total.adopted
	warnOfGone(&p.total.warnings, work.Units, settingsChanged && p.aim != toCarry)
	return filesOf(work.Units), err
}
