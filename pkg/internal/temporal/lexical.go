package temporal

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"harvest/pkg/internal/errcode"
)

// A reader consumes a lexical form. After a mistake it stays bad, so callers
// check once, at the end.
type reader struct {
	rest     string
	bad      bool
	overflow bool
}

func newReader(s string) reader { return reader{rest: strings.Trim(s, " \t\r\n")} }

func (r *reader) require(ok bool) { r.bad = r.bad || !ok }

func (r *reader) accept(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *reader) expect(prefix string) { r.require(r.accept(prefix)) }

func (r *reader) digits() string {
	n := 0
	for n < len(r.rest) && '0' <= r.rest[n] && r.rest[n] <= '9' {
		n++
	}
	digits := r.rest[:n]
	r.rest = r.rest[n:]
	return digits
}

func (r *reader) twoDigits(lo, hi uint8) uint8 {
	d := r.digits()
	if len(d) != 2 {
		r.bad = true
		return lo
	}
	n := (d[0]-'0')*10 + d[1] - '0'
	r.require(lo <= n && n <= hi)
	return n
}

// fraction reads an optional fraction of a second, dropping what is finer than
// a nanosecond.
func (r *reader) fraction() (nano int32) {
	if !r.accept(".") {
		return 0
	}
	d := r.digits()
	r.require(d != "")
	for i := range 9 {
		nano *= 10
		if i < len(d) {
			nano += int32(d[i] - '0')
		}
	}
	return nano
}

func (r *reader) year() int32 {
	negative := r.accept("-")
	d := r.digits()
	r.require(len(d) == 4 && d != "0000" || len(d) > 4 && d[0] != '0')
	if len(d) > 9 {
		r.overflow = true
		return referenceYear
	}
	n, _ := strconv.ParseInt(d, 10, 32) // only "" fails, and is already marked bad
	if negative {
		n = -n
	}
	return int32(n)
}

func (r *reader) clock(m *Moment) {
	m.Hour = r.twoDigits(0, 24)
	r.expect(":")
	m.Minute = r.twoDigits(0, 59)
	r.expect(":")
	m.Second = r.twoDigits(0, 59)
	m.Nano = r.fraction()
	r.require(m.Hour < 24 || m.Minute == 0 && m.Second == 0 && m.Nano == 0)
}

func (r *reader) zone() Zone {
	if r.rest == "" {
		return NoZone
	}
	if r.accept("Z") {
		return 0
	}
	west := r.accept("-")
	r.require(west || r.accept("+"))
	z := Zone(r.twoDigits(0, 14)) * 60
	r.expect(":")
	z += Zone(r.twoDigits(0, 59))
	r.require(z <= maxZone)
	if west {
		return -z
	}
	return z
}

func errLexical(s, typeName string) error {
	return errcode.New("FORG0001", "%.100q is not a valid %s", s, typeName)
}

// Parse reads the lexical form of a kind, ignoring space around it.
func Parse(k Kind, s string) (Moment, error) {
	r, has, m := newReader(s), kinds[k], Moment{}.As(k)
	if has.year {
		m.Year = r.year()
	} else if k != Time {
		r.expect("-")
	}
	if has.month || has.day {
		r.expect("-")
	}
	if has.month {
		m.Month = r.twoDigits(1, 12)
	}
	if has.day {
		r.expect("-")
		m.Day = r.twoDigits(1, uint8(daysIn(astronomical(m.Year), time.Month(m.Month))))
	}
	if k == DateTime {
		r.expect("T")
	}
	if has.clock {
		r.clock(&m)
	}
	m.Zone = r.zone()
	switch {
	case r.bad || r.rest != "":
		return Moment{}, errLexical(s, has.name)
	case r.overflow:
		return Moment{}, errYearOverflow()
	case m.Hour == 24:
		return m.Add(Duration{}) // carries into the next day
	}
	return m, nil
}

