package picture

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"harvest/pkg/internal/errcode"
	"harvest/pkg/internal/temporal"
)

const (
	dateComponents = "YMDdFWwE"
	timeComponents = "HhPmsf"
	anyComponents  = "ZzC"

	maxWidth = 1000 // more is a mistake, and would cost memory
)

// Date is a parsed picture of format-date, format-time or format-dateTime. It is
// safe for concurrent use.
type Date struct {
	markers []marker
	tail    string
}

// A marker is a variable such as [D1o,2-2] with the text before it.
type marker struct {
	before     string
	component  byte
	token      string // the first presentation modifier
	second     byte   // the second: o, t and so on
	numeral    numeral
	zoneByName bool // for [ZN], where a place gives the zone a name
	min, max   int  // 0 when open
}

func errDatePicture(picture, why string) error {
	return errcode.New("FOFD1340", "invalid date picture %.100q: %s", picture, why)
}

// ParseDate reads a picture.
func ParseDate(picture string) (*Date, error) {
	d := &Date{}
	var text strings.Builder
	for rest := picture; rest != ""; {
		switch c := rest[0]; {
		case c != '[' && c != ']':
			text.WriteByte(c)
			rest = rest[1:]
		case len(rest) > 1 && rest[1] == c:
			text.WriteByte(c)
			rest = rest[2:]
		default:
			inside, after, closed := strings.Cut(rest[1:], "]")
			if c == ']' || !closed {
				return nil, errDatePicture(picture, "a bracket is neither matched nor doubled")
			}
			m, err := parseMarker(strings.Join(strings.Fields(inside), ""))
			if err != nil {
				return nil, err
			}
			m.before, rest = text.String(), after
			d.markers = append(d.markers, m)
			text.Reset()
		}
	}
	d.tail = text.String()
	return d, nil
}

func parseMarker(s string) (marker, error) {
	if s == "" || strings.IndexByte(dateComponents+timeComponents+anyComponents, s[0]) < 0 {
		return marker{}, errDatePicture("["+s+"]", "unknown component")
	}
	m := marker{component: s[0], token: s[1:]}
	if i := strings.LastIndexByte(m.token, ','); i >= 0 {
		if !m.parseWidth(m.token[i+1:]) {
			return m, errDatePicture("["+s+"]", "the width is not min or min-max, from 1 to "+strconv.Itoa(maxWidth))
		}
		m.token = m.token[:i]
	}
	if last := len(m.token) - 1; last >= 0 && strings.IndexByte("atco", m.token[last]) >= 0 && m.token != "a" {
		m.token, m.second = m.token[:last], m.token[last]
	}
	return m, m.parseToken()
}

func (m *marker) parseWidth(width string) bool {
	bound := func(s string) (int, bool) {
		n, err := strconv.ParseUint(s, 10, 32)
		return int(n), s == "*" || err == nil && n > 0
	}
	lo, hi, hasMax := strings.Cut(width, "-")
	if !hasMax {
		hi = "*"
	}
	var minOK, maxOK bool
	m.min, minOK = bound(lo)
	m.max, maxOK = bound(hi)
	return minOK && maxOK && m.min <= maxWidth && (m.max == 0 || m.min <= m.max)
}

func isNameToken(token string) bool { return token == "N" || token == "n" || token == "Nn" }

func (m *marker) defaultToken() string {
	switch m.component {
	case 'F', 'C':
		return "Nn"
	case 'P':
		return "n"
	case 'E':
		return "N"
	case 'm', 's':
		return "01"
	case 'Z', 'z':
		return "01:01"
	}
	return "1"
}

// supports tells whether the component can be shown by its token.
func (m *marker) supports() bool {
	switch {
	case isNameToken(m.token):
		return strings.IndexByte("MFPCE", m.component) >= 0
	case strings.IndexByte("PCE", m.component) >= 0:
		return false
	case strings.ContainsFunc(m.token, unicode.IsDigit):
		return true
	case m.component == 'Z' || m.component == 'z':
		return m.token == "Z"
	}
	return m.component != 'f' && sequenceFor(m.token) != nil
}

