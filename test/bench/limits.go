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
	"github.com/tinylib/msgp/msgp"

	"github.com/fresnel/fresnel/test/harness"
)

const (
	mib = 1 << 20
	// A container of this size would get this GOMEMLIMIT.
	containerMiB = 512
	softLimit    = "GOMEMLIMIT=409MiB"
	// The kernel's cap on writable mappings also counts threads' stacks, and pages that Go has given back.
	hardLimit = "--data=1073741824"
)

// A strain takes the full pipeline to one of its limits, and past it.
type strain struct {
	name        string
	connections int
	frames      int                     // that must be acked
	records     int                     // in each of those
	within      func(int) harness.Frame // makes them
	past        func() harness.Frame    // must get no ack; nil if nothing past the limit is refused
}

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
		name: "records in 5,000 hours", connections: connections, frames: 100, records: perFrame,
		within: eachRecord(func(b []byte, n int) []byte {
			return appendPairs(harness.AppendEntry(b, time.Now().Add(-time.Duration(n%5000)*time.Hour), 1), "log", "late")
		}),
	},
}

// limits gives the peak memory at each limit of the way from Forward to the lake.
func (b bench) limits() (figures []figure, err error) {
	p := pipeline{config: fullPipeline.config, filled: []string{"*", "DISTINCT id"}}
	for _, s := range strains {
		peak, err := b.underCap(s.name, trial{pipeline: p, records: s.frames * s.records, offer: s.offer})
		if err != nil {
			return nil, err
		}
		figures = append(figures, peak)
	}
	return figures, nil
}

// underCap runs a trial as in the container, and gives its peak memory.
func (b bench) underCap(name string, t trial) (figure, error) {
	t.binary, t.under, t.env, t.watchMemory = b.fresnel, []string{"prlimit", hardLimit}, append(t.env, softLimit), true
	used, err := t.run(b.workload)
	if err != nil {
		return figure{}, fmt.Errorf("%s: %w", name, err)
	}
	return figure{"peak RssAnon, MiB", float64(used.peakKiB) / 1024, containerMiB, fmt.Sprintf("%s; %.1f s of CPU", name, used.cpu.Seconds())}, nil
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
	return harness.NewGzipFrame("strain", 0, bytes.Repeat(member.Bytes(), mebibytes))
}

// entryOfSize takes exactly that many bytes on the wire.
func entryOfSize(size int) []byte {
	b := msgp.AppendString(harness.AppendEntry(nil, time.Now(), 1), "log")
	header := len(msgp.AppendString(nil, strings.Repeat("x", size))) - size
	return msgp.AppendString(b, strings.Repeat("x", size-len(b)-header))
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
