package w3c

import (
	"errors"
	"fmt"
	"strings"
)

// Check works through any-of, all-of and not, and leaves every other assertion
// to leaf. A nil result means that the assertion holds.
func Check(assertion Element, leaf func(Element) error) error {
	var failures []error
	switch assertion.Name() {
	case "result", "all-of":
		for _, a := range assertion.Children() {
			failures = append(failures, Check(a, leaf))
		}
	case "any-of":
		for _, a := range assertion.Children() {
			err := Check(a, leaf)
			if err == nil {
				return nil
			}
			failures = append(failures, err)
		}
	case "not":
		if Check(assertion.Child(), leaf) == nil {
			return fmt.Errorf("%s %q holds, and should not", assertion.Child().Name(), assertion.Text())
		}
	default:
		return leaf(assertion)
	}
	return errors.Join(failures...)
}

// CheckError judges an error assertion. code is that of the failure got, which
// may be nil. The wrong code is a failure.
func CheckError(assertion Element, code string, got error) error {
	local := func(code string) string { return code[strings.LastIndexAny(code, "}:")+1:] }
	want := assertion.Attr("code")
	switch {
	case got == nil:
		return fmt.Errorf("want error %s, got none", want)
	case want != "*" && local(want) != local(code):
		return fmt.Errorf("want error %s, got %w", want, got)
	}
	return nil
}

// CheckString judges assert-string-value. normalize is the suite's default for
// the normalize-space attribute.
func CheckString(assertion Element, got string, normalize bool) error {
	want := assertion.Text()
	if value, ok := assertion.Lookup("normalize-space"); ok {
		normalize = value == "true" || value == "1"
	}
	if normalize {
		got, want = NormalizeSpace(got), NormalizeSpace(want)
	}
	return SameText(got, want)
}

// CheckXML judges assert-xml, given the result serialised as XML.
func CheckXML(assertion Element, got string) error {
	want, err := assertion.Content()
	if err != nil {
		return err
	}
	return Comparison{IgnorePrefixes: assertion.Attr("ignore-prefixes") == "true"}.Same(got, want)
}

// NormalizeSpace is XPath's normalize-space.
func NormalizeSpace(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(xmlSpace, r) }), " ")
}
