// Package fileorder ranks files and deliveries as `file_order` says, and knows
// when the rank of two is sure.
package fileorder

import (
	"encoding/binary"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// Order is a value of `file_order`.
type Order config.FileOrder

// Export is a file or a delivery.
type Export struct {
	Name    string
	Written time.Time    // of its newest part
	LastDay calendar.Day // the last on which it has rows; only Uncertainty needs it
}

// Rank orders files as its bytes compare. The parts of a delivery lie together.
// It is stored, so its form must never change.
type Rank string

// The first byte of a Rank puts the exports into these classes, the least first.
const (
	historyClass = 0
	undatedClass = 1
	datedClass   = 2
)

// Rank returns the rank of one part of an export. For a file that stands alone, part is its name.
func (o Order) Rank(e Export, part string) Rank {
	if isHistory(e.Name) {
		return Rank(append([]byte{historyClass}, nameKey(e.Name)...))
	}
	rank := []byte{undatedClass}
	if instant, dated := o.instant(e); dated {
		const signBit = 1 << 63 // flipped, so that times before 1970 sort first
		rank = binary.BigEndian.AppendUint64([]byte{datedClass}, uint64(instant.UnixMicro())^signBit)
	}
	rank = append(rank, nameKey(e.Name)...)
	if part != e.Name {
		rank = append(rank, nameKey(part)...)
	}
	return Rank(rank)
}

// Admits reports whether the order can rank a name. One that is a date's spelling needs such a date in the name.
func (o Order) Admits(name string) bool {
	_, dated := o.instant(Export{Name: name})
	return dated || config.FileOrder(o) == config.ByName || isHistory(name)
}

// instant returns the time by which an export ranks before its name does.
func (o Order) instant(e Export) (time.Time, bool) {
	switch config.FileOrder(o) {
	case config.ByName:
		return time.Time{}, false
	case config.ByTime:
		return e.Written.Truncate(time.Microsecond), true // as PostgreSQL keeps it
	}
	return value.FindTime(e.Name, string(o))
}

// isHistory reports whether `extract` wrote the file from a table without a cursor.
func isHistory(name string) bool {
	return strings.HasPrefix(name, config.HistoryPrefix) && strings.HasSuffix(name, ".parquet")
}

const paddedDigits = 8

var (
	digits = regexp.MustCompile(`[0-9]+`)
	// extensions are those of formats, compression and encryption. Ranks are stored, so the list is fixed.
	extensions = strings.Fields(".csv .tsv .psv .txt .jsonl .ndjson .json .parquet .avro .xlsx .zip .gz .zst .bz2 .xz .snappy .pgp .gpg .asc")
)

// nameKey sorts by the stem with its numbers padded, and then by the whole name.
func nameKey(name string) string { return padded(stem(name)) + "\x00" + name + "\x00" }

func stem(name string) string {
	for slices.Contains(extensions, strings.ToLower(path.Ext(name))) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// padded puts zeros before each number, so that part-9 sorts before part-10.
func padded(text string) string {
	return digits.ReplaceAllStringFunc(text, func(number string) string {
		return strings.Repeat("0", max(paddedDigits-len(number), 0)) + number
	})
}
