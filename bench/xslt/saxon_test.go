package xslt_test

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"harvest/internal/testenv"
	"harvest/internal/w3c"
	"harvest/pkg/xslt"
)

// Both engines get the same clock and the same base output URI.
var (
	now       = time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	outputURI = &url.URL{Scheme: "file", Path: "/results/principal"}
)

// A job is one transformation, as the paths of its files.
type job struct{ stylesheet, record string }

// results holds the documents of one transformation by their URIs or, if it
// failed, only the code and message under the key failure.
type results map[string]string

const failure = "error"

// saxonClassPath finds Saxon-HE, 9.9 or later. Prefer a later one for a corpus:
// in some copies of an element, 9.9 loses the namespaces in scope.
func saxonClassPath(t testing.TB) string {
	t.Helper()
	jar := cmp.Or(os.Getenv("HARVEST_SAXON_JAR"), "/usr/share/java/Saxon-HE.jar")
	if _, err := os.Stat(jar); err != nil {
		testenv.Missing(t, "Saxon-HE (libsaxonhe-java, or HARVEST_SAXON_JAR)")
	}
	return jar
}

// runSaxon runs all the jobs in one JVM.
func runSaxon(t testing.TB, jobs []job) []results {
	t.Helper()
	var input, log bytes.Buffer
	for _, j := range jobs {
		fmt.Fprintf(&input, "%s\t%s\n", j.stylesheet, j.record)
	}
	testenv.Program(t, "javac") // running a source file needs the compiler
	java := exec.CommandContext(t.Context(), testenv.Program(t, "java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-cp", saxonClassPath(t), "testdata/SaxonOracle.java", now.Format(time.RFC3339), outputURI.String())
	java.Stdin, java.Stderr = &input, &log
	output, err := java.Output()
	if err != nil {
		t.Fatalf("Saxon: %v\n%s", err, &log)
	}
	frames := bufio.NewReader(bytes.NewReader(output))
	all := make([]results, len(jobs))
	for i := range all {
		if all[i], err = readResults(frames); err != nil {
			t.Fatalf("reading Saxon's results: %v", err)
		}
	}
	return all
}

func readResults(frames *bufio.Reader) (results, error) {
	r := results{}
	for {
		var size int
		var name string
		if _, err := fmt.Fscanln(frames, &size, &name); err != nil || name == "end" {
			return r, err
		}
		body := make([]byte, size)
		if _, err := io.ReadFull(frames, body); err != nil {
			return nil, err
		}
		r[strings.Replace(name, "file:///", "file:/", 1)] = string(body)
	}
}

// collect puts the outcome of one of our transformations in the same form.
func collect(result xslt.Result, err error) results {
	if e, ok := errors.AsType[*xslt.Error](err); ok {
		return results{failure: e.Code + " " + e.Error()}
	} else if err != nil {
		return results{failure: err.Error()}
	}
	r := results{}
	for _, d := range append(result.Documents, result.Principal) {
		name := d.Href
		if uri, err := outputURI.Parse(d.Href); err == nil {
			name = strings.Replace(uri.String(), "file:///", "file:/", 1)
		}
		r[name] = string(d.Body)
	}
	return r
}

// same compares two outcomes: failures by their codes, documents as canonical
// XML, and anything else byte for byte.
func same(got, want results) error {
	if got[failure] != "" || want[failure] != "" {
		gotCode, _, _ := strings.Cut(got[failure], " ")
		if wantCode, _, _ := strings.Cut(want[failure], " "); gotCode != wantCode {
			return fmt.Errorf("we fail with %q, Saxon with %q", got[failure], want[failure])
		}
		return nil
	}
	if len(got) != len(want) {
		return fmt.Errorf("we give %d documents, Saxon %d", len(got), len(want))
	}
	for uri, w := range want {
		g, ok := got[uri]
		if !ok {
			return fmt.Errorf("we give no %s", uri)
		}
		if err := w3c.SameText(canonical(g), canonical(w)); err != nil {
			return fmt.Errorf("%s %w", uri, err)
		}
	}
	return nil
}

// generatedID matches what generate-id gives in Saxon and here.
var generatedID = regexp.MustCompile(`d\d+[a-z]\d+([an]\d+)?`)

// blankLines matches lines of only indentation. Of two adjacent text nodes of
// white space in mixed content, Saxon's indenter sometimes drops the first.
var blankLines = regexp.MustCompile(`(\n +)+\n`)

// canonical also numbers generated ids in order, since processors choose their own.
func canonical(body string) string {
	if strings.HasPrefix(strings.TrimSpace(body), "<") {
		if c, err := (w3c.Comparison{}).Canonical(body); err == nil {
			body = blankLines.ReplaceAllString(c, "\n")
		}
	}
	ids := map[string]string{}
	return generatedID.ReplaceAllStringFunc(body, func(id string) string {
		if ids[id] == "" {
			ids[id] = "{id " + strconv.Itoa(len(ids)) + "}"
		}
		return ids[id]
	})
}
