package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// printJSON prints each item on a line of its own.
func printJSON[T any](a *app, items ...T) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	for _, item := range items {
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	return nil
}

// say prints a line of results.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stdout, oneLine(fmt.Sprintf(format, args...)))
}

// printable spells out control characters other than line ends, so that a
// file's name or content cannot drive the terminal.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func oneLine(text string) string { return strings.ReplaceAll(printable(text), "\n", `\n`) }

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// progressBar draws a run's progress if a person is watching.
func (a *app) progressBar() func(table string, done, total int64) {
	if !term.IsTerminal(int(a.stderr.Fd())) {
		return nil
	}
	var bar *progressbar.ProgressBar
	return func(table string, done, total int64) {
		if done == 0 {
			bar = progressbar.NewOptions64(total,
				progressbar.OptionSetDescription(table), progressbar.OptionSetWriter(a.stderr), progressbar.OptionShowBytes(true),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set64(done) // a bar that cannot be drawn is no reason to stop
	}
}