func (m *marker) parseToken() (err error) {
	m.zoneByName = m.component == 'Z' && isNameToken(m.token)
	if !m.supports() {
		m.token = m.defaultToken()
	}
	digits := &m.numeral.digits
	if m.component == 'f' {
		*digits, err = parseDigits(m.token, true, "FOFD1340")
	} else {
		m.numeral, err = parseNumeral(m.token, "FOFD1340")
	}
	if m.component == 'Z' || m.component == 'z' {
		return err
	}
	// A pattern of several digits is a width too; one digit means any number.
	if digits.size() > 1 && (m.max == 0 && m.min <= digits.size() || m.max > 0 && m.max < digits.mandatory) {
		m.max = digits.size()
	}
	digits.mandatory = max(digits.mandatory, m.min)
	return err
}

// calendars are those that XSLT names. All but AD and ISO fall back to AD.
var calendars = [...]string{
	"AD", "AH", "AME", "AM", "AP", "AS", "BE", "CB", "CE", "CL", "CS", "EE", "FE", "ISO",
	"JE", "KE", "KY", "ME", "MS", "NS", "OS", "RS", "SE", "SH", "SS", "TE", "VE", "VS",
}

// Format writes a date, time or dateTime. A language other than English, or a
// calendar other than the Gregorian, is replaced, and the result says so as the
// specification asks. A place that names an IANA time zone moves the value there.
func (d *Date) Format(t temporal.Moment, language, calendar, place string) (string, error) {
	t, zoneName, err := atPlace(t, place)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	calendar = strings.TrimPrefix(calendar, "Q{}")
	if calendar != "" && calendar != "AD" && calendar != "ISO" {
		if !slices.Contains(calendars[:], calendar) && !strings.ContainsAny(calendar, ":{") {
			return "", errcode.New("FOFD1340", "unknown calendar %.100q", calendar)
		}
		b.WriteString("[Calendar: AD]")
	}
	if base, _, _ := strings.Cut(language, "-"); base != "" && !strings.EqualFold(base, "en") {
		b.WriteString("[Language: en]")
	}
	for i := range d.markers {
		m := &d.markers[i]
		if t.Kind == temporal.Time && strings.IndexByte(dateComponents, m.component) >= 0 ||
			t.Kind == temporal.Date && strings.IndexByte(timeComponents, m.component) >= 0 {
			return "", errcode.New("FOFD1350", "an %s has no component [%c]", t.Kind, m.component)
		}
		b.WriteString(m.before)
		if zoneName != "" && m.zoneByName {
			b.WriteString(zoneName)
		} else {
			m.write(&b, t)
		}
	}
	b.WriteString(d.tail)
	return b.String(), nil
}

// atPlace returns a value as the clocks of a place show it, and the name of
// their zone. A country code, or a value with no zone, changes nothing.
func atPlace(t temporal.Moment, place string) (temporal.Moment, string, error) {
	if !strings.Contains(place, "/") || t.Zone == temporal.NoZone {
		return t, "", nil
	}
	location, err := time.LoadLocation(place)
	if err != nil {
		return t, "", errcode.New("FOFD1340", "the time zone %.100q is not known on this machine", place)
	}
	seconds, _ := t.Instant(0)
	name, offset := time.Unix(seconds, 0).In(location).Zone()
	return t.In(temporal.Zone(offset / 60)), name, nil
}

func (m *marker) write(b *strings.Builder, t temporal.Moment) {
	start := b.Len()
	switch {
	case m.component == 'Z' || m.component == 'z':
		m.writeZone(b, t.Zone)
		return
	case m.component == 'f':
		m.numeral.digits.writeFraction(b, m.shorten(fmt.Sprintf("%09d", t.Nano)))
	case m.component == 'P': // not padded, as in Saxon
		b.WriteString(inCaseOf(m.token, m.name(t)))
		return
	case isNameToken(m.token):
		b.WriteString(inCaseOf(m.token, m.name(t)))
	default:
		m.numeral.write(b, strconv.Itoa(m.value(t)), m.second == 'o')
	}
	b.WriteString(strings.Repeat(" ", max(m.min-(b.Len()-start), 0)))
}