// String returns the canonical form, in the value's own zone.
func (m Moment) String() string {
	has := kinds[m.Kind]
	b := make([]byte, 0, 48)
	if m.Kind != Time && (!has.year || m.Year < 0) {
		b = append(b, '-')
	}
	if has.year {
		b = appendPadded(b, abs(int64(m.Year)), 4)
	}
	if has.month || has.day {
		b = append(b, '-')
	}
	if has.month {
		b = appendPadded(b, int64(m.Month), 2)
	}
	if has.day {
		b = appendPadded(append(b, '-'), int64(m.Day), 2)
	}
	if m.Kind == DateTime {
		b = append(b, 'T')
	}
	if has.clock {
		b = appendPadded(b, int64(m.Hour), 2)
		b = appendPadded(append(b, ':'), int64(m.Minute), 2)
		b = appendPadded(append(b, ':'), int64(m.Second), 2)
		b = appendFraction(b, m.Nano)
	}
	return string(m.Zone.appendTo(b))
}

// String returns Z, an offset such as -05:00, or nothing for [NoZone].
func (z Zone) String() string { return string(z.appendTo(nil)) }

func (z Zone) appendTo(b []byte) []byte {
	switch {
	case z == NoZone:
		return b
	case z == 0:
		return append(b, 'Z')
	case z < 0:
		b, z = append(b, '-'), -z
	default:
		b = append(b, '+')
	}
	b = appendPadded(b, int64(z/60), 2)
	return appendPadded(append(b, ':'), int64(z%60), 2)
}

func appendPadded(b []byte, n int64, width int) []byte {
	for power := int64(10); width > 1; power, width = power*10, width-1 {
		if n < power {
			b = append(b, '0')
		}
	}
	return strconv.AppendInt(b, n, 10)
}

func appendFraction(b []byte, nano int32) []byte {
	if nano == 0 {
		return b
	}
	return bytes.TrimRight(appendPadded(append(b, '.'), int64(nano), 9), "0")
}

// field reads a number followed by its designator, if that comes next, and adds
// it to total in the given unit.
func (r *reader) field(designator string, unit int64, total *int64) {
	before := r.rest
	d := r.digits()
	if d == "" || !r.accept(designator) {
		r.rest = before
		return
	}
	r.accumulate(d, unit, total)
}

func (r *reader) accumulate(digits string, unit int64, total *int64) {
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n > (math.MaxInt64-*total)/unit {
		r.overflow = true
		return
	}
	*total += n * unit
}

// ParseDuration reads the lexical form of a kind, ignoring space around it.
func ParseDuration(k DurationKind, s string) (Duration, error) {
	var d Duration
	r := newReader(s)
	negative := r.accept("-")
	r.expect("P")
	r.require(r.rest != "")
	if k != DayTime {
		r.field("Y", 12, &d.Months)
		r.field("M", 1, &d.Months)
	}
	if k != YearMonth {
		r.field("D", secsPerDay, &d.Secs)
		if r.accept("T") {
			r.require(r.rest != "")
			r.field("H", 3600, &d.Secs)
			r.field("M", 60, &d.Secs)
			if seconds := r.digits(); seconds != "" {
				r.accumulate(seconds, 1, &d.Secs)
				d.Nano = r.fraction()
				r.expect("S")
			}
		}
	}
	switch {
	case r.bad || r.rest != "":
		return Duration{}, errLexical(s, k.String())
	case r.overflow:
		return Duration{}, errDurationOverflow()
	case negative:
		return d.Neg(), nil
	}
	return d, nil
}

// Format returns the canonical form of d, which only for zero depends on the kind.
func (d Duration) Format(k DurationKind) string {
	if d == (Duration{}) {
		if k == YearMonth {
			return "P0M"
		}
		return "PT0S"
	}
	b := make([]byte, 0, 48)
	if d.Compare(Duration{}) < 0 {
		b, d = append(b, '-'), d.Neg()
	}
	b = append(b, 'P')
	years, months, days, hours, minutes := d.Fields()
	b = appendField(appendField(appendField(b, years, 'Y'), months, 'M'), days, 'D')
	if d.Secs%secsPerDay != 0 || d.Nano != 0 {
		b = appendField(appendField(append(b, 'T'), hours, 'H'), minutes, 'M')
	}
	if d.Secs%60 != 0 || d.Nano != 0 {
		b = append(appendFraction(strconv.AppendInt(b, d.Secs%60, 10), d.Nano), 'S')
	}
	return string(b)
}

func appendField(b []byte, n int64, designator byte) []byte {
	if n == 0 {
		return b
	}
	return append(strconv.AppendInt(b, n, 10), designator)
}
