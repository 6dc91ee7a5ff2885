package xpeval

import (
	"harvest/pkg/internal/picture"
	"harvest/pkg/internal/temporal"
	"harvest/pkg/internal/xdm"
)

func (l library) addTemporals() {
	for name, t := range map[string]xdm.Type{"dateTime": xdm.DateTime, "date": xdm.Date, "time": xdm.Time} {
		l.addMomentFields(name, t)
		l.add("current-"+name, t.One(), func(*Call) Expr {
			return Expr{First: func(c *Context) xdm.Item { return xdm.MustCast(xdm.NewMoment(c.Moment()), t) }}
		}).using(UsesRun)
		l.add("adjust-"+name+"-to-timezone", t.Optional(), adjustToTimezone, t.Optional(), xdm.DayTimeDuration.Optional()).
			optionally(1).using(UsesRun)
		l.add("format-"+name, optionalString, formatMoment, t.Optional(), oneString, optionalString, optionalString, optionalString).
			optionally(3)
	}
	for i, name := range []string{"years", "months", "days", "hours", "minutes"} {
		l.add(name+"-from-duration", xdm.Integer.Optional(), unary(func(it xdm.Item) xdm.Item {
			years, months, days, hours, minutes := it.Duration().Fields()
			return xdm.NewInteger([...]int64{years, months, days, hours, minutes}[i])
		}), xdm.Duration.Optional())
	}
	l.add("seconds-from-duration", xdm.Decimal.Optional(), unary(func(it xdm.Item) xdm.Item {
		return xdm.NewDecimal(it.Duration().Seconds())
	}), xdm.Duration.Optional())
	l.add("implicit-timezone", xdm.DayTimeDuration.One(), func(*Call) Expr {
		return Expr{First: func(c *Context) xdm.Item { return zoneItem(c.Zone()) }}
	}).using(UsesRun)
	l.add("dateTime", xdm.DateTime.Optional(), func(call *Call) Expr {
		return *binary(xdm.DateTime, call.Args[0], call.Args[1], func(_ *Context, date, clock xdm.Item) xdm.Item {
			return xdm.NewMoment(xdm.Must(temporal.Combine(date.Moment(), clock.Moment())))
		})
	}, xdm.Date.Optional(), xdm.Time.Optional())
}

func (l library) addMomentFields(typeName string, t xdm.Type) {
	field := func(name string, result xdm.Type, get func(temporal.Moment) xdm.Item) {
		l.add(name+"-from-"+typeName, result.Optional(), unary(func(it xdm.Item) xdm.Item { return get(it.Moment()) }), t.Optional())
	}
	field("timezone", xdm.DayTimeDuration, func(m temporal.Moment) xdm.Item { return zoneItem(m.Zone) })
	if t != xdm.Time {
		field("year", xdm.Integer, func(m temporal.Moment) xdm.Item { return xdm.NewInteger(int64(m.Year)) })
		field("month", xdm.Integer, func(m temporal.Moment) xdm.Item { return xdm.NewInteger(int64(m.Month)) })
		field("day", xdm.Integer, func(m temporal.Moment) xdm.Item { return xdm.NewInteger(int64(m.Day)) })
	}
	if t != xdm.Date {
		field("hours", xdm.Integer, func(m temporal.Moment) xdm.Item { return xdm.NewInteger(int64(m.Hour)) })
		field("minutes", xdm.Integer, func(m temporal.Moment) xdm.Item { return xdm.NewInteger(int64(m.Minute)) })
		field("seconds", xdm.Decimal, func(m temporal.Moment) xdm.Item { return xdm.NewDecimal(m.Seconds()) })
	}
}

func zoneItem(z temporal.Zone) xdm.Item {
	if z == temporal.NoZone {
		return xdm.Item{}
	}
	return xdm.NewDuration(xdm.DayTimeDuration, z.Duration())
}

func adjustToTimezone(call *Call) Expr {
	return Expr{First: func(c *Context) xdm.Item {
		it, zone := call.Args[0].First(c), c.Zone()
		if !it.Exists() {
			return it
		}
		if len(call.Args) > 1 {
			zone = temporal.NoZone
			if offset := call.Args[1].First(c); offset.Exists() {
				zone = xdm.Must(temporal.ZoneOf(offset.Duration()))
			}
		}
		return xdm.NewMoment(it.Moment().In(zone))
	}}
}

func formatMoment(call *Call) Expr {
	if n := len(call.Args); n != 2 && n != 5 {
		raiseWrongArity(call.Name, n)
	}
	format := prepared(call, call.Args[1], Constant(), func(text, _ string) (*picture.Date, error) { return picture.ParseDate(text) })
	language, calendar, place := call.optionalString(2), call.optionalString(3), call.optionalString(4)
	return Expr{First: func(c *Context) xdm.Item {
		it := call.Args[0].First(c)
		if !it.Exists() {
			return it
		}
		return xdm.NewString(c.made(xdm.Must(format(c).Format(it.Moment(), language.Str(c), calendar.Str(c), place.Str(c)))))
	}}
}
