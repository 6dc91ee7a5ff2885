// Package temporal implements the dates, times and durations of XML Schema 1.0
// with XPath's operations on them. The calendar is the proleptic Gregorian,
// without a year zero, and seconds are kept to the nanosecond.
package temporal

import (
	"cmp"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"

	"harvest/pkg/internal/errcode"
)

// Kind says which fields of a [Moment] have meaning.
type Kind uint8

// The kinds are named after their XML Schema types.
const (
	DateTime Kind = iota
	Date
	Time
	GYearMonth
	GYear
	GMonthDay
	GDay
	GMonth
)

var kinds = [...]struct {
	name                    string
	year, month, day, clock bool
}{
	DateTime:   {"xs:dateTime", true, true, true, true},
	Date:       {"xs:date", true, true, true, false},
	Time:       {"xs:time", false, false, false, true},
	GYearMonth: {"xs:gYearMonth", true, true, false, false},
	GYear:      {"xs:gYear", true, false, false, false},
	GMonthDay:  {"xs:gMonthDay", false, true, true, false},
	GDay:       {"xs:gDay", false, false, true, false},
	GMonth:     {"xs:gMonth", false, true, false, false},
}

func (k Kind) String() string { return kinds[k].name }

const (
	maxYear       = 999_999_999
	referenceYear = 1972 // a leap year, so that --02-29 is a day
	secsPerDay    = 86400
	nanosPerSec   = 1_000_000_000
)

// Zone is a time zone in minutes east of UTC.
type Zone int16

// NoZone is the zone of a value that has none.
const NoZone Zone = math.MinInt16

const maxZone = 14 * 60

// ZoneOf returns the zone that is d ahead of UTC.
func ZoneOf(d Duration) (Zone, error) {
	if d.Months != 0 || d.Nano != 0 || d.Secs%60 != 0 || d.Secs < -maxZone*60 || d.Secs > maxZone*60 {
		return NoZone, errcode.New("FODT0003", "%s is not a time zone: whole minutes up to 14 hours are needed", d.Format(AnyDuration))
	}
	return Zone(d.Secs / 60), nil
}

// Duration returns how far z is ahead of UTC.
func (z Zone) Duration() Duration { return Duration{Secs: int64(z) * 60} }

// Moment is a date, a time, both, or part of a date. The fields that its kind
// lacks are those of 1972-01-01T00:00:00.
type Moment struct {
	Year                             int32
	Nano                             int32
	Month, Day, Hour, Minute, Second uint8
	Kind                             Kind
	Zone                             Zone
}

// FromTime returns t as a dateTime in its own zone.
func FromTime(t time.Time) Moment {
	_, offset := t.Zone()
	zone := Zone(offset / 60)
	return fromWall(t.UTC().Add(time.Duration(zone)*time.Minute), DateTime, zone)
}

// wall returns what a clock in the value's own zone shows, as if it were UTC.
func (m Moment) wall() time.Time {
	return time.Date(astronomical(m.Year), time.Month(m.Month), int(m.Day),
		int(m.Hour), int(m.Minute), int(m.Second), int(m.Nano), time.UTC)
}

// astronomical numbers the year before 1 as 0, as package time does.
func astronomical(year int32) int {
	if year < 0 {
		year++
	}
	return int(year)
}

