// Package xslt30 runs the W3C's XSLT test suite against package xslt.
package xslt30

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"harvest/internal/testenv"
	"harvest/internal/w3c"
)

// claims lists the optional features and choices of the processor, as the
// suite's dependencies name them.
var claims = map[string][]string{
	"feature": {
		"serialization", "dtd", "namespace_axis", "backwards_compatibility",
		"disabling_output_escaping", "built_in_derived_types", "HTML4", "HTML5",
	},
	"on-multiple-match":                                {"recover"},
	"year_component_values":                            {"support negative year", "support year above 9999"},
	"languages_for_numbering":                          {"en"},
	"default_language_for_numbering":                   {"en"},
	"default_output_encoding":                          {"UTF-8"},
	"default_html_version":                             {"5"},
	"default_calendar_in_date_formatting_functions":    {"AD"},
	"supported_calendars_in_date_formatting_functions": {"AD", "ISO"},
}

func has(specs ...string) func(kind, value string) bool {
	return func(kind, value string) bool {
		switch kind {
		case "spec":
			return slices.Contains(specs, value)
		case "combinations_for_numbering", "unparsed_text_encoding":
			return true
		case "additional_normalization_form":
			return !strings.Contains(value, "FULLY")
		case "maximum_number_of_decimal_digits":
			digits, _ := strconv.Atoi(value)
			return digits <= 1000
		}
		return slices.Contains(claims[kind], value)
	}
}

// partsOf3 are the test sets for the parts of XSLT 3.0 that are supported.
var partsOf3 = []string{"expand-text", "iterate", "mode", "try", "where-populated", "xml-to-json"}

func TestSuite(t *testing.T) {
	dir := filepath.Join(testenv.Dir(t, "HARVEST_TEST_SUITES"), "xslt30-test")
	xslt2, xslt3 := has("XSLT10+", "XSLT20", "XSLT20+"), has("XSLT30", "XSLT30+")
	chosen := w3c.Select(t, w3c.Load(t, dir), func(c w3c.Case) string {
		switch unmet := c.Unmet(xslt2); {
		case unmet != w3c.OtherSpec:
			return unmet
		case slices.Contains(partsOf3, c.Set):
			return c.Unmet(xslt3)
		}
		return w3c.OtherSpec
	})
	for _, group := range []struct {
		name, known string
		is2         bool
	}{
		{"2.0", "testdata/known-failures.txt", true},
		{"3.0", "testdata/known-failures-3.0.txt", false},
	} {
		cases := slices.DeleteFunc(slices.Clone(chosen), func(c w3c.Case) bool { return c.Applies(xslt2) != group.is2 })
		for _, mode := range []string{"optimised", "plain"} {
			t.Run(group.name+"/"+mode, func(t *testing.T) {
				w3c.Run(t, group.known, cases, func(c w3c.Case) error {
					return runCase(t.Context(), c, dir, mode == "plain")
				})
			})
		}
	}
}
