package xslt_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"harvest/pkg/xmltree"
	"harvest/pkg/xslt"
)

var (
	only     = flag.String("only", "", "a regular expression for the names of the crosswalks to time")
	setAside = flag.Bool("set-aside", false, "time the crosswalks under set-aside/ too")
	warmCap  = flag.Duration("warm", 4*time.Minute, "the longest that Saxon is warmed")
)

// The engines take turns, and the best turn of each counts.
const (
	turns = 3
	turn  = 500 * time.Millisecond
)

// selected returns the crosswalks that the flags ask for.
func selected(b *testing.B) []crosswalk {
	b.Helper()
	wanted, err := regexp.Compile(*only)
	must(b, err)
	crosswalks := slices.DeleteFunc(corpus(b), func(c crosswalk) bool {
		return !wanted.MatchString(c.name) || c.setAside && !*setAside
	})
	if len(crosswalks) == 0 {
		b.Skip("no crosswalk is selected; set HARVEST_XSLT_CORPUS")
	}
	return crosswalks
}

// collectLikeTheProgram sets the garbage collector as transform-xsl does.
func collectLikeTheProgram(b *testing.B) {
	before := debug.SetGCPercent(200)
	b.Cleanup(func() { debug.SetGCPercent(before) })
}

// cpuTime is that of the whole process, so it includes garbage collection.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// harvestRate transforms all the inputs until more is false, and returns
// records per CPU-second.
func harvestRate(b *testing.B, sheet *xslt.Stylesheet, inputs [][]byte, more func() bool) float64 {
	count, before := 0, cpuTime(b)
	for more() {
		for _, input := range inputs {
			if _, err := sheet.Transform(b.Context(), input, settings); err != nil {
				b.Fatal(err)
			}
		}
		count += len(inputs)
	}
	return float64(count) / (cpuTime(b) - before).Seconds()
}

func during(d time.Duration) func() bool {
	end := time.Now().Add(d)
	return func() bool { return time.Now().Before(end) }
}

func BenchmarkEngine(b *testing.B) {
	collectLikeTheProgram(b)
	for _, c := range selected(b) {
		b.Run(c.name, func(b *testing.B) {
			sheet, err := xslt.CompileFile(c.stylesheet, xslt.Options{})
			must(b, err)
			b.ReportAllocs()
			b.ReportMetric(harvestRate(b, sheet, readAll(b, c.records), b.Loop), "records/CPU-s")
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	collectLikeTheProgram(b)
	for _, c := range selected(b) {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := xslt.CompileFile(c.stylesheet, xslt.Options{})
				must(b, err)
			}
		})
	}
}

// warmSaxons starts a JVM for each jar, and warms them side by side.
func warmSaxons(b *testing.B, crosswalks []crosswalk) []*peer {
	jars := saxonJars(b)
	saxons, errs := make([]*peer, len(jars)), make([]error, len(jars))
	var warming sync.WaitGroup
	for i, jar := range jars {
		saxons[i] = startSaxon(b, jar)
		warming.Go(func() { errs[i] = warm(saxons[i], crosswalks) })
	}
	warming.Wait()
	must(b, errors.Join(errs...))
	return saxons
}

// warm runs the crosswalks in rounds, until for three rounds none has beaten
// its best rate by 3%.
func warm(saxon *peer, crosswalks []crosswalk) error {
	const calmRounds, rise, shortestRound = 3, 1.03, 5 * time.Second
	share := max(turn, shortestRound/time.Duration(len(crosswalks)))
	best := make([]float64, len(crosswalks))
	start := time.Now()
	var rising []string
	for calm := 0; calm < calmRounds && time.Since(start) < *warmCap; calm++ {
		rising = nil
		for i, c := range crosswalks {
			rate, err := saxon.rate(c, share)
			if err != nil {
				return err
			}
			if rate > rise*best[i] {
				calm, rising = -1, append(rising, fmt.Sprintf("%s by %.0f%%", c.name, 100*(rate/best[i]-1)))
			}
			best[i] = max(best[i], rate)
		}
	}
	fmt.Printf("\n%s was warmed for %.0f s. Rates that rose in the last round: %q\n", saxon.name, time.Since(start).Seconds(), rising)
	return nil
}