func (m *marker) shorten(s string) string {
	if 0 < m.max && m.max < len(s) {
		return s[:m.max]
	}
	return s
}

func (m *marker) name(t temporal.Moment) string {
	switch m.component {
	case 'M':
		return m.shorten(monthNames[t.Month-1])
	case 'F':
		name := dayNames[t.Weekday()-1]
		if m.shorten(name) == name || m.max < 3 {
			return m.shorten(name)
		}
		abbreviation := m.shorten(dayAbbreviations[t.Weekday()-1])
		if len(abbreviation) < m.min {
			return m.shorten(name)
		}
		return abbreviation
	case 'P':
		half := [...]string{"A", "P"}[t.Hour/12]
		if m.max == 0 || m.max >= 4 {
			return half + ".M."
		}
		return m.shorten(half + "m")
	case 'E':
		if t.Year < 0 {
			return "BC"
		}
		return "AD"
	}
	return "Gregorian"
}

func (m *marker) value(t temporal.Moment) int {
	switch m.component {
	case 'Y':
		year := int(max(t.Year, -t.Year))
		if digits := strconv.Itoa(year); 0 < m.max && m.max < len(digits) {
			year, _ = strconv.Atoi(digits[len(digits)-m.max:])
		}
		return year
	case 'M':
		return int(t.Month)
	case 'D':
		return int(t.Day)
	case 'd':
		return t.YearDay()
	case 'F':
		return t.Weekday()
	case 'W':
		return t.ISOWeek()
	case 'w':
		return weekOfMonth(t)
	case 'H':
		return int(t.Hour)
	case 'h':
		return (int(t.Hour)+11)%12 + 1
	case 'm':
		return int(t.Minute)
	}
	return int(t.Second)
}

// weekOfMonth counts, like ISO weeks, from the week that has the first Thursday.
func weekOfMonth(t temporal.Moment) int {
	ahead := 4 - t.Weekday()
	day := int(t.Day) + ahead
	if day < 1 {
		thursday, _ := t.Add(temporal.Duration{Secs: int64(ahead) * 86400}) // fails only in the first year of all
		day = int(thursday.Day)
	}
	return (day-1)/7 + 1
}

// writeZone follows XPath's functions and operators 3.1, section 9.8.4.6.
func (m *marker) writeZone(b *strings.Builder, z temporal.Zone) {
	switch {
	case z == temporal.NoZone && m.token == "Z":
		b.WriteByte('J')
		return
	case z == temporal.NoZone:
		return
	case m.token == "Z" && z%60 == 0 && -12*60 <= z && z <= 12*60:
		b.WriteByte("YXWVUTSRQPONZABCDEFGHIKLM"[z/60+12]) // the military letters
		return
	case m.token == "Z":
		plain, _ := parseMarker("Z")
		plain.writeZone(b, z)
		return
	case z == 0 && m.second == 't':
		b.WriteByte('Z')
		return
	}
	if m.component == 'z' {
		b.WriteString("GMT")
	}
	if z < 0 {
		b.WriteByte('-')
		z = -z
	} else {
		b.WriteByte('+')
	}
	hours, minutes, digits := int(z/60), int(z%60), m.numeral.digits
	if m.max > 0 && m.max < len("+01:01") && m.token == m.defaultToken() {
		digits = digitPattern{zero: '0', mandatory: 2}
	}
	if digits.size() <= 2 && digits.separators == nil {
		if minutes == 0 {
			digits.writeInteger(b, strconv.Itoa(hours))
			return
		}
		digits.mandatory += 2
		digits.separators = []separator{{2, ":"}}
	}
	digits.every = 0
	digits.writeInteger(b, strconv.Itoa(hours*100+minutes))
}
