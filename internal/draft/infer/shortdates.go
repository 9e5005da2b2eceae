package infer

import (
	"bytes"
	"cmp"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
)

var shortDate = regexp.MustCompile(`^(\d\d)([-/.])(?:0[1-9]|1[0-2])[-/.]([0-2]\d|3[01])( \d\d?:\d\d)?(:\d\d)?$`)

// shortDates is what the numbers of dates like 26/01/05 have shown, in all the
// files together. The loader has only one file to go by.
type shortDates struct {
	format              string // the `date_format` that reads them with the year first
	unlike              bool   // some date cannot be read so
	first, second, last uint64 // a bit for each number seen there
}

func (d *shortDates) add(text []byte) {
	if len(text) < 3 || !slices.ContainsFunc(text[1:3], isDateSeparator) {
		d.unlike = true
		return
	}
	if numbers := bytes.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }); len(numbers) > 2 {
		d.first |= bit(numbers[0])
		d.second |= bit(numbers[1])
		d.last |= bit(numbers[2])
	}
	if d.unlike {
		return
	}
	m := shortDate.FindSubmatch(text)
	if m == nil {
		d.unlike = true
		return
	}
	separator, minutes, seconds := string(m[2]), m[4], m[5]
	format := "%y" + separator + "%m" + separator + "%d"
	if minutes != nil {
		format += " %H:%M"
	}
	if seconds != nil {
		format += ":%S"
	}
	d.absorb(shortDates{format: format})
}

func isDateSeparator(b byte) bool { return b == '-' || b == '/' || b == '.' }

func bit(number []byte) uint64 {
	n, _ := strconv.Atoi(string(number))
	return 1 << min(n, 63)
}

func (d *shortDates) absorb(other shortDates) {
	d.format = cmp.Or(d.format, other.format)
	hasOtherFormat := other.format != "" && other.format != d.format
	d.unlike = d.unlike || other.unlike || hasOtherFormat
	d.first |= other.first
	d.second |= other.second
	d.last |= other.last
}

// secondVariesMore hints that the second number is the day.
func (d *shortDates) secondVariesMore() bool {
	return bits.OnesCount64(d.second) > bits.OnesCount64(d.first)
}

// yearIsFirst reports whether the first number varies too little to be the day.
// If it were, orders would come on one or two days of the month, over many years.
func (d *shortDates) yearIsFirst() bool {
	first, last := bits.OnesCount64(d.first), bits.OnesCount64(d.last)
	return !d.unlike && first <= 2 && last >= first+2
}

// yearIsLast reports whether the last number varies too little to be the day.
func (d *shortDates) yearIsLast() bool {
	first, last := bits.OnesCount64(d.first), bits.OnesCount64(d.last)
	if last == 1 {
		return first > 1
	}
	return last == 2 && first >= last+2
}