// A row holds the rates for one crosswalk. Zero means that an engine cannot run it.
type row struct {
	crosswalk
	harvest, libxslt float64
	saxons           []float64
	// agrees is whether all our results are those of one of the Saxons.
	agrees bool
}

func (r row) ratio() float64 { return r.harvest / slices.Max(r.saxons) }

func BenchmarkPeers(b *testing.B) {
	collectLikeTheProgram(b)
	crosswalks := selected(b)
	libxslt := startLibxslt(b)
	saxons := warmSaxons(b, crosswalks)
	for b.Loop() {
		var tuned, others []row
		for _, c := range crosswalks {
			if r := measure(b, c, saxons, libxslt); c.setAside {
				others = append(others, r)
			} else {
				tuned = append(tuned, r)
			}
		}
		printTable("Stylesheet", saxons, tuned)
		printTable("Set aside", saxons, others)
	}
	b.ReportMetric(0, "ns/op")
}

func measure(b *testing.B, c crosswalk, saxons []*peer, libxslt *peer) row {
	sheet, err := xslt.CompileFile(c.stylesheet, xslt.Options{})
	must(b, err)
	r := row{crosswalk: c, saxons: make([]float64, len(saxons))}
	r.agrees = slices.ContainsFunc(saxons, func(saxon *peer) bool {
		return len(differences(b, sheet, c.records, saxon.transform(b, c.stylesheet, c.records))) == 0
	})
	takeTurn := func(p *peer, best *float64) {
		rate, err := p.rate(c, turn)
		must(b, err)
		*best = max(*best, rate)
	}
	inputs := readAll(b, c.records)
	for range turns {
		r.harvest = max(r.harvest, harvestRate(b, sheet, inputs, during(turn)))
		for i, saxon := range saxons {
			takeTurn(saxon, &r.saxons[i])
		}
		// libxslt would run a later version as if it were 1.0.
		if libxslt != nil && version(b, c) == "1.0" {
			takeTurn(libxslt, &r.libxslt)
		}
	}
	return r
}

func version(b *testing.B, c crosswalk) string {
	source, err := os.ReadFile(c.stylesheet)
	must(b, err)
	doc, err := xmltree.Parse(source, xmltree.Options{})
	must(b, err)
	value, _ := doc.Root().FirstChildElement(xmltree.Name{}).AttributeValue(xmltree.NewName("", "version"))
	return value
}

func printTable(title string, saxons []*peer, rows []row) {
	if len(rows) == 0 {
		return
	}
	fmt.Printf("\n| %s | Harvest |", title)
	for _, saxon := range saxons {
		fmt.Printf(" %s |", saxon.name)
	}
	fmt.Printf(" libxslt | Against the faster Saxon |\n|---|%s\n", strings.Repeat("--:|", len(saxons)+3))
	var logs, counted float64
	for _, r := range rows {
		fmt.Printf("| %s |", r.name)
		for _, rate := range slices.Concat([]float64{r.harvest}, r.saxons, []float64{r.libxslt}) {
			if rate == 0 {
				fmt.Print(" no |")
			} else {
				fmt.Printf(" %.0f |", rate)
			}
		}
		if !r.agrees {
			fmt.Println(" not counted: the output differs |")
			continue
		}
		fmt.Printf(" %.2f× |\n", r.ratio())
		logs, counted = logs+math.Log(r.ratio()), counted+1
	}
	fmt.Printf("| Geometric mean of %.0f |%s %.2f× |\n\n", counted, strings.Repeat(" |", len(saxons)+2), math.Exp(logs/counted))
}