func fromWall(t time.Time, k Kind, z Zone) Moment {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	if year <= 0 {
		year--
	}
	return Moment{
		Year: int32(year), Month: uint8(month), Day: uint8(day),
		Hour: uint8(hour), Minute: uint8(minute), Second: uint8(second), Nano: int32(t.Nanosecond()), Zone: z,
	}.As(k)
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// As casts m to another kind, dropping the fields that it lacks.
func (m Moment) As(k Kind) Moment {
	has := kinds[k]
	if !has.year {
		m.Year = referenceYear
	}
	if !has.month {
		m.Month = 1
	}
	if !has.day {
		m.Day = 1
	}
	if !has.clock {
		m.Hour, m.Minute, m.Second, m.Nano = 0, 0, 0, 0
	}
	m.Kind = k
	return m
}

// In returns the same instant in zone z. If either zone is absent, the clock
// stays as it is and only the zone changes.
func (m Moment) In(z Zone) Moment {
	if m.Zone == NoZone || z == NoZone {
		m.Zone = z
		return m
	}
	return fromWall(m.wall().Add(time.Duration(z-m.Zone)*time.Minute), m.Kind, z)
}

// Instant returns when m starts, counted from the Unix epoch. A value without a
// zone is taken to be in the implicit one.
func (m Moment) Instant(implicit Zone) (sec int64, nano int32) {
	sec = m.wall().Unix()
	if m.Zone != NoZone {
		sec -= int64(m.Zone) * 60
	} else if implicit != NoZone {
		sec -= int64(implicit) * 60
	}
	return sec, m.Nano
}

// Compare orders two values of one kind by their starting instants.
func (m Moment) Compare(o Moment, implicit Zone) int {
	mSec, mNano := m.Instant(implicit)
	oSec, oNano := o.Instant(implicit)
	return cmp.Or(cmp.Compare(mSec, oSec), cmp.Compare(mNano, oNano))
}

// Sub returns the time from o to m.
func (m Moment) Sub(o Moment, implicit Zone) (Duration, error) {
	mSec, mNano := m.Instant(implicit)
	oSec, oNano := o.Instant(implicit)
	return Duration{Secs: mSec, Nano: mNano}.Add(Duration{Secs: -oSec, Nano: -oNano})
}

// Add adds the months of d, keeping the day within its month, and then the
// seconds. A time wraps around at midnight.
func (m Moment) Add(d Duration) (Moment, error) {
	if m.Kind == Time {
		d.Months, d.Secs = 0, d.Secs%secsPerDay
	}
	const span = 2 * maxYear // a longer duration leaves the calendar from anywhere in it
	if abs(d.Months) <= span*12 && abs(d.Secs) <= span*366*secsPerDay {
		first := time.Date(astronomical(m.Year)+int(d.Months/12), time.Month(int64(m.Month)+d.Months%12), 1, 0, 0, 0, 0, time.UTC)
		day := min(int64(m.Day), int64(daysIn(first.Year(), first.Month())))
		clock := int64(m.Hour)*3600 + int64(m.Minute)*60 + int64(m.Second)
		t := time.Unix(first.Unix()+(day-1)*secsPerDay+clock+d.Secs, int64(m.Nano)+int64(d.Nano)).UTC()
		if -maxYear < t.Year() && t.Year() <= maxYear {
			return fromWall(t, m.Kind, m.Zone), nil
		}
	}
	return Moment{}, errYearOverflow()
}

func errYearOverflow() error {
	return errcode.New("FODT0001", "the year is beyond the limit of nine digits")
}

// Combine joins a date and a time, as fn:dateTime does.
func Combine(date, clock Moment) (Moment, error) {
	if clock.Zone == NoZone {
		clock.Zone = date.Zone
	} else if date.Zone != NoZone && date.Zone != clock.Zone {
		return Moment{}, errcode.New("FORG0008", "%s and %s have different time zones", date, clock)
	}
	clock.Kind, clock.Year, clock.Month, clock.Day = DateTime, date.Year, date.Month, date.Day
	return clock, nil
}

// Seconds returns the seconds field with its fraction.
func (m Moment) Seconds() *apd.Decimal { return decimalSeconds(int64(m.Second), m.Nano) }

// Weekday returns the day of the week, from 1 for Monday to 7.
func (m Moment) Weekday() int { return (int(m.wall().Weekday())+6)%7 + 1 }

// YearDay returns the day of the year, from 1.
func (m Moment) YearDay() int { return m.wall().YearDay() }

// ISOWeek returns the week of the year by ISO 8601.
func (m Moment) ISOWeek() int {
	_, week := m.wall().ISOWeek()
	return week
}
