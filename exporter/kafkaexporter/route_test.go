package kafkaexporter

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/fresnel/fresnel/internal/signal"
)

// keys gives the key of each record, by id.
func (r *rig) keys() map[string]string {
	keys := map[string]string{}
	for _, message := range r.Read(logsTopic) {
		for _, id := range idsOf(r.decode(message.Value)) {
			require.NotContains(r.t, keys, id)
			keys[id] = string(message.Key)
		}
	}
	return keys
}

// underResources gives each record a resource, whose attributes are keys and values in turn.
func underResources(resources ...[]string) plog.Logs {
	logs := plog.NewLogs()
	for i, pairs := range resources {
		resource := logs.ResourceLogs().AppendEmpty()
		for ; len(pairs) > 0; pairs = pairs[2:] {
			resource.Resource().Attributes().PutStr(pairs[0], pairs[1])
		}
		resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Attributes().PutStr("fresnel.id", strconv.Itoa(i))
	}
	return logs
}

func TestKeysByService(t *testing.T) {
	for _, encoding := range logEncodings {
		r, long := newRig(t), strings.Repeat("s", 1000)
		logs := underResources(nil, []string{"service.name", "cart"}, []string{"service.name", long}, nil)
		_, record := first(logs)
		record.Attributes().PutStr("fluent.tag", "web")
		r.send("logs: {partition_by: service, encoding: "+encoding+"}", logs)
		assert.Equal(t, map[string]string{"0": "web", "1": "cart", "2": long[:longestName], "3": ""}, r.keys())
	}
}

func TestKeysByResource(t *testing.T) {
	r := newRig(t)
	r.send("partition_logs_by_resource_attributes: true",
		underResources([]string{"a", "1", "b", "2"}, []string{"b", "2", "a", "1"}, []string{"a", "2", "b", "1"}, nil))
	keys := r.keys()
	assert.Equal(t, keys["0"], keys["1"])
	assert.NotEqual(t, keys["0"], keys["2"])
	assert.Empty(t, keys["3"])
}

func TestKeysByTraceID(t *testing.T) {
	const traces = 2*mostParts + 10 // so that they are split in two steps
	r, want := newRig(t), map[string]string{}
	r.send("partition_logs_by_trace_id: true", numbered(2*traces, func(i int, record plog.LogRecord) {
		record.SetTraceID(pcommon.TraceID{byte(i % traces), byte(i % traces >> 8)}) // the first is empty
		want[strconv.Itoa(i)] = record.TraceID().String()
	}))
	assert.Equal(t, want, r.keys())
	assert.Equal(t, traces, r.Size(logsTopic))
}

func TestATracesSpansShareAMessage(t *testing.T) {
	r, traces := newRig(t), ptrace.NewTraces()
	for _, id := range []byte{1, 2, 1} {
		traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().SetTraceID(pcommon.TraceID{15: id})
	}
	require.NoError(t, start(r, NewFactory().CreateTraces, "partition_traces_by_id: true").ConsumeTraces(t.Context(), traces))
	spans := map[string]int{}
	for _, message := range r.Read("otlp_spans") {
		part, err := signal.Traces.Unmarshal[signal.Proto](message.Value)
		require.NoError(t, err)
		spans[string(message.Key)] = part.SpanCount()
	}
	assert.Equal(t, map[string]int{fmt.Sprintf("%032d", 1): 2, fmt.Sprintf("%032d", 2): 1}, spans)
}

func TestMurmur2AgreesWithJavasClients(t *testing.T) {
	r := newRig(t)
	r.send("logs: {partition_by: service}\nrecord_partitioner: {sticky_key: {hasher: murmur2}}",
		numbered(20, func(i int, record plog.LogRecord) {
			record.Attributes().PutStr("service.name", fmt.Sprint("service", i))
		}))
	java, messages := kgo.StickyKeyPartitioner(nil).ForTopic(logsTopic), r.Read(logsTopic)
	require.Len(t, messages, 20)
	for _, message := range messages {
		assert.EqualValues(t, java.Partition(message, partitions), message.Partition)
	}
}

func TestAnEmptyResourceStillSpreads(t *testing.T) {
	eachLogEncoding(t, func(t *testing.T, yaml string) {
		r := newRig(t)
		e := r.logs(yaml + "partition_logs_by_resource_attributes: true")
		for range partitions {
			require.NoError(t, e.ConsumeLogs(t.Context(), numbered(3, nil)))
		}
		assert.Len(t, partitionsOf(r.Read(logsTopic)), partitions)
	})
}
