package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitAttention   = 3
	exitTemporary   = 75
	exitInterrupted = 130
)

// precedence says which exit code counts when tables end differently.
var precedence = []int{exitUsage, exitInterrupted, exitFailed, exitTemporary, exitAttention, exitDone}

// errAttention ends a command whose output has said what needs attention.
var errAttention = errors.New("the data needs attention")

func usage(err error) error { return &config.Error{Err: err} }

func exitCode(err error) int {
	if tables, ok := errors.AsType[tableErrors](err); ok {
		return precedence[slices.IndexFunc(precedence, func(code int) bool {
			return slices.ContainsFunc(tables, func(err error) bool { return exitCode(err) == code })
		})]
	}
	switch _, misuse := errors.AsType[*config.Error](err); {
	case err == nil:
		return exitDone
	case misuse:
		return exitUsage
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, ingest.ErrTemporary) || pg.Transient(err):
		return exitTemporary
	case errors.Is(err, errAttention):
		return exitAttention
	}
	return exitFailed
}

// tableErrors holds the errors of several tables.
type tableErrors []error

func (t tableErrors) Error() string {
	lines := make([]string, len(t))
	for i, err := range t {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\norderly: ")
}

// ending collects how a command went for each table.
type outcomes struct {
	errors    tableErrors
	attention bool
}

func (e *outcomes) add(table string, status ingest.Status, err error) {
	if err != nil {
		e.errors = append(e.errors, fmt.Errorf("%s: %w", table, err))
	}
	e.attention = e.attention || status == ingest.Attention
}

// or returns the command's error, which is early if no table was reached.
func (e *outcomes) or(early error) error {
	switch {
	case len(e.errors) > 0:
		return e.errors
	case early == nil && e.attention:
		return errAttention
	}
	return early
}
