package w3c

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Only names the environment variable that narrows a run. It is a regular
// expression for the whole name of a test set or of a case. The details of
// known failures are then shown too.
const Only = "HARVEST_W3C_ONLY"

// Run runs cases on all processors and logs how many pass. The test fails for a
// failure that the file at knownPath does not list, and for a listed case that
// passes or is not among the cases. Each line of the file has a case's name and
// then the reason; # starts a comment. The file must also give the number of
// cases, as in "# 120 cases apply.", so that none can drop out unnoticed.
func Run(t testing.TB, knownPath string, cases []Case, run func(Case) error) {
	t.Helper()
	known, count, err := readKnown(knownPath)
	if err != nil {
		t.Fatal(err)
	}
	only := os.Getenv(Only)
	if only != "" {
		if cases, err = narrow(cases, only); err != nil {
			t.Fatal(err)
		}
	} else if len(cases) != count || count == 0 {
		t.Errorf("%d cases apply, but %s expects %d", len(cases), knownPath, count)
	}
	passed := 0
	for i, err := range runAll(cases, run) {
		c := cases[i]
		reason, listed := known[c.ID]
		delete(known, c.ID)
		switch {
		case err == nil && listed:
			t.Errorf("%s passes: remove it from %s", c.ID, knownPath)
		case err != nil && !listed:
			t.Errorf("FAILED %s %s: %v", c.Set, c.ID, err)
		case err != nil && only != "":
			t.Logf("%s fails as known (%s): %v", c.ID, reason, err)
		}
		if err == nil {
			passed++
		}
	}
	if only == "" {
		for id := range known {
			t.Errorf("%s is not a case that applies: remove it from %s", id, knownPath)
		}
	}
	t.Logf("passed %d of %d (%.2f%%)", passed, len(cases), 100*float64(passed)/float64(max(len(cases), 1)))
}

// Select returns the cases for which leftOut gives no reason, and logs how many
// it gave each reason for.
func Select(t testing.TB, all []Case, leftOut func(Case) string) (cases []Case) {
	t.Helper()
	counts := map[string]int{}
	for _, c := range all {
		if reason := leftOut(c); reason != "" {
			counts[reason]++
		} else {
			cases = append(cases, c)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("left out %d: %s", counts[reason], reason)
	}
	return cases
}

var countLine = regexp.MustCompile(`(?m)^# (\d+) cases apply\.$`)

func readKnown(path string) (known map[string]string, count int, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, err
	}
	if m := countLine.FindSubmatch(data); m != nil {
		count, _ = strconv.Atoi(string(m[1]))
	}
	known = map[string]string{}
	for line := range strings.Lines(string(data)) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || strings.HasPrefix(words[0], "#"):
		case len(words) == 1:
			return nil, 0, fmt.Errorf("%s gives no reason for %s", path, words[0])
		default:
			known[words[0]] = strings.Join(words[1:], " ")
		}
	}
	return known, count, nil
}

func narrow(cases []Case, pattern string) ([]Case, error) {
	re, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Only, err)
	}
	var chosen []Case
	for _, c := range cases {
		if re.MatchString(c.Set) || re.MatchString(c.ID) {
			chosen = append(chosen, c)
		}
	}
	return chosen, nil
}

func runAll(cases []Case, run func(Case) error) []error {
	results := make([]error, len(cases))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(cases)); i = next.Add(1) - 1 {
				results[i] = runOne(cases[i], run)
			}
		})
	}
	workers.Wait()
	return results
}

func runOne(c Case, run func(Case) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%.2000s", p, debug.Stack())
		}
	}()
	return run(c)
}
