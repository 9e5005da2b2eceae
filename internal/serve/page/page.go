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

// policy would keep a file's name harmless even if it escaped its escaping.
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

// Waiting returns those of the others that have an incomplete delivery.
func (c Content) Waiting() []status.Report {
	return slices.DeleteFunc(slices.Clone(c.Reports), func(r status.Report) bool { return !r.Well() || len(r.Waiting) == 0 })
}

// Tables returns them in that order, and then the rest.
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
	return pending{title, label, all[:min(len(all), status.MaxProblems)], len(all)}
}

type piece struct {
	Text string
	Code bool
}

// code finds what a message has between backticks. Its first branch passes over a
// quoted value, whose backticks are data, as are those within a word.
var code = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B` + "`([^`\n]+)`" + `\B`)

func pieces(text string) (all []piece) {
	done := 0
	for _, match := range code.FindAllStringSubmatchIndex(text, -1) {
		if match[2] >= 0 {
			all, done = append(all, piece{Text: text[done:match[0]]}, piece{text[match[2]:match[3]], true}), match[1]
		}
	}
	return append(all, piece{Text: text[done:]})
}
