package value

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"

	"github.com/orderly/orderly/internal/config"
)

// A spreadsheet keeps a date as its serial number: the days since 1900 or 1904, and the part of a day.

var (
	errLooksSerial = errors.New("is not a date, but may be a spreadsheet's serial number for one; if so, set `date_format: serial` on the column")
	errNotSerial   = errors.New("is not the serial number of a date, which `date_format` asks for")

	serialNumber = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	likelySerial = regexp.MustCompile(`^[2-6]\d{4}([.,]\d+)?$`) // from 1954 to 2091
)

// IsSerial reports whether a number is in the range of serial numbers.
func IsSerial(number float64) bool { return 0 <= number && number < 1e7 }

// LooksSerial reports whether text may be the serial number of a day within a lifetime from now.
func LooksSerial(text []byte) bool { return likelySerial.Match(text) }

// SerialCell returns the date or time of a serial number. It rounds to the millisecond, which is as fine as Excel's times go.
func SerialCell(serial float64, from1904 bool) Cell {
	epoch := 25569.0 // the serial number of 1970-01-01
	switch {
	case from1904:
		epoch = 24107
	case serial < 60: // Excel believes in 29 February 1900
		serial++
	}
	cell := Cell{Kind: WallClock, Int: int64(math.Round((serial-epoch)*microsPerDay/1000)) * 1000}
	if cell.Int%microsPerDay == 0 {
		cell.Kind = Date
	}
	return cell
}

func (e *Encoder) serialMoment(text []byte) (moment, error) {
	if !serialNumber.Match(text) {
		return moment{}, errNotSerial
	}
	serial, err := strconv.ParseFloat(string(bytes.Replace(text, []byte(","), []byte("."), 1)), 64)
	if err != nil || serial < 1 || !IsSerial(serial) {
		return moment{}, errNotSerial
	}
	cell := SerialCell(serial, e.format == config.SerialDates1904)
	return e.moment(&cell)
}
