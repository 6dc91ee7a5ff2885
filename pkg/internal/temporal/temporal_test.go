package temporal

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"harvest/pkg/internal/errcode"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func duration(s string) Duration { return must(ParseDuration(AnyDuration, s)) }

func showMoment(m Moment, err error) string {
	if err != nil {
		return errcode.Of(err)
	}
	return m.String()
}

func showDuration(d Duration, err error) string {
	if err != nil {
		return errcode.Of(err)
	}
	return d.Format(AnyDuration)
}

func TestParse(t *testing.T) {
	for kind, cases := range map[Kind]map[string]string{
		DateTime: {
			"\t2020-02-29T01:02:03.500+00:00\n": "2020-02-29T01:02:03.5Z", "1999-12-31T24:00:00": "2000-01-01T00:00:00",
			"1999-12-31T24:00:01": "FORG0001", "2020-01-01T00:00": "FORG0001", "2020-01-01T00:00:00.": "FORG0001",
		},
		Date: {
			"-0044-03-15-14:00": "-0044-03-15-14:00", "12345-01-01": "12345-01-01", "1900-02-29": "FORG0001",
			"0000-01-01": "FORG0001", "02020-01-01": "FORG0001", "2020-01-01+14:01": "FORG0001", "9999999999-01-01": "FODT0001",
		},
		Time:       {"24:00:00": "00:00:00", "00:00:00.1234567891": "00:00:00.123456789", "00:00:60": "FORG0001"},
		GYearMonth: {"2020-05Z": "2020-05Z", "2020-13": "FORG0001"},
		GYear:      {"2020-05:00": "2020-05:00", "20": "FORG0001", "": "FORG0001"},
		GMonthDay:  {"--02-29": "--02-29", "--02-30": "FORG0001"},
		GDay:       {"---31": "---31", "--31": "FORG0001"},
		GMonth:     {"--12": "--12", "--12--": "FORG0001"},
	} {
		for text, want := range cases {
			if got := showMoment(Parse(kind, text)); got != want {
				t.Errorf("%s %q: got %s, want %s", kind, text, got, want)
			}
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]string{
		"P14M": "P1Y2M", "-PT90061.50S": "-P1DT1H1M1.5S", "-P0D": "PT0S", "PT0.5S": "PT0.5S", "PT24H": "P1D",
		"P": "FORG0001", "P1YT": "FORG0001", "P1S": "FORG0001", "P1M1Y": "FORG0001", "PT1.S": "FORG0001", "P1.5D": "FORG0001",
		"P999999999999999999Y": "FODT0002",
	} {
		if got := showDuration(ParseDuration(AnyDuration, text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestArithmetic(t *testing.T) {
	date := func(s string) Moment { return must(Parse(Date, s)) }
	clock := func(s string) Moment { return must(Parse(Time, s)) }
	for i, c := range [][2]string{
		{showMoment(date("2020-01-31").Add(duration("P1M"))), "2020-02-29"},
		{showMoment(date("0001-01-01").Add(duration("-PT1S"))), "-0001-12-31"},
		{showMoment(date("2020-01-01").Add(duration("P999999999Y"))), "FODT0001"},
		{showMoment(clock("23:00:00Z").Add(duration("P3DT2H"))), "01:00:00Z"},
		{date("2002-03-07-07:00").In(-600).String(), "2002-03-06-10:00"},
		{clock("10:00:00").In(60).String(), "10:00:00+01:00"},
		{showMoment(Combine(date("2020-01-01Z"), clock("01:00:00"))), "2020-01-01T01:00:00Z"},
		{showMoment(Combine(date("2020-01-01Z"), clock("01:00:00+01:00"))), "FORG0008"},
		{showDuration(clock("00:00:00.75").Sub(clock("00:00:01Z"), 0)), "-PT0.25S"},
		{showDuration(date("2020-01-01").Sub(date("2020-01-01Z"), -300)), "PT5H"},
		{showDuration(duration("P2Y11M").Mul(2.3)), "P6Y9M"},
		{showDuration(duration("-P1M").Div(2)), "PT0S"},
		{showDuration(duration("PT2H10M").Mul(2.1)), "PT4H33M"},
		{showDuration(duration("P1D").Div(0)), "FODT0002"},
		{showDuration(duration("P1D").Mul(math.NaN())), "FOCA0005"},
		{must(duration("P3Y4M").Ratio(duration("-P1Y4M"))).Text('f'), "-2.5"},
		{duration("-PT61.25S").Seconds().Text('f'), "-1.25"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %s, want %s", i, c[0], c[1])
		}
	}
}

func TestMomentProperties(t *testing.T) {
	moments := rapid.Custom(func(t *rapid.T) Moment {
		at := time.Unix(rapid.Int64Range(-1e12, 1e12).Draw(t, "sec"), rapid.Int64Range(0, 1e9).Draw(t, "nano"))
		return FromTime(at).In(Zone(rapid.IntRange(-maxZone, maxZone).Draw(t, "zone")))
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := moments.Draw(t, "a"), moments.Draw(t, "b")
		if back := must(Parse(DateTime, a.String())); back != a {
			t.Fatalf("%s was read as %s", a, back)
		}
		gap := must(b.Sub(a, 0))
		if back := duration(gap.Format(DayTime)); back != gap {
			t.Fatalf("%v was read as %v", gap, back)
		}
		if sum := must(a.Add(gap)); sum.Compare(b, 0) != 0 {
			t.Fatalf("%s + %v is %s, not %s", a, gap, sum, b)
		}
	})
}
