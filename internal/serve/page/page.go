// Package page renders the status page: one HTML document, with no scripts and
// no outside assets. It shows what package status has found, and judges nothing.
package page

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/manifest/arrivals"
)

// policy is the Content-Security-Policy. It keeps markup in a file's name
// harmless, even if the template should fail to escape it.
const policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

//go:embed page.html page.css
var files embed.FS

var document = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"number":  humanize.Comma,
	"stamp":   status.Stamp,
	"heatMap": newHeatMap,
	"took":    took,
	"words":   func(kind string) string { return strings.ReplaceAll(kind, "_", " ") },
	"pieces":  pieces,
	"pending": newPending,
}).ParseFS(files, "page.html", "page.css"))

// Content is what the page shows.
type Content struct {
	Now     time.Time
	Reports []status.Report

	Fault string // why there are no reports
	Down  bool   // that is because the database cannot be reached
}

// Troubled returns the tables that need someone to look.
func (c Content) Troubled() []status.Report {
	return slices.DeleteFunc(slices.Clone(c.Reports), status.Report.Well)
}

// Waiting returns the tables that are well, but have an incomplete delivery.
func (c Content) Waiting() []status.Report {
	return slices.DeleteFunc(slices.Clone(c.Reports), func(r status.Report) bool { return !r.Well() || len(r.Waiting) == 0 })
}

// Tables returns the troubled tables, then the waiting ones, and then the rest.
func (c Content) Tables() []status.Report {
	rest := slices.DeleteFunc(slices.Clone(c.Reports), func(r status.Report) bool { return !r.Well() || len(r.Waiting) > 0 })
	return slices.Concat(c.Troubled(), c.Waiting(), rest)
}

// Write sends the page. If it fails, it has sent nothing.
func Write(w http.ResponseWriter, content Content) error {
	var html bytes.Buffer
	if err := document.Execute(&html, content); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if content.Fault != "" {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = html.WriteTo(w) // this fails only if the browser has left
	return nil
}

func took(run status.Run) string {
	if run.FinishedAt == nil {
		return ""
	}
	d := run.FinishedAt.Sub(run.StartedAt)
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

// pending is a list of exports that have not loaded.
type pending struct {
	Title, Label string
	Shown        []arrivals.Pending
	All          int
}

func newPending(title, label string, all []arrivals.Pending) pending {
	shown := all[:min(len(all), status.MaxProblems)]
	return pending{Title: title, Label: label, Shown: shown, All: len(all)}
}

// piece is a stretch of a message that is shown either as text or as code.
type piece struct {
	Text string
	Code bool
}

// code finds what a message has between backticks. Its first branch passes over a
// quoted value, whose backticks are data, as are those within a word.
var code = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B` + "`([^`\n]+)`" + `\B`)

// pieces splits a message into text and code.
func pieces(text string) (all []piece) {
	done := 0
	for _, match := range code.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[0], match[1]
		codeStart, codeEnd := match[2], match[3]
		if isQuotedValue := codeStart < 0; isQuotedValue {
			continue
		}
		all = append(all, piece{Text: text[done:start]}, piece{Text: text[codeStart:codeEnd], Code: true})
		done = end
	}
	return append(all, piece{Text: text[done:]})
}
