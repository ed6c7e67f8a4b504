package throttleprocessor

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/fresnel/fresnel/processor/throttleprocessor/internal/metadata"
)

func unstarted(b *testing.B, yaml string) *throttle {
	t, err := newThrottle(processortest.NewNopSettings(metadata.Type), configured(b, yaml), consumertest.NewNop())
	require.NoError(b, err)
	return t
}

// nodeAgentBatch has 1,000 errors from 10 pods, which are named in the resource or in Fluent's map.
func nodeAgentBatch(inResource bool) plog.Logs {
	logs := plog.NewLogs()
	for pod := range 10 {
		name := "checkout-7d9f8b6c5-0000" + strconv.Itoa(pod)
		one := from(name, like(100)...)
		with(one, func(r plog.LogRecord) {
			r.SetSeverityNumber(plog.SeverityNumberError)
			r.Body().SetStr("2026-03-14 09:30:00,123 ERROR [pool-3] org.example.db.ConnectionPool: " + r.Body().Str())
			r.Attributes().PutStr("stream", "stdout")
			r.Attributes().PutStr("level", "error")
			r.Attributes().PutInt("status", 503)
			r.Attributes().PutDouble("duration_ms", 2.5)
			if !inResource {
				kubernetes := r.Attributes().PutEmptyMap("kubernetes")
				kubernetes.PutStr("pod_name", name)
				kubernetes.PutStr("namespace_name", "prod")
			}
			r.Attributes().PutStr("fluent.tag", "kube."+name)
		}).ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
	}
	return logs
}

func BenchmarkRecord(b *testing.B) {
	const (
		roomy  = "group_by: [k8s.pod.name]\nlimit: 1000000000000\n"
		ignore = "ignore: [{key: level, regex: '^([Ii]nfo|[Ii]nformation|[Dd]ebug)$'}, {severity_below: warn}]"
	)
	for _, c := range []struct {
		name, yaml string
		inResource bool
		target     float64 // nanoseconds; 0 for none
	}{
		{"under its limit", roomy, true, 150},
		{"near its limit", "{group_by: [k8s.pod.name], limit: 100}", true, 150},
		{"in Fluent's map", roomy, false, 150},
		{"with ignore rules", roomy + ignore, true, 150},
		{"sized for a quota", roomy + "quota: {bytes: 1PB}", true, 150},
		{"over its limit", classic + "action: dry_run", true, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			t, logs := unstarted(b, c.yaml), nodeAgentBatch(c.inResource)
			if c.name == "near its limit" {
				t.limiter.standard.period = 1 // each batch starts a period, and uses it up
			}
			consume := func() {
				if err := t.ConsumeLogs(b.Context(), logs); err != nil {
					b.Fatal(err)
				}
			}
			allocations := testing.AllocsPerRun(10, consume)
			for b.Loop() {
				consume()
			}
			nanos := float64(b.Elapsed().Nanoseconds()) / float64(b.N*logs.LogRecordCount())
			b.ReportMetric(nanos, "ns/record")
			b.ReportMetric(allocations, "allocs/batch")
			if c.target > 0 && (nanos > c.target || allocations > 0) {
				b.Errorf("%.0f ns a record and %g allocations a batch; the target is %g and 0", nanos, allocations, c.target)
			}
		})
	}
}

func BenchmarkMillionKeys(b *testing.B) {
	for _, c := range [][2]string{
		{"quiet", classic},
		{"all throttled", "{group_by: [k8s.pod.name], limit: 0, action: dry_run}"},
	} {
		b.Run(c[0], func(b *testing.B) {
			var peak uint64
			for b.Loop() {
				before := liveHeap()
				t := unstarted(b, c[1])
				for key := range 1_000_000 {
					require.NoError(b, t.ConsumeLogs(b.Context(), from("checkout-7d9f8b6c5-"+strconv.Itoa(key), "hello")))
					if key%50_000 == 49_999 {
						peak = max(peak, liveHeap()-before)
					}
				}
				runtime.KeepAlive(t)
			}
			b.ReportMetric(float64(peak)/(1<<20), "MiB")
			if peak > 100<<20 {
				b.Errorf("%d MiB; the target is 100", peak>>20)
			}
		})
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pooled batches take two
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
