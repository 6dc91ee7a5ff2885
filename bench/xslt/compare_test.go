// Package xslt_test compares Harvest's XSLT engine with Saxon's.
package xslt_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harvest/pkg/xslt"
)

// A crosswalk is a stylesheet with the records to run it on.
type crosswalk struct {
	name, stylesheet string
	records          []string
}

func glob(t testing.TB, path ...string) []string {
	t.Helper()
	pattern, err := filepath.Abs(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	files, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// corpus reads the folder that HARVEST_XSLT_CORPUS names, if any. In it, or one
// level down, each crosswalk has NAME/main.xsl, NAME/records/*.xml, and perhaps
// NAME/rejects/*.xml for records that make the stylesheet fail.
func corpus(t testing.TB) []crosswalk {
	t.Helper()
	dir := os.Getenv("HARVEST_XSLT_CORPUS")
	if dir == "" {
		return nil
	}
	var all []crosswalk
	for _, main := range slices.Concat(glob(t, dir, "*/main.xsl"), glob(t, dir, "*/*/main.xsl")) {
		folder := filepath.Dir(main)
		records := slices.Concat(glob(t, folder, "records/*.xml"), glob(t, folder, "rejects/*.xml"))
		all = append(all, crosswalk{filepath.Base(folder), main, records})
	}
	if len(all) == 0 {
		t.Fatalf("%s holds no NAME/main.xsl", dir)
	}
	return all
}

// own returns the project's crosswalks, and the stylesheets in testdata that try
// what the W3C's suite leaves out.
func own(t testing.TB) []crosswalk {
	t.Helper()
	records := glob(t, "../../examples/demo/records/*.xml")
	var all []crosswalk
	for _, file := range slices.Concat(glob(t, "../../examples/crosswalks/*-to-*.xsl"), glob(t, "testdata/*.xsl")) {
		folder, name := filepath.Split(strings.TrimSuffix(file, ".xsl"))
		format, _, _ := strings.Cut(name, "-to-")
		samples := glob(t, folder, "testdata", format+"*.xml")
		all = append(all, crosswalk{filepath.Base(folder) + ":" + name, file, slices.Concat(records, samples)})
	}
	return all
}

func TestSameAsSaxon(t *testing.T) {
	crosswalks := slices.Concat(own(t), corpus(t))
	var jobs []job
	for _, c := range crosswalks {
		for _, record := range c.records {
			jobs = append(jobs, job{c.stylesheet, record})
		}
	}
	saxon := runSaxon(t, jobs)
	for _, c := range crosswalks {
		want := saxon[:len(c.records)]
		saxon = saxon[len(c.records):]
		t.Run(c.name, func(t *testing.T) {
			if !slices.ContainsFunc(want, func(r results) bool { return r[failure] == "" }) {
				t.Fatalf("Saxon transforms no record: %.500v", want)
			}
			for _, options := range []xslt.Options{{}, {NoRewrites: true}} {
				if compare(t, c, options, want); t.Failed() {
					break
				}
			}
		})
	}
}

func compare(t *testing.T, c crosswalk, options xslt.Options, want []results) {
	t.Helper()
	sheet, err := xslt.CompileFile(c.stylesheet, options)
	if err != nil {
		t.Fatal(err)
	}
	const shown = 3
	differing := 0
	for i, record := range c.records {
		input, err := os.ReadFile(record)
		if err != nil {
			t.Fatal(err)
		}
		run := xslt.Run{Now: now, OutputURI: outputURI.String()}
		if err := same(collect(sheet.Transform(t.Context(), input, run)), want[i]); err != nil {
			if differing++; differing <= shown {
				t.Errorf("%s: %v", record, err)
			}
		}
	}
	t.Logf("%d of %d records agree (rewrites: %t)", len(c.records)-differing, len(c.records), !options.NoRewrites)
}
