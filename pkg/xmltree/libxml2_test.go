//go:build libxml2

package xmltree_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lestrrat-go/libxml2/clib"
	"github.com/lestrrat-go/libxml2/parser"

	"harvest/pkg/xmltree"
)

// A difference is a class of input on which libxml2 and this parser disagree
// for a known reason.
type difference struct {
	why     string
	message *regexp.Regexp // in the refusal, from whichever side refuses
	input   *regexp.Regexp
}

func differ(why, message, input string) difference {
	return difference{why, regexp.MustCompile(message), regexp.MustCompile("(?s)" + input)}
}

var onlyWeRefuse = []difference{
	differ("libxml2 reports a breach of Namespaces in XML, but still returns a tree",
		`check its colons|must not contain a colon|the prefix |under different prefixes`, ``),
	differ("an entity that is unknown or not read is an error here; libxml2 leaves a gap",
		`is not a standard character entity|was not read`, ``),
	differ("the same, where a parameter entity makes an undeclared entity a matter of validity",
		`is not declared`, `%`),
	differ("libxml2 takes a NUL after the root element for the end of the input", `U\+0000`, ``),
	differ("libxml2 does not insist on the space after DOCTYPE", `expected a space`, `<!DOCTYPE\S`),
	differ("libxml2 reads an internal subset that follows the end of the declaration", `found '\['`, `<!DOCTYPE.*>\[`),
	differ("libxml2 accepts a version with no digit after the point", `version "1\."`, ``),
	differ("libxml2 carries on when the declared encoding contradicts the first bytes", `first bytes show another`, ``),
	differ("the limits are this parser's own", `exceeds the`, ``),
}

var onlyLibxml2Refuses = []difference{
	differ("libxml2 drops or refuses an entity whose system identifier is no URI, which XML does not make fatal",
		`PEReference: .* not found|Entity .* not defined|Invalid URI|Fragment not allowed`, `<!ENTITY.*(SYSTEM|PUBLIC)`),
}

func explained(differences []difference, refusal error, input []byte) bool {
	for _, d := range differences {
		if d.message.MatchString(refusal.Error()) && d.input.Match(input) {
			return true
		}
	}
	return false
}

// FuzzAgainstLibxml2 compares verdicts on well-formedness, and the trees of
// what both accept. With these options libxml2 reads no file and no network.
func FuzzAgainstLibxml2(f *testing.F) {
	addSeeds(f)
	clib.ReportErrors(false)
	oracle := parser.New(parser.XMLParseNoNet, parser.XMLParseNoError, parser.XMLParseNoWarning)
	f.Fuzz(func(t *testing.T, data []byte) {
		ours, ourErr := xmltree.Parse(data, xmltree.Options{Limits: fuzzLimits})
		theirs, theirErr := oracle.Parse(data)
		if theirErr != nil {
			if ourErr == nil && !explained(onlyLibxml2Refuses, theirErr, data) {
				t.Fatalf("only libxml2 refuses %q: %v", data, theirErr)
			}
			return
		}
		defer theirs.Free()
		if ourErr != nil {
			if !explained(onlyWeRefuse, ourErr, data) {
				t.Fatalf("only libxml2 accepts %q: %v", data, ourErr)
			}
			return
		}
		// With a DTD libxml2 would have to expand entities, and so open files.
		if root, err := theirs.DocumentElement(); err == nil && !strings.Contains(theirs.Dump(false), "<!DOCTYPE") {
			again, err := xmltree.ParseString(root.String(), xmltree.Options{})
			if err != nil {
				t.Fatalf("libxml2 writes %q as %q: %v", data, root.String(), err)
			}
			check(t, string(data), xml(t, ours.Element()), xml(t, again.Element()))
		}
	})
}
