package picture

import (
	"math"
	"math/big"
	"strconv"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"harvest/pkg/internal/errcode"
	"harvest/pkg/internal/temporal"
)

func TestNumber(t *testing.T) {
	for _, c := range []struct {
		picture string
		value   float64
		want    string
	}{
		{"#,##0.00", 1234567.891, "1,234,567.89"},
		{"#,##,##0", 123456789, "1234,56,789"},
		{"0.00", 2.675, "2.68"},
		{"0.00", 99.995, "100.00"},
		{"#", 0.5, "0"},
		{"#.#", 0, ".0"},
		{"0%", -0.256, "-26%"},
		{"$0;($0)", -3, "($3)"},
		{"00.0e00", 0.00123, "12.3e-04"},
		{"[0]", math.Inf(-1), "-[Infinity]"},
		{"[0]", math.NaN(), "NaN"},
	} {
		n, err := ParseNumber(c.picture, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := n.Float(c.value, 64); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
	for _, picture := range []string{"", "x", ".", "0#", ".#0", "0.0.0", "0,", "0,,0", "0 0", "0%%", "0;0;0", "0e#", "0e0%"} {
		if _, err := ParseNumber(picture, nil); errcode.Of(err) != "FODF1310" {
			t.Errorf("%q: got %v", picture, err)
		}
	}
}

func TestDecimalFormat(t *testing.T) {
	f := DefaultDecimalFormat()
	f.DecimalSeparator = ','
	if err := f.Validate(); errcode.Of(err) != "XTSE1300" {
		t.Errorf("got %v", err)
	}
	f.GroupingSeparator, f.ZeroDigit = '.', '٠'
	if n, err := ParseNumber("#.##٠,٠", &f); err != nil || f.Validate() != nil || n.Int(1234) != "١.٢٣٤,٠" {
		t.Errorf("Arabic digits failed: %v", err)
	}
}

func TestRoundingAgreesWithDecimalArithmetic(t *testing.T) {
	n, _ := ParseNumber("0.00", nil)
	arithmetic := apd.BaseContext.WithPrecision(50)
	arithmetic.Rounding = apd.RoundHalfEven
	rapid.Check(t, func(t *rapid.T) {
		v := apd.New(rapid.Int64Min(0).Draw(t, "digits"), rapid.Int32Range(-6, 3).Draw(t, "exponent"))
		var want apd.Decimal
		if _, err := arithmetic.Quantize(&want, v, -2); err != nil || n.Decimal(v) != want.Text('f') {
			t.Fatalf("%s gave %s, not %s (%v)", v, n.Decimal(v), &want, err)
		}
	})
}

func formatDate(kind temporal.Kind, picture, language string) string {
	m, _ := temporal.Parse(temporal.DateTime, "2003-09-03T15:05:06.456+05:30")
	d, err := ParseDate(picture)
	if err != nil {
		return errcode.Of(err)
	}
	text, err := d.Format(m.As(kind), language, "", "")
	if err != nil {
		return errcode.Of(err)
	}
	return text
}

func TestDate(t *testing.T) {
	for picture, want := range map[string]string{
		"[Y0001]-[M01]-[D01]T[H01]:[m]:[s][Z]": "2003-09-03T15:05:06+05:30",
		"[F], [D1o] [MNn] [Y] [E]":             "Wednesday, 3rd September 2003 AD",
		"[[[Y01]]] [ MN , *-3 ] [FNn,3-4]":     "[03] SEP Weds",
		"[h] [P] [PN,2-2] [f] [f01] [f,4-4]":   "3 p.m. PM 456 45 4560",
		"[d] [W] [w] [F1] [YI] [Dwo] [Mi,4]|":  "246 36 1 3 MMIII third ix  |",
		"[z] [Z0] [Z0000]":                     "GMT+05:30 +5:30 +0530",
		"[Q]":                                  "FOFD1340",
		"[Y":                                   "FOFD1340",
		"]":                                    "FOFD1340",
		"[Y,3-2]":                              "FOFD1340",
		"[Y,999999999]":                        "FOFD1340",
	} {
		if got := formatDate(temporal.DateTime, picture, "en-GB"); got != want {
			t.Errorf("%s: got %q, want %q", picture, got, want)
		}
	}
	if got := formatDate(temporal.Date, "[H]", ""); got != "FOFD1350" {
		t.Errorf("the hour of a date: got %s", got)
	}
	if got := formatDate(temporal.Date, "[MNn]", "de"); got != "[Language: en]September" {
		t.Errorf("in German: got %s", got)
	}
}

func TestNumbering(t *testing.T) {
	for format, want := range map[string]string{
		"":         "3.28.1999",
		"*":        "*3.28.1999*",
		"(001) ":   "(003.028.1999) ",
		"A-a":      "C-ab-bxw",
		"i.①/I":    "iii.㉘/MCMXCIX",
		"α ١ ①":    "γ ٢٨ 1999",
		"W, Ww: w": "THREE, Twenty Eight: one thousand nine hundred and ninety nine",
	} {
		if got := ParseNumbering(format).Format([]int64{3, 28, 1999}, NumberingOptions{}); got != want {
			t.Errorf("%q: got %q, want %q", format, got, want)
		}
	}
	options := NumberingOptions{Ordinal: "yes", GroupingSeparator: " ", GroupingSize: 3}
	if got := ParseNumbering("w/1").Format([]int64{21, 112, 1002}, options); got != "twenty-first/112th/1 002nd" {
		t.Errorf("got %q", got)
	}
}

func TestFormatInteger(t *testing.T) {
	for picture, want := range map[string]string{
		"#,##0": "-1,234,567", "0'00": "-1'23'45'67", "1;o": "-1234567th", "0#": "FODF1310", "1;x": "FODF1310", "": "FODF1310",
	} {
		got, err := FormatInteger(big.NewInt(-1234567), picture, "")
		if err != nil {
			got = errcode.Of(err)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", picture, got, want)
		}
	}
}

func FuzzPictures(f *testing.F) {
	f.Add("[Y,2-2][Z0:00t][f1#]", int64(5))
	f.Add("#,##0.0#e0;(0%)", int64(-5))
	f.Fuzz(func(t *testing.T, picture string, v int64) {
		formatDate(temporal.DateTime, picture, "")
		if ParseNumbering(picture).Format([]int64{v}, NumberingOptions{Ordinal: "yes"}) == "" {
			t.Error("xsl:number wrote nothing")
		}
		if n, err := ParseNumber(picture, nil); err == nil && (n.Int(v) == "" || n.Float(math.Float64frombits(uint64(v)), 64) == "") {
			t.Error("format-number wrote nothing for " + strconv.FormatInt(v, 10))
		}
	})
}
