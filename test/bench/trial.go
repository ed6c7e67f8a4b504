package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/test/harness"
)

// A trial is one life of one collector: start, take the records, stop.
type trial struct {
	binary      string
	pipeline    pipeline
	records     int                         // that it must accept
	offer       func(endpoint string) error // sends them; nil sends the workload over Forward
	under       []string                    // a command that runs the collector, such as taskset
	env         []string
	watchMemory bool
	meanwhile   func(running)           // runs beside offer, until the collector ends
	then        func(lake string) error // looks at what it stored
}

// running is a collector at work.
type running struct {
	*harness.Process
	folder string
}

type usage struct {
	cpu       time.Duration
	peakKiB   int
	lakeBytes int64
}

func (t trial) run(w workload) (used usage, err error) {
	folder, err := os.MkdirTemp("", "fresnel-bench-")
	if err != nil {
		return used, err
	}
	defer os.RemoveAll(folder)
	forward, err1 := harness.FreeEndpoint()
	metrics, err2 := harness.FreeEndpoint()
	if err := errors.Join(err1, err2); err != nil {
		return used, err
	}
	argv := slices.Concat(t.under, []string{t.binary, "--config", "yaml:" + t.pipeline.config, "--config", harness.MetricsConfig(metrics)})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = folder, append([]string{"ENDPOINT=" + forward}, t.env...)
	collector, err := harness.StartProcess(cmd)
	if err != nil {
		return used, err
	}
	defer func() { _ = collector.Kill() }() // for the paths that fail before Stop

	var watcher errgroup.Group
	if t.watchMemory {
		watcher.Go(func() (err error) {
			used.peakKiB, err = peakAnonymousKiB(collector.PID())
			return err
		})
	}
	if t.meanwhile != nil {
		watcher.Go(func() error { t.meanwhile(running{collector, folder}); return nil })
	}
	if t.offer == nil {
		t.offer = func(endpoint string) error { return send(w, endpoint, t.records) }
	}
	if err := t.drive(collector, forward, metrics); err != nil {
		return usage{}, err
	}
	if err := watcher.Wait(); err != nil {
		return used, err
	}
	used.cpu = collector.CPU()
	if t.pipeline.filled != nil {
		used.lakeBytes, err = t.checkLake(filepath.Join(folder, "lake"))
	}
	if t.then != nil && err == nil {
		err = t.then(filepath.Join(folder, "lake"))
	}
	return used, err
}

func (t trial) drive(collector *harness.Process, endpoint, metrics string) error {
	if err := collector.WaitReady(); err != nil {
		return err
	}
	if err := t.offer(endpoint); err != nil {
		return fmt.Errorf("%w\n%.4000s", err, collector.Log())
	}
	// The stock receiver acks before its pipeline has the records, so acks alone prove too little.
	err := collector.WaitFor(fmt.Sprintf("accepting %d records", t.records), func() bool {
		accepted, err := harness.Metric(metrics, "otelcol_receiver_accepted_"+t.pipeline.carries().items)
		return err == nil && int(accepted) == t.records
	})
	if err != nil {
		return err
	}
	return collector.Stop()
}

// checkLake makes sure that every record was stored in full, and returns the size of the files.
func (t trial) checkLake(lake string) (size int64, err error) {
	sql := "SELECT count(" + strings.Join(t.pipeline.filled, "), count(") + ") FROM " + t.pipeline.carries().table
	printed, err := exec.Command(t.binary, "query", "--raw", "--lake", lake, "--format", "csv", sql).CombinedOutput()
	want := strings.Join(slices.Repeat([]string{strconv.Itoa(t.records)}, len(t.pipeline.filled)), ",")
	if err != nil || !bytes.HasSuffix(printed, []byte("\n"+want+"\n")) {
		return 0, fmt.Errorf("the lake should hold %d records, but the check printed:\n%s", t.records, printed)
	}
	err = filepath.WalkDir(lake, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

// peakAnonymousKiB samples a process until it ends. Anonymous memory leaves out the binary's
// mapped pages, which say nothing about load.
func peakAnonymousKiB(pid int) (peak int, err error) {
	for ; ; time.Sleep(20 * time.Millisecond) {
		now, err := anonymousKiB(pid)
		if err != nil {
			break
		}
		peak = max(peak, now)
	}
	if peak == 0 {
		return 0, errors.New("cannot read RssAnon from /proc: measuring memory needs Linux")
	}
	return peak, nil
}

// anonymousKiB fails once the process has ended.
func anonymousKiB(pid int) (kib int, err error) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	_, err = fmt.Sscan(rest, &kib)
	return kib, err
}
