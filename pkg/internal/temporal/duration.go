package temporal

import (
	"cmp"
	"math"
	"math/big"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"harvest/pkg/internal/errcode"
)

// DurationKind says which fields of a [Duration] a type may use.
type DurationKind uint8

// The kinds are xs:duration and its two ordered subtypes.
const (
	AnyDuration DurationKind = iota
	YearMonth
	DayTime
)

func (k DurationKind) String() string {
	return [...]string{"xs:duration", "xs:yearMonthDuration", "xs:dayTimeDuration"}[k]
}

// Duration is a number of months and of seconds. No two fields have opposite
// signs, so equal durations are ==.
type Duration struct {
	Months, Secs int64
	Nano         int32
}

// ratioPlaces is how many decimal places a quotient keeps, as in Saxon.
const ratioPlaces = 20

func abs(n int64) int64 { return max(n, -n) }

func errDurationOverflow() error {
	return errcode.New("FODT0002", "the duration is beyond the limit of 2^63 months or seconds")
}

// As casts d to a kind, dropping the fields that it lacks.
func (d Duration) As(k DurationKind) Duration {
	switch k {
	case YearMonth:
		d.Secs, d.Nano = 0, 0
	case DayTime:
		d.Months = 0
	}
	return d
}

// Neg returns d with the opposite sign.
func (d Duration) Neg() Duration { return Duration{-d.Months, -d.Secs, -d.Nano} }

// Compare orders two durations of the same ordered subtype.
func (d Duration) Compare(o Duration) int {
	return cmp.Or(cmp.Compare(d.Months, o.Months), cmp.Compare(d.Secs, o.Secs), cmp.Compare(d.Nano, o.Nano))
}

// Fields returns the components of the canonical form, each with the sign of d.
func (d Duration) Fields() (years, months, days, hours, minutes int64) {
	return d.Months / 12, d.Months % 12, d.Secs / secsPerDay, d.Secs % secsPerDay / 3600, d.Secs % 3600 / 60
}

// Seconds returns the seconds component with its fraction and sign.
func (d Duration) Seconds() *apd.Decimal { return decimalSeconds(d.Secs%60, d.Nano) }

func decimalSeconds(secs int64, nano int32) *apd.Decimal {
	n, exponent := secs*nanosPerSec+int64(nano), int32(-9)
	for exponent < 0 && n%10 == 0 {
		n, exponent = n/10, exponent+1
	}
	return apd.New(n, exponent)
}

func (d Duration) nanos() *big.Int {
	n := big.NewInt(d.Secs)
	return n.Add(n.Mul(n, big.NewInt(nanosPerSec)), big.NewInt(int64(d.Nano)))
}

func newDuration(months, nanos *big.Int) (Duration, error) {
	secs, nano := new(big.Int).QuoRem(nanos, big.NewInt(nanosPerSec), new(big.Int))
	if months.BitLen() > 63 || secs.BitLen() > 63 {
		return Duration{}, errDurationOverflow()
	}
	return Duration{months.Int64(), secs.Int64(), int32(nano.Int64())}, nil
}

// Add returns the sum of two durations of the same ordered subtype.
func (d Duration) Add(o Duration) (Duration, error) {
	months, nanos := big.NewInt(d.Months), d.nanos()
	return newDuration(months.Add(months, big.NewInt(o.Months)), nanos.Add(nanos, o.nanos()))
}

// Mul multiplies d by f, rounding to the nearest month or nanosecond.
func (d Duration) Mul(f float64) (Duration, error) {
	switch {
	case math.IsNaN(f):
		return Duration{}, errNaN()
	case math.IsInf(f, 0):
		return Duration{}, errDurationOverflow()
	}
	return d.scale(asWritten(f))
}

// Div divides d by f, rounding to the nearest month or nanosecond.
func (d Duration) Div(f float64) (Duration, error) {
	switch {
	case math.IsNaN(f):
		return Duration{}, errNaN()
	case math.IsInf(f, 0):
		return Duration{}, nil
	case f == 0:
		return Duration{}, errDurationOverflow()
	}
	return d.scale(new(big.Rat).Inv(asWritten(f)))
}

func errNaN() error { return errcode.New("FOCA0005", "a duration cannot be scaled by NaN") }

// asWritten takes a finite f for its shortest decimal form, so that 2.1 is not
// a little more or less than 21/10.
func asWritten(f float64) *big.Rat {
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	return r
}

func (d Duration) scale(by *big.Rat) (Duration, error) {
	round := func(n *big.Int) *big.Int { // a half goes up, as in fn:round
		r := new(big.Rat).SetInt(n)
		r.Add(r.Mul(r, by), big.NewRat(1, 2))
		return n.Div(r.Num(), r.Denom())
	}
	return newDuration(round(big.NewInt(d.Months)), round(d.nanos()))
}

// Ratio divides two durations of the same ordered subtype.
func (d Duration) Ratio(o Duration) (*apd.Decimal, error) {
	if o == (Duration{}) {
		return nil, errcode.New("FOAR0001", "division by a duration of zero")
	}
	exact := new(big.Rat)
	if o.Months != 0 {
		exact.SetFrac64(d.Months, o.Months)
	} else {
		exact.SetFrac(d.nanos(), o.nanos())
	}
	ratio, _, err := apd.NewFromString(exact.FloatString(ratioPlaces))
	if err != nil {
		return nil, errcode.New("FOAR0002", "dividing durations: %v", err)
	}
	ratio.Reduce(ratio)
	return ratio, nil
}
