package value

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/orderly/orderly/internal/config"
)

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 24 * 60 * 60
	microsPerDay    = secondsPerDay * microsPerSecond
	postgresEpoch   = 946684800 * microsPerSecond // 2000-01-01
	firstMicro      = -62135596800 * microsPerSecond
	endMicro        = 253402300800 * microsPerSecond // 10000-01-01
)

var (
	errNotDate    = errors.New("is not a date in a known spelling (`date_format` can describe another)")
	errNoSuchDate = errors.New("is no date or time on the calendar")
	errYearFirst  = errors.New("is no date unless it starts with its year; if it does, set a `date_format` such as \"%y/%m/%d\" on the column")
	errYearRange  = errors.New("is outside the years 1 to 9999")
)

// moment is a reading of a clock, in microseconds since 1970.
type moment struct {
	micros int64
	isUTC  bool // else it is on the wall clock of the table's zone
}

func (e *Encoder) date(dst []byte, c *Cell) ([]byte, error) {
	m, err := e.moment(c)
	if err != nil {
		return nil, err
	}
	if m.isUTC {
		m.micros = e.zone.wallClock(m.micros)
	}
	return append32(dst, int32(floorDiv(m.micros-postgresEpoch, microsPerDay))), nil
}

func (e *Encoder) timestamp(dst []byte, c *Cell) ([]byte, error) {
	m, err := e.moment(c)
	wantsUTC := e.typ.Kind == config.Timestamptz
	switch {
	case err != nil:
		return nil, err
	case wantsUTC && !m.isUTC:
		m.micros = e.zone.instant(m.micros)
	case !wantsUTC && m.isUTC:
		m.micros = e.zone.wallClock(m.micros)
	}
	return append64(dst, m.micros-postgresEpoch), nil
}

func (e *Encoder) moment(c *Cell) (moment, error) {
	switch c.Kind {
	case Text, String:
		if e.format == "" {
			if m, ok := parseISO(c.Bytes); ok {
				return m, nil
			}
		}
		return e.spelledMoment(trim(c.Bytes))
	case Date, WallClock, Instant, Int96:
		if c.Int < firstMicro || c.Int >= endMicro {
			return moment{}, errYearRange
		}
		isUTC := c.Kind == Instant || c.Kind == Int96 && e.typ.Kind == config.Timestamptz
		return moment{micros: c.Int, isUTC: isUTC}, nil
	default: // a number may be 20260131, or what date_format describes
		e.digits = c.AppendText(e.digits[:0])
		return e.spelledMoment(e.digits)
	}
}

func (e *Encoder) spelledMoment(text []byte) (moment, error) {
	s := dateScanner{rest: text}
	if config.IsSerialFormat(e.format) {
		return e.serialMoment(text)
	}
	if e.format != "" {
		if !s.formatted(e.format) || len(s.rest) > 0 {
			return moment{}, fmt.Errorf("does not fit `date_format` %q", e.format)
		}
		return s.moment(&e.zone)
	}
	if !s.anySpelling() {
		if LooksSerial(text) {
			return moment{}, errLooksSerial
		}
		return moment{}, errNotDate
	}
	evidence := s.guessOrder(e.spelling.choice)
	m, err := s.moment(&e.zone)
	switch {
	case errors.Is(err, errNoSuchDate) && s.short.mayStartWithYear():
		return m, errYearFirst
	case err != nil:
		return m, err
	}
	return m, cmp.Or(e.year.admit(&s), e.spelling.admit(evidence))
}

// HasClock reports whether a date, in a spelling that needs no date_format,
// gives a time of day and an offset from UTC.
func HasClock(c *Cell) (clock, offset bool) {
	if !c.IsText() {
		return c.Kind != Date, c.Kind == Instant || c.Kind == Int96
	}
	s := dateScanner{rest: trim(c.Bytes)}
	return s.anySpelling() && s.hasClock, s.hasOffset || s.zoneName != nil
}

// IsDate reports whether text is a date in a spelling that needs no date_format, in either order of day and month.
func IsDate(text []byte) bool {
	s := dateScanner{rest: trim(text)}
	if !s.anySpelling() {
		return false
	}
	s.guessOrder(neutral)
	_, exists := epochDay(s.year, s.month, s.day)
	return exists
}

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}
