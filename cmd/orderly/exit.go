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
		return tables.exitCode()
	}
	_, isMisuse := errors.AsType[*config.Error](err)
	switch {
	case err == nil:
		return exitDone
	case isMisuse:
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

// tableErrors is the errors of several tables.
type tableErrors []error

// exitCode returns the code, among those of the errors, that comes first in precedence.
func (t tableErrors) exitCode() int {
	for _, code := range precedence {
		if slices.ContainsFunc(t, func(err error) bool { return exitCode(err) == code }) {
			return code
		}
	}
	return exitFailed
}

func (t tableErrors) Error() string {
	lines := make([]string, len(t))
	for i, err := range t {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\norderly: ")
}

// outcomes collects how a command went for each table.
type outcomes struct {
	errors    tableErrors
	attention bool
}

func (o *outcomes) add(table string, status ingest.Status, err error) {
	if err != nil {
		o.errors = append(o.errors, fmt.Errorf("%s: %w", table, err))
	}
	o.attention = o.attention || status == ingest.Attention
}

// commandError returns the error with which the command ends. The worker's
// own error, runErr, counts only if no table has one.
func (o *outcomes) commandError(runErr error) error {
	switch {
	case len(o.errors) > 0:
		return o.errors
	case runErr == nil && o.attention:
		return errAttention
	}
	return runErr
}
