package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/tinylib/msgp/msgp"

	"github.com/fresnel/fresnel/test/harness"
)

// A strain takes the full pipeline to one of its limits, and past it.
type strain struct {
	name        string
	connections int
	frames      int                     // that must be acked
	records     int                     // in each of those
	within      func(int) harness.Frame // makes them
	past        func() harness.Frame    // must get no ack; nil if nothing past the limit is refused
	through     pipeline                // the full one, if unset
}

var (
	untyped    = pipeline{config: lakePipeline.config, filled: []string{"*", "DISTINCT id"}}
	spooling   = forwardThrough("checksum: {mode: seal}, spool: {directory: ./queue}", "checksum, spool")
	throttling = forwardThrough("throttle: {group_by: [k8s.pod.name], limit: 1, period: 1h, summary_interval: 5s}", "throttle")
)

func forwardThrough(processors, order string) pipeline {
	return pipeline{config: fmt.Sprintf(`{receivers: {fluent_forward: {endpoint: "${env:ENDPOINT}", kubernetes_metadata: true}}, processors: {%s}, exporters: {nop: },
  service: {pipelines: {logs: {receivers: [fluent_forward], processors: [%s], exporters: [nop]}}}}`, processors, order)}
}

const allEscapes = "records of 16 MiB that are all escapes"

var strains = []strain{
	{
		name: "a frame of 319 MiB", connections: 1, frames: 1, records: 319 << 10,
		within: func(int) harness.Frame { return frameOf(bytes.Repeat(entryOfSize(1024), 319<<10)) },
		past:   func() harness.Frame { return frameOf(bytes.Repeat(entryOfSize(1024), 321<<10)) },
	},
	{
		name: "gzip that expands to 511 MiB", connections: 1, frames: 1, records: 511 << 10,
		within: func(int) harness.Frame { return gzipFrame(511) },
		past:   func() harness.Frame { return gzipFrame(513) },
	},
	{
		name: "records of 16 MiB", connections: 16, frames: 32, records: 1,
		within: func(int) harness.Frame { return frameOf(entryOfSize(16 * mib)) },
		past:   func() harness.Frame { return frameOf(entryOfSize(16*mib + 1)) },
	},
	{
		name: allEscapes, connections: 16, frames: 16, records: 1,
		within: func(i int) harness.Frame { return frameOf(entryOfEscapes(i, 16*mib)) },
	},
	{
		name: "records 100 levels deep", connections: connections, frames: 100, records: perFrame,
		within: func(int) harness.Frame { return frameOf(bytes.Repeat(entryOfDepth(100), perFrame)) },
		past:   func() harness.Frame { return frameOf(entryOfDepth(101)) },
	},
	{
		name: "records of 500,000 keys and values", connections: connections, frames: 8, records: 1,
		within: func(i int) harness.Frame { return frameOf(entryOfKeys(i*250_000, 249_998)) },
		past:   func() harness.Frame { return frameOf(entryOfKeys(0, 250_000)) },
	},
	{
		name: "8,192 connections", connections: 8192, frames: 3 * 8192, records: 10,
		within: func(int) harness.Frame { return frameOf(bytes.Repeat(entryOfSize(1024), 10)) },
	},
	{
		name: "a million pods and services", connections: connections, frames: 1000, records: perFrame,
		within: eachRecord(func(b []byte, n int) []byte {
			b = msgp.AppendMapHeader(msgp.AppendString(harness.AppendEntry(b, time.Now(), 1), "kubernetes"), 2)
			return appendPairs(b, "pod_name", strconv.Itoa(n), "container_name", strconv.Itoa(n))
		}),
	},
	{
		name: "a million fields in 50 services", connections: connections, frames: 1000, records: perFrame,
		within: eachRecord(func(b []byte, n int) []byte {
			return appendPairs(harness.AppendEntry(b, time.Now(), 2), "service.name", strconv.Itoa(n%50), "field_"+strconv.Itoa(n), "value")
		}),
	},
	{
		name: "2,000 services of 200 fields", connections: connections, frames: 400, records: perFrame,
		within: eachRecord(func(b []byte, n int) []byte {
			return appendPairs(harness.AppendEntry(b, time.Now(), 2), "service.name", strconv.Itoa(n/200), "a_field_of_the_service_"+strconv.Itoa(n), "value")
		}),
	},
	{
		name: "2,000 services of 200 fields, 8 keys of 128 bytes deep", connections: connections, frames: 400, records: perFrame,
		within: eachRecord(func(b []byte, n int) []byte {
			b = appendPairs(harness.AppendEntry(b, time.Now(), 2), "service.name", strconv.Itoa(n/200))
			for range 7 {
				b = msgp.AppendMapHeader(msgp.AppendString(b, fmt.Sprintf("%0128d", n%200)), 1)
			}
			return appendPairs(b, xs(128), "value")
		}),
	},
	{name: "tags of 8 KiB", connections: 16, frames: 32, records: 20_000, within: longTag(8 << 10), past: func() harness.Frame { return longTag(8<<10 + 1)(0) }, through: untyped},
	{name: "tags of 8 KiB, to an agent's spool", connections: 16, frames: 32, records: 20_000, within: longTag(8 << 10), through: spooling},
	{
		name: "8,192 connections with tags of 8 KiB", connections: 8192, frames: 3 * 8192, records: 10,
		within: func(int) harness.Frame { return harness.NewFrame(xs(8<<10), 0, bytes.Repeat(entryOfSize(1024), 10), 0) },
	},
	{
		name: "zstd with a window of 16 MiB", connections: 16, frames: 16, records: 64 << 10,
		within: func(int) harness.Frame { return zstdFrame(16) }, past: func() harness.Frame { return zstdFrame(32) },
	},
	{
		name: "2,000 throttled pods of 64 labels and 300 patterns, and 300,000 more", connections: connections, frames: 1200, records: perFrame,
		within: eachRecord(appendFlooder), through: throttling,
	},
	{
		name: "records in 5,000 hours", connections: connections, frames: 100, records: perFrame,
		within: eachRecord(func(b []byte, n int) []byte {
			return appendPairs(harness.AppendEntry(b, time.Now().Add(-time.Duration(n%5000)*time.Hour), 1), "log", "late")
		}),
	},
}

