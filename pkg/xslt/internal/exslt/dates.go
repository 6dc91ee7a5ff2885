package exslt

import (
	"math"
	"slices"
	"time"

	"harvest/pkg/internal/temporal"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
)

type moment = temporal.Moment

func datesModule() module {
	var (
		// From the most precise to the least.
		withYear    = []temporal.Kind{temporal.DateTime, temporal.Date, temporal.GYearMonth, temporal.GYear}
		withDate    = withYear[:2]
		withMonth   = append(withYear[:3:3], temporal.GMonthDay, temporal.GMonth)
		withDay     = append(withYear[:2:2], temporal.GMonthDay, temporal.GDay)
		withClock   = []temporal.Kind{temporal.DateTime, temporal.Time}
		monthName   = func(m moment) string { return time.Month(m.Month).String() }
		weekdayName = func(m moment) string { return time.Weekday(m.Weekday() % 7).String() }
	)
	return module{
		"date-time":            text("", func(c call) string { return c.Moment().String() }).using(xpeval.UsesRun),
		"date":                 textOf(withDate, func(m moment) string { return m.As(temporal.Date).String() }),
		"time":                 textOf(withClock, func(m moment) string { return m.As(temporal.Time).String() }),
		"month-name":           textOf(withMonth, monthName),
		"month-abbreviation":   textOf(withMonth, func(m moment) string { return monthName(m)[:3] }),
		"day-name":             textOf(withDate, weekdayName),
		"day-abbreviation":     textOf(withDate, func(m moment) string { return weekdayName(m)[:3] }),
		"year":                 numberOf(withYear, func(m moment) int32 { return m.Year }),
		"month-in-year":        numberOf(withMonth, func(m moment) uint8 { return m.Month }),
		"week-in-year":         numberOf(withDate, moment.ISOWeek),
		"week-in-month":        numberOf(withDate, func(m moment) int { return (int(m.Day)-m.Weekday()+6)/7 + 1 }),
		"day-in-year":          numberOf(withDate, moment.YearDay),
		"day-in-month":         numberOf(withDay, func(m moment) uint8 { return m.Day }),
		"day-of-week-in-month": numberOf(withDate, func(m moment) uint8 { return (m.Day-1)/7 + 1 }),
		"day-in-week":          numberOf(withDate, func(m moment) int { return m.Weekday()%7 + 1 }),
		"hour-in-day":          numberOf(withClock, func(m moment) uint8 { return m.Hour }),
		"minute-in-hour":       numberOf(withClock, func(m moment) uint8 { return m.Minute }),
		"second-in-minute":     numberOf(withClock, func(m moment) float64 { return seconds(int64(m.Second), m.Nano) }),
		"leap-year":            item("?o", xdm.AnyAtomic, func(c call) xdm.Item { return leapYear(c, withYear) }).using(xpeval.UsesRun),
		"seconds":              number("?o", func(c call) float64 { return toSeconds(c, withYear) }).using(xpeval.UsesRun),
		"duration":             text("?o", toDuration).using(xpeval.UsesRun),
		"add":                  text("oo", func(c call) string { return add(c, withYear) }),
		"difference":           text("oo", func(c call) string { return difference(c, withYear) }),
		"add-duration":         text("oo", func(c call) string { return sum(xdm.Sequence{xdm.NewString(c.str(0)), xdm.NewString(c.str(1))}) }),
		"sum":                  text("n", func(c call) string { return sum(c.items(0)) }),
	}
}

// moment reads an argument as one of the kinds. If it is left out, it is now.
func (c call) moment(i int, kinds []temporal.Kind) (moment, bool) {
	if i >= len(c.args) {
		return c.Moment(), true
	}
	s := c.str(i)
	for _, kind := range kinds {
		if m, err := temporal.Parse(kind, s); err == nil {
			return m, true
		}
	}
	return moment{}, false
}

func textOf(kinds []temporal.Kind, part func(moment) string) *function {
	return text("?o", func(c call) string {
		if m, ok := c.moment(0, kinds); ok {
			return part(m)
		}
		return ""
	}).using(xpeval.UsesRun)
}

func numberOf[T uint8 | int32 | int | float64](kinds []temporal.Kind, part func(moment) T) *function {
	return number("?o", func(c call) float64 {
		if m, ok := c.moment(0, kinds); ok {
			return float64(part(m))
		}
		return math.NaN()
	}).using(xpeval.UsesRun)
}

func leapYear(c call, kinds []temporal.Kind) xdm.Item {
	m, ok := c.moment(0, kinds)
	if !ok {
		return xdm.NewDouble(math.NaN())
	}
	m.Month, m.Day = 12, 31
	return xdm.NewBoolean(m.YearDay() == 366)
}

func seconds(whole int64, nano int32) float64 { return (float64(whole)*1e9 + float64(nano)) / 1e9 }

func toSeconds(c call, kinds []temporal.Kind) float64 {
	if m, ok := c.moment(0, kinds); ok {
		whole, nano := m.Instant(0)
		return float64(whole) + seconds(0, nano)
	}
	if d, err := temporal.ParseDuration(temporal.AnyDuration, c.str(0)); err == nil && d.Months == 0 {
		return seconds(d.Secs, d.Nano)
	}
	return math.NaN()
}

// formatDuration gives "" for a failure, and for months and days of opposite signs.
func formatDuration(d temporal.Duration, err error) string {
	var zero temporal.Duration
	switch {
	case err != nil || d.As(temporal.YearMonth).Compare(zero)*d.As(temporal.DayTime).Compare(zero) < 0:
		return ""
	case d == zero:
		return "P0D"
	}
	return d.Format(temporal.AnyDuration)
}

func toDuration(c call) string {
	if len(c.args) == 0 {
		whole, nano := c.Moment().Instant(0)
		return formatDuration(temporal.Duration{Secs: whole, Nano: nano}, nil)
	}
	return formatDuration(temporal.Duration{Secs: 1}.Mul(c.num(0)))
}

func sum(durations xdm.Sequence) string {
	if len(durations) == 0 {
		return ""
	}
	var total temporal.Duration
	for _, it := range durations {
		d, err := temporal.ParseDuration(temporal.AnyDuration, it.String())
		if err == nil {
			total, err = total.Add(d)
		}
		if err != nil {
			return ""
		}
	}
	return formatDuration(total, nil)
}

// add keeps the form of the date, unless the result needs a more precise one.
func add(c call, kinds []temporal.Kind) string {
	m, ok := c.moment(0, kinds)
	d, err := temporal.ParseDuration(temporal.AnyDuration, c.str(1))
	if !ok || err != nil {
		return ""
	}
	exact, err := m.As(temporal.DateTime).Add(d)
	if err != nil {
		return ""
	}
	i := slices.Index(kinds, m.Kind)
	for exact.As(kinds[i]).Compare(exact, 0) != 0 {
		i--
	}
	return exact.As(kinds[i]).String()
}

// difference works at the precision of the less precise date.
func difference(c call, kinds []temporal.Kind) string {
	from, fromOK := c.moment(0, kinds)
	to, toOK := c.moment(1, kinds)
	if !fromOK || !toOK {
		return ""
	}
	kind := kinds[max(slices.Index(kinds, from.Kind), slices.Index(kinds, to.Kind))]
	from, to = from.As(kind), to.As(kind)
	if kind == temporal.GYear || kind == temporal.GYearMonth {
		return formatDuration(temporal.Duration{Months: int64(to.Year-from.Year)*12 + int64(to.Month) - int64(from.Month)}, nil)
	}
	return formatDuration(to.Sub(from, 0))
}
