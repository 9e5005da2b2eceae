package main

import (
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progressBar draws a run's progress if a person is watching. The bar stops just
// short of its end, and stays while the last rows are written.
func (a *app) progressBar() func(table string, done, total int64) {
	if !term.IsTerminal(int(a.stderr.Fd())) {
		return nil
	}
	return func(table string, done, total int64) {
		if done == 0 {
			a.clearBar()
			a.bar = progressbar.NewOptions64(total+1,
				progressbar.OptionSetDescription(table+": reading"), progressbar.OptionSetWriter(a.stderr),
				progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true),
				progressbar.OptionSetRenderBlankState(true))
		}
		_ = a.bar.Set64(done) // a bar that cannot be drawn is no reason to stop
		if done == total {
			a.bar.Describe(table + ": finishing")
		}
	}
}

func (a *app) clearBar() {
	if a.bar != nil {
		_ = a.bar.Clear()
		a.bar = nil
	}
}