// limits gives the peak memory at each limit of the way from Forward to the lake.
func (b bench) limits() error {
	for _, s := range strains {
		p := s.through
		if p.config == "" {
			p = pipeline{config: fullPipeline.config, filled: []string{"*", "DISTINCT id"}}
		}
		b.try(s.name, small, func() (usage, error) {
			return b.runIn(small, trial{pipeline: p, records: s.frames * s.records, offer: s.offer})
		})
	}
	b.runErrands(blindErrands)
	return nil
}

// offer sends what is refused first, to show that the collector goes on after it.
func (s strain) offer(endpoint string) error {
	if s.past != nil && harness.SendOnce(endpoint, s.past()) == nil {
		return errors.New("a frame past the limit was acked")
	}
	_, err := sendFrames(endpoint, s.connections, s.frames, s.within)
	return err
}

func frameOf(entries []byte) harness.Frame { return harness.NewFrame("strain", 0, entries, 0) }

func eachRecord(appendEntry func(b []byte, n int) []byte) func(int) harness.Frame {
	return func(i int) harness.Frame {
		var entries []byte
		for n := range perFrame {
			entries = appendEntry(entries, i*perFrame+n)
		}
		return frameOf(entries)
	}
}

func gzipFrame(mebibytes int) harness.Frame {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, _ = w.Write(bytes.Repeat(entryOfSize(1024), 1024)) // a buffer takes everything
	_ = w.Close()
	return harness.NewCompressedFrame("strain", 0, "gzip", bytes.Repeat(member.Bytes(), mebibytes))
}

func zstdFrame(windowMiB int) harness.Frame {
	w, _ := zstd.NewWriter(nil, zstd.WithWindowSize(windowMiB*mib), zstd.WithEncoderConcurrency(1)) // the options are valid
	return harness.NewCompressedFrame("strain", 0, "zstd", w.EncodeAll(bytes.Repeat(entryOfSize(1024), 64<<10), nil))
}

func longTag(size int) func(int) harness.Frame {
	return func(int) harness.Frame {
		var entries []byte
		for n := range 20_000 {
			entries = appendPairs(harness.AppendEntry(entries, time.Now(), 1), "n", strconv.Itoa(n))
		}
		return harness.NewFrame(xs(size), 0, entries, 0)
	}
}

// appendFlooder gives each of the first pods 300 records, whose words differ. Then each pod has two.
func appendFlooder(b []byte, n int) []byte {
	pod, labels, words := n/300, 0, ""
	if n >= 600_000 {
		pod = n / 2
	} else if words = strings.Repeat(string([]byte{'g' + byte(n%300/20), 'g' + byte(n%20), ' '}), 340); n%300 < 3 {
		labels = 64
	}
	b = appendPairs(harness.AppendEntry(b, time.Now(), 2), "log", words)
	b = appendPairs(msgp.AppendMapHeader(msgp.AppendString(b, "kubernetes"), 2), "pod_name", strconv.Itoa(pod))
	b = msgp.AppendMapHeader(msgp.AppendString(b, "labels"), uint32(labels))
	for label := range labels {
		b = appendPairs(b, strconv.Itoa(label), xs(256))
	}
	return b
}

// entryOfSize takes exactly that many bytes on the wire.
func entryOfSize(size int) []byte {
	b := msgp.AppendString(harness.AppendEntry(nil, time.Now(), 1), "log")
	header := len(msgp.AppendString(nil, strings.Repeat("x", size))) - size
	return msgp.AppendString(b, strings.Repeat("x", size-len(b)-header))
}

// entryOfEscapes has what the lake spells at six, five or four bytes for each, in a field with no column of its own or in the body.
func entryOfEscapes(n, size int) []byte {
	b := harness.AppendEntry(nil, time.Now(), 1)
	key, filler := "", "\x01"
	switch n % 4 {
	case 1:
		filler = "\xff"
	case 2:
		key, filler = "log", "\xff"
	case 3:
		key = "field"
	}
	b = msgp.AppendString(b, key)
	if key == "" {
		b = msgp.AppendNil(msgp.AppendArrayHeader(b, 2))
	}
	return msgp.AppendString(b, strconv.Itoa(n)+strings.Repeat(filler, size-100))
}

func entryOfDepth(levels int) []byte {
	inner := msgp.AppendMapHeader(msgp.AppendString(nil, "a"), 1)
	return appendPairs(slices.Concat(harness.AppendEntry(nil, time.Now(), 1), bytes.Repeat(inner, levels-1)), "a", "bottom")
}

func entryOfKeys(first, keys int) []byte {
	b := harness.AppendEntry(nil, time.Now(), uint32(keys))
	for n := range keys {
		b = appendPairs(b, strconv.Itoa(first+n), "value")
	}
	return b
}
