package main

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fresnel/fresnel/test/harness"
)

const (
	// large takes a record that fills an entry of the spool.
	large container = 6 << 10

	anyRecordToLake = `
receivers:
  otlp: {protocols: {http: {endpoint: "${env:ENDPOINT}", max_request_body_size: 2000000000, read_timeout: 5m, write_timeout: 5m}}}
exporters:
  parquet: {url: ./lake, spool: {directory: ./spool}, shutdown_timeout: 80s}
service:
  pipelines:
    logs: {receivers: [otlp], exporters: [parquet]}
`
	// bulk is nearly as many records of bulkRecord as the default cache holds.
	bulk, bulkRecord = 16_000, 256 << 10
	// flushes of 5,000 hours make more files than Iceberg's cache of manifests holds.
	flushes = 11
)

var (
	expiresAll = func() string { return "version: 1\nretention: {default: 1h}\n" }
	countsAll  = "SELECT 'rows: ' || count(*) FROM logs"

	inABucket = []ordeal{
		{name: "query, past the cache", args: []string{"query", "--lake", "$LAKE", "--cache-size", "3GiB", countsAll}, refusal: "the cache is too small"},
		{name: "query, filling the cache", args: []string{"query", "--lake", "$LAKE", countsAll + " WHERE length(body) > 0"}, prints: fmt.Sprint("rows: ", bulk)},
		{name: "query, evicting half of it", args: []string{"query", "--lake", "$LAKE", "--cache-size", "2200MiB", "--until", "3h", countsAll}, prints: fmt.Sprint("rows: ", bulk/2)},
		{name: "audit", args: strings.Fields("audit --json --lake $LAKE"), prints: fmt.Sprint(`"stored": `, bulk)},
		{name: "lake erase", args: append(strings.Fields("lake erase --format csv --lake $LAKE --table logs --where"), "body LIKE '7 %'"), prints: "logs,1,"},
	}
	inIceberg = []ordeal{
		{name: "lake register", args: strings.Fields("lake register --lake lake --catalog catalog.db")},
		{name: "lake stats", args: strings.Fields("lake stats --format csv --lake lake"), prints: fmt.Sprint(flushes * 5000)},
		{name: "audit", args: strings.Fields("audit --json --lake lake"), prints: fmt.Sprint(`"stored": `, flushes*5000)},
		{name: "lake compact", args: strings.Fields("lake compact --lake lake --since 200h --keep-snapshots 0")},
		{name: "lake expire", args: strings.Fields("lake expire --format csv --lake lake --policy input --keep-snapshots 0"), input: expiresAll, prints: fmt.Sprint(flushes * 5000)},
		{name: "audit of the receipts", args: strings.Fields("audit --json --lake lake"), prints: fmt.Sprint(`"dropped": `, flushes*5000)},
	}
)

// lakeLimits gives the peak memory at the limits of the spool, of an object store's cache, and of Iceberg's.
func (b bench) lakeLimits() error {
	b.try("a record that takes 1 GiB", large, func() (usage, error) {
		s := otlpStrain{path: "/v1/logs"}
		return b.runIn(large, trial{pipeline: pipeline{config: anyRecordToLake, filled: []string{"*"}}, records: 1, offer: func(endpoint string) error {
			if err := s.send(endpoint, recordOfSize(1024*mib)); err == nil || !strings.Contains(err.Error(), "limit of 1 GiB") {
				return errors.Join(errors.New("a record past the limit was not refused for that"), err)
			}
			return s.send(endpoint, recordOfSize(1023*mib))
		}})
	})
	b.runErrands([]errand{{name: "lake_upkeep beside a busy writer", play: (*stage).compactWhileWriting}})
	return errors.Join(b.bucketLimits(), b.series("55,000 files in Iceberg", nil, ordealSite.scatter, inIceberg))
}

func (b bench) bucketLimits() error {
	if _, err := install("seaweed_install"); err != nil {
		return err
	}
	home, err := b.newSite()
	if err != nil {
		return err
	}
	defer home.remove()
	store, err := harness.StartSeaweed(home.folder)
	if err != nil {
		return err
	}
	defer func() { _ = store.Kill() }() // its data is of no more use
	env := append([]string{"LAKE=" + store.Lake}, store.Env...)
	const name = "4 GiB in S3"
	filled := errors.New("the trial that writes them must come first")
	b.try("writing: "+name, small, func() (used usage, _ error) {
		p := pipeline{config: strings.Replace(fullPipeline.config, "url: ./lake", `url: "${env:LAKE}", shutdown_timeout: 80s`, 1)}
		used, filled = b.runIn(small, trial{pipeline: p, env: env, records: bulk, offer: sendBulk})
		return used, filled
	})
	return b.series(name, env, func(ordealSite) error { return filled }, inABucket)
}

// sendBulk sends text that the lake cannot compress. Half is of five hours ago, and half of two.
func sendBulk(endpoint string) error {
	now := time.Now()
	_, err := sendFrames(endpoint, connections, bulk, func(i int) harness.Frame {
		noise := make([]byte, bulkRecord*3/4)
		_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(noise) // it never fails
		at := now.Add(-time.Duration(5-2*i/bulk*3) * time.Hour)
		return frameOf(appendPairs(harness.AppendEntry(nil, at, 1), "log", fmt.Sprint(i, " ", base64.StdEncoding.EncodeToString(noise))))
	})
	return err
}

func (s *stage) compactWhileWriting() error {
	w, err := newWorkload(1, "")
	if err != nil {
		return err
	}
	w.start = time.Now().Truncate(time.Hour) // passes after the first look only at recent hours
	const upkeep = "{extensions: {lake_upkeep: {lake: ./lake, interval: 1s, compact: {min_age: 0s}}}, service: {extensions: [state, lake_upkeep]}}"
	if err := cmp.Or(s.start(fullPipeline.config, upkeep), send(w, s.endpoint, 6_000_000)); err != nil {
		return err
	}
	return s.WaitFor("merging over half of compact::target_size", func() bool {
		merged, _ := filepath.Glob(filepath.Join(s.folder, "lake/logs/*/*/*/compacted-*.parquet")) // the pattern is valid
		return slices.ContainsFunc(merged, func(path string) bool {
			info, err := os.Stat(path)
			return err == nil && info.Size() > 64*mib
		})
	})
}

// scatter has one writer after another store a record in each of 5,000 hours, all of which ended over an hour ago.
func (site ordealSite) scatter() error {
	latest := time.Now().Add(-2 * time.Hour)
	for range flushes {
		writer, endpoint, err := site.startCollector(fullPipeline.config, "exporters::parquet::shutdown_timeout: 80s")
		if err != nil {
			return err
		}
		_, err = sendFrames(endpoint, 1, 5000/perFrame, eachRecord(func(b []byte, n int) []byte {
			return appendPairs(harness.AppendEntry(b, latest.Add(-time.Duration(n)*time.Hour), 1), "log", "late")
		}))
		if err := cmp.Or(err, writer.Stop()); err != nil {
			return err
		}
	}
	return nil
}
