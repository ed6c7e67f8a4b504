package main

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// A scenario measures some figures. To add one, add it to this list. The soak and those named limits-* are slow, and run only if named.
type scenario struct {
	name    string
	measure func(bench) ([]figure, error)
}

var scenarios = []scenario{
	{"receive", func(b bench) ([]figure, error) {
		ratio, _, err := b.compareCPU(receivePipeline, 0.35)
		return []figure{ratio}, err
	}},
	{"lake", func(b bench) ([]figure, error) {
		ratio, last, err := b.compareCPU(lakePipeline, 0.8)
		return []figure{ratio, {name: "bytes a record", value: float64(last.lakeBytes) / float64(b.records), target: 50}}, err
	}},
	{"full", func(b bench) ([]figure, error) {
		ratio, last, err := b.compareCPU(fullPipeline, 0.9)
		return []figure{ratio, {name: "bytes a record", value: float64(last.lakeBytes) / float64(b.records), target: 42}}, err
	}},
	{"kafka-proto", func(b bench) ([]figure, error) { return b.compareOnKafka("otlp_proto", 0.6) }},
	{"kafka-avro", func(b bench) ([]figure, error) { return b.compareOnKafka("avro", 1.25) }},
	{"memory", func(b bench) (figures []figure, err error) {
		for _, records := range []int{b.memoryRecords / 10, b.memoryRecords} {
			used, err := trial{binary: b.fresnel, pipeline: fullPipeline, records: records, watchMemory: true}.run(b.workload)
			if err != nil {
				return nil, err
			}
			figures = append(figures, figure{"peak RssAnon, MiB", float64(used.peakKiB) / 1024, 300, fmt.Sprintf("%d records, default settings", records)})
		}
		return figures, nil
	}},
	{"otlp", bench.otlp},
	{"acks", bench.acks},
	{"cores", bench.cores},
	{"volume", bench.volume},
	{"limits", reporting(bench.limits)},
	{"limits-otlp", reporting(bench.otlpLimits)},
	{"limits-kafka", reporting(bench.kafkaLimits)},
	{"limits-commands", reporting(bench.commandLimits)},
	{"limits-lake", reporting(bench.lakeLimits)},
	{"limits-pulled", reporting(bench.pulledLimits)},
	{"audit", bench.audit},
	{"console", bench.console},
	{"upkeep", bench.upkeep},
	{"tiers", bench.tiers},
	{"soak", bench.soak},
}

// reporting is for a scenario that reports its own figures.
func reporting(measure func(bench) error) func(bench) ([]figure, error) {
	return func(b bench) ([]figure, error) { return nil, measure(b) }
}

// A pipeline is a config whose receiver listens at ${env:ENDPOINT}.
type pipeline struct {
	config string
	// filled are SQL expressions of which ./lake must hold one for each record, as count() sees them.
	filled []string
	signal signal // logs, if unset
}

// signal names what a pipeline carries, in the lake and in the Collector's metrics.
type signal struct{ table, items string }

var (
	logSignal    = signal{"logs", "log_records"}
	spanSignal   = signal{"spans", "spans"}
	metricSignal = signal{"metrics", "metric_points"}
)

func (p pipeline) carries() signal { return cmp.Or(p.signal, logSignal) }

var receivePipeline = pipeline{config: `
receivers:
  fluent_forward: {endpoint: "${env:ENDPOINT}"}
exporters:
  nop:
service:
  pipelines:
    logs: {receivers: [fluent_forward], exporters: [nop]}
`}

var lakePipeline = pipeline{filled: []string{"*", "DISTINCT id", "checksum", "body", "DISTINCT attributes ->> 'n'"}, config: `
receivers:
  fluent_forward: {endpoint: "${env:ENDPOINT}", kubernetes_metadata: true}
processors:
  checksum: {mode: seal}
exporters:
  parquet: {url: ./lake, spool: {directory: ./spool}}
service:
  pipelines:
    logs: {receivers: [fluent_forward], processors: [checksum], exporters: [parquet]}
`}

var fullPipeline = pipeline{filled: []string{"*", "DISTINCT id", "checksum", "body", "DISTINCT attr_n"}, config: `
extensions:
  state: {url: ./state.db}
receivers:
  fluent_forward: {endpoint: "${env:ENDPOINT}", kubernetes_metadata: true}
processors:
  throttle: {group_by: [k8s.pod.name], limit: 1000000000}
  checksum: {mode: seal}
  schema_evolution: {}
exporters:
  parquet: {url: ./lake, spool: {directory: ./spool}, state: state}
service:
  extensions: [state]
  pipelines:
    logs: {receivers: [fluent_forward], processors: [throttle, checksum, schema_evolution], exporters: [parquet]}
`}

// sameCollection gives both sides one garbage-collector setting, so that tuning it moves no ratio.
var sameCollection = []string{"GOGC=off", "GOMEMLIMIT=250MiB"}

// compareCPU sets a pipeline's CPU time against what the stock Collector spends to receive the
// same records and discard them.
func (b bench) compareCPU(p pipeline, target float64) (ratio figure, last usage, err error) {
	stock, err := b.stock()
	if err != nil {
		return ratio, last, err
	}
	side := func(binary string, p pipeline) func() (usage, error) {
		return func() (usage, error) {
			return trial{binary: binary, pipeline: p, records: b.records, env: sameCollection}.run(b.workload)
		}
	}
	return b.alternate(side(b.fresnel, p), side(stock, receivePipeline), target)
}

// alternate runs the two sides in turn. Each one's best round counts: noise only adds.
func (b bench) alternate(runOurs, runStock func() (usage, error), target float64) (ratio figure, last usage, err error) {
	ours, theirs := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for range b.rounds {
		baseline, err := runStock()
		if err != nil {
			return ratio, last, err
		}
		if last, err = runOurs(); err != nil {
			return ratio, last, err
		}
		ours, theirs = min(ours, last.cpu), min(theirs, baseline.cpu)
	}
	detail := fmt.Sprintf("%.2f s against %.2f s", ours.Seconds(), theirs.Seconds())
	return figure{"CPU, ratio to stock", ours.Seconds() / theirs.Seconds(), target, detail}, last, nil
}
