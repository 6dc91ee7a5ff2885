package web

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// direction is a way along a series of addresses, as cmp.Compare gives it.
type direction int

const (
	back  direction = -1
	forth direction = 1
)

var (
	digits      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })
	yearPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\D([12]\d{3})(?:(?:[-/_.]|%2F)W?\d\d?|((?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])?))(?:\D|$)`)
	})
	// The year is looked for first, wherever it stands among the parameters.
	namedYearPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(?:year|[?&]y)[=/]([12]\d{3})(?:\D|$)`) })
	countPattern     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(year|month|week|day|date|[?&]y)[=/](-?\d+)`) })
)

// The calendar repeats itself every 400 years, so a page that far off has the same
// days of the week. A date that is one number counts seconds.
const cycleYears = 400

var cycleOf = map[string]int64{"month": 4800, "week": 20_871, "day": 146_097, "date": 146_097 * 86_400}

// date is the number in an address that says most about which time its page is for.
type date struct {
	before, after string
	value, cycle  int64
	// isYear is false for a count, as in ?week=-3.
	isYear bool
	// joined is how many digits follow a year with no separator, as in /201005.
	joined int
}

func dateIn(address string) (d date, isDated bool) {
	start := strings.Index(address, "://") + len("://") + len(hostOf(address))
	rest := address[start:]
	take := func(from, to int) {
		d.before, d.after = address[:start+from], rest[to:]
		d.value, _ = strconv.ParseInt(rest[from:to], 10, 64) // Too many digits give the largest number.
	}
	if at := yearPattern().FindStringSubmatchIndex(rest); at != nil {
		take(at[2], at[3])
		d.isYear, d.joined = true, at[5]-at[4]
	} else if at := namedYearPattern().FindStringSubmatchIndex(rest); at != nil {
		take(at[2], at[3])
		d.isYear = true
	} else if at := countPattern().FindStringSubmatchIndex(rest); at != nil {
		take(at[4], at[5])
		d.cycle = cmp.Or(cycleOf[strings.ToLower(rest[at[2]:at[3]])], cycleYears)
	}
	return d, d.before != ""
}

func isDated(address string) bool {
	_, isDated := dateIn(address)
	return isDated
}

// far returns the same address at a time for which no archive has pages.
func (d date) far(way direction) date {
	switch {
	case !d.isYear:
		d.value += int64(way) * d.cycle
	case way == back:
		d.value = 1000 + (d.value+200)%cycleYears
	default:
		d.value = 2600 + (d.value+200)%cycleYears
	}
	return d
}

// atTurnOfYear returns the first or the last month or day of a year, for a date with joined digits.
func (d date) atTurnOfYear(way direction) date {
	d.after = map[direction]string{back: "0101", forth: "1231"}[way][:d.joined] + d.after[d.joined:]
	return d
}

// monthAndDay is the digits and separators that follow the number, and never part of a session id.
func (d date) monthAndDay() string {
	next := d.after[:min(len(d.after), len("/12/31"))]
	return strings.TrimSuffix(next, strings.TrimLeft(next, "0123456789-/_."))
}

func (d date) String() string { return d.before + strconv.FormatInt(d.value, 10) + d.after }

// sideOf says whether d is in the past or the future. A count is taken to be of the present on the page from.
func (d date) sideOf(from date) direction {
	if d.isYear && d.value > int64(time.Now().Year()) || !d.isYear && d.value > from.value {
		return forth
	}
	return back
}

func numbersIn(address string) (numbers []int64) {
	for _, text := range digits().FindAllString(address, -1) {
		number, _ := strconv.ParseInt(text, 10, 64) // As in dateIn.
		numbers = append(numbers, number)
	}
	return numbers
}

// wayBetween returns zero unless the two addresses have one shape and other numbers.
func wayBetween(from, to string) direction {
	if shapeOf(from) != shapeOf(to) {
		return 0
	}
	first, isFirstDated := dateIn(from)
	second, isSecondDated := dateIn(to)
	if isFirstDated && isSecondDated && first.value != second.value {
		return direction(cmp.Compare(second.value, first.value))
	}
	return direction(slices.Compare(numbersIn(to), numbersIn(from)))
}

// farNumbered returns to, with a number that no catalogue has in place of the first
// in which it differs from from. It returns nothing if they differ in more than numbers.
func farNumbered(from, to string) string {
	const far = 999_999_990 // It fits 32 bits, with some to spare.
	if hostOf(from) != hostOf(to) || digits().ReplaceAllString(from, "0") != digits().ReplaceAllString(to, "0") {
		return ""
	}
	old, numbers := numbersIn(from), numbersIn(to)
	for i, at := range digits().FindAllStringIndex(to, -1) {
		if numbers[i] == old[i] {
			continue
		} else if numbers[i] > far/10 {
			return to[:at[0]] + "9" + to[at[0]:]
		}
		return to[:at[0]] + strconv.Itoa(far) + to[at[1]:]
	}
	return ""
}
