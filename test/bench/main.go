// Bench measures what Fresnel costs beside the stock Collector, and checks the project's targets.
// It exits with status 1 if one is missed, and 2 if it could not measure.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fresnel/fresnel/test/harness"
)

// bench is what every scenario is given.
type bench struct {
	fresnel       string
	stock         func() (string, error)
	workload      workload
	records       int
	rounds        int
	memoryRecords int
	soakFor       time.Duration
	only          *regexp.Regexp // or nil
	report        func(figure)   // for a scenario whose figures come one by one
}

// figure is one result, and the most that it may be.
type figure struct {
	name          string
	value, target float64
	detail        string
}

// noTarget marks a figure that is only reported.
const noTarget = -1

func main() {
	missed, err := run()
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	case missed:
		os.Exit(1)
	}
}

func run() (missed bool, err error) {
	b, chosen, err := fromFlags()
	if err != nil {
		return false, err
	}
	fmt.Printf("%s/%s, %d cores; CPU is the best of %d rounds of %d records\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.rounds, b.records)
	for _, s := range chosen {
		b.report = func(f figure) { missed = !f.print(s.name) || missed }
		figures, err := s.measure(b)
		if err != nil {
			return false, fmt.Errorf("%s: %w", s.name, err)
		}
		for _, f := range figures {
			b.report(f)
		}
	}
	return missed, nil
}

func (f figure) print(scenario string) (met bool) {
	if f.target == noTarget {
		fmt.Printf("%-15s %-22s %8.2f  %s\n", scenario, f.name, f.value, f.detail)
		return true
	}
	verdict := "MISSED"
	if met = f.value <= f.target; met { // NaN misses
		verdict = "ok"
	}
	fmt.Printf("%-15s %-22s %8.2f  at most %-5g %-6s  %s\n", scenario, f.name, f.value, f.target, verdict, f.detail)
	return met
}

func fromFlags() (b bench, chosen []scenario, err error) {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run ./test/bench [flags] [%s]...\n", strings.Join(names, "|"))
		flag.PrintDefaults()
	}
	flag.IntVar(&b.records, "records", 500_000, "records in each round of a CPU comparison")
	flag.IntVar(&b.rounds, "rounds", 5, "rounds of a CPU comparison")
	flag.IntVar(&b.memoryRecords, "memory-records", 10_000_000, "records for audit, console, upkeep and the long memory run; the short one has a tenth")
	flag.DurationVar(&b.soakFor, "soak", 20*time.Minute, "how long the soak lasts")
	flag.Func("only", "run only the trials of limits whose names match this `regexp`", func(text string) (err error) {
		b.only, err = regexp.Compile(text)
		return err
	})
	seed := flag.Uint64("seed", 1, "the workload's seed")
	logs := flag.String("logs", "", "take lines from the *.log files in this `folder`, instead of generating them")
	stock := flag.String("stock", "", "a stock Collector's `binary`, instead of building one in .tools/")
	flag.Parse()

	if b.records < 1 || b.rounds < 1 || b.memoryRecords < 10 {
		return b, nil, errors.New("-records and -rounds must be at least 1, and -memory-records at least 10")
	}
	for _, name := range flag.Args() {
		i := slices.Index(names, name)
		if i < 0 {
			return b, nil, fmt.Errorf("%q is not a scenario: give any of %s, after the flags", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, scenarios[i])
	}
	if chosen == nil {
		chosen = slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.name == "soak" || strings.HasPrefix(s.name, "limits-") })
	}
	b.stock = sync.OnceValues(func() (string, error) {
		tools, err := install("stock_install")
		return filepath.Join(tools, "stock", "stock"), err
	})
	if *stock != "" {
		b.stock = func() (string, error) { return filepath.Abs(*stock) }
	}
	if b.fresnel, err = harness.Binary(harness.Fresnel); err != nil {
		return b, nil, err
	}
	b.workload, err = newWorkload(*seed, *logs)
	return b, chosen, err
}
