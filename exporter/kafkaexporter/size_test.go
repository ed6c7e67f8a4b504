package kafkaexporter

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/ledger/ledgertest"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/signal"
)

const (
	limit    = 20_000
	ourLimit = "producer: {max_message_bytes: 20000}\n"
)

// eachLimit sets the limit in the exporter, and then only in the broker. The fake broker fences the
// batches in flight after a refusal, which it takes for a failure, so those are tried again.
func eachLimit(t *testing.T, test func(t *testing.T, r *rig, yaml string)) {
	eachLogEncoding(t, func(t *testing.T, yaml string) {
		t.Run("ours", func(t *testing.T) { test(t, newRig(t), yaml+ourLimit+tryOnce) })
		t.Run("the broker's", func(t *testing.T) {
			test(t, newRig(t, kfake.BrokerConfigs(map[string]string{"message.max.bytes": fmt.Sprint(limit)})), yaml+tryOften)
		})
	})
}

// sized gives records of a kilobyte, but for some that are over the limit.
func sized(records int, over ...int) plog.Logs {
	return numbered(records, func(i int, record plog.LogRecord) {
		size := 1000
		if slices.Contains(over, i) {
			size = 2 * limit
		}
		record.Body().SetEmptyBytes().FromRaw(noise(i, size))
	})
}

func TestABatchOverTheLimitIsSplit(t *testing.T) {
	eachLimit(t, func(t *testing.T, r *rig, yaml string) {
		r.send(yaml, sized(150))
		assert.ElementsMatch(t, idsOf(sized(150)), r.ids(logsTopic))
		for _, message := range r.Read(logsTopic) {
			assert.Less(t, len(message.Value), limit)
		}
		assert.Empty(t, r.letters())
	})
}

func TestOnlyARecordOverTheLimitIsADeadLetter(t *testing.T) {
	eachLimit(t, func(t *testing.T, r *rig, yaml string) {
		r.send(yaml, sized(30, 7))
		ids, events := r.stored(logsTopic)
		assert.ElementsMatch(t, slices.Delete(idsOf(sized(30)), 7, 8), ids)

		letters := r.letters()
		require.Len(t, letters, 1)
		assert.Equal(t, otlptest.LogRecords(sized(30, 7))[7:8], otlptest.LogRecords(r.decode(letters[0].Value)))
		note := letters[0].Note
		assert.Equal(t, []string{"exporters::kafka", "logs", logsTopic, deadletter.TooLarge}, []string{note.Component, note.Signal, note.Topic, note.Reason})
		assert.Regexp(t, `max.message.bytes`, note.Error)

		require.Len(t, events, 1)
		assert.Equal(t, []any{"7"}, events[0]["dead_letter.ids"])
		assert.Equal(t, map[string]int64{deadletter.TooLarge: 1}, otlptest.Counts(t, r.telemetry, "otelcol_kafka_exporter_dead_letters", "reason"))
	})
}

func TestASealedDeadLetterGetsAReceiptInItsTopic(t *testing.T) {
	eachLogEncoding(t, func(t *testing.T, yaml string) {
		r, read := newRig(t), plog.NewLogs()
		require.NoError(t, r.logs(yaml+ourLimit).ConsumeLogs(ledgertest.Keyed(t.Context()), ledgertest.Seal(sized(5, 1, 2))))
		for _, message := range r.Read(logsTopic) {
			signal.Logs.MoveAll(r.decode(message.Value), read)
		}
		assert.Equal(t, []string{"exporters::kafka dead_letter.too_large 1-2 hmac-sha256"}, ledgertest.Receipts(t, read))
	})
}

func TestTheDeadLetterTopicTakesWhatItCan(t *testing.T) {
	for room, inTopic := range map[int]int{10 * limit: 1, limit: 0} {
		r := newRig(t)
		r.createTopic("dead", room)
		r.send(ourLimit+"dead_letter: {topic: dead}", sized(3, 1))
		assert.Equal(t, []string{"1"}, append(r.ids("dead"), r.deadIDs()...))
		assert.Equal(t, inTopic, r.Size("dead"))
		ids, events := r.stored(logsTopic)
		assert.ElementsMatch(t, []string{"0", "2"}, ids)
		assert.Len(t, events, 1)
	}
}

func TestFullDeadLettersPushBack(t *testing.T) {
	r := newRig(t)
	e := r.logs(avro + ourLimit + tryOnce + "dead_letter: {max_size: 1KiB}")
	require.NoError(t, e.ConsumeLogs(t.Context(), sized(1, 0)))

	err := e.ConsumeLogs(t.Context(), sized(3, 1))
	require.ErrorContains(t, err, "dead_letter::max_size")
	assert.False(t, consumererror.IsPermanent(err))
	var partial consumererror.Logs
	require.ErrorAs(t, err, &partial)
	assert.Equal(t, []string{"1"}, idsOf(partial.Data()))
	assert.Equal(t, []string{"0"}, r.deadIDs())
}

func TestASpanOverTheLimitIsADeadLetterWithNoEvent(t *testing.T) {
	r, traces := newRig(t), ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	spans.AppendEmpty().SetName("small")
	spans.AppendEmpty().SetName(strings.Repeat("x", limit))
	require.NoError(t, start(r, NewFactory().CreateTraces, ourLimit).ConsumeTraces(t.Context(), traces))
	assert.Equal(t, 1, r.Size("otlp_spans"))
	require.Len(t, r.letters(), 1)
	dead, err := signal.Traces.Unmarshal[signal.Proto](r.letters()[0].Value)
	require.NoError(t, err)
	assert.Equal(t, 1, dead.SpanCount())
}

func TestAHugeResourceIsNotCopiedForEachRecord(t *testing.T) {
	heavy := func(size int) plog.Logs {
		logs := numbered(100, nil)
		resource, _ := first(logs)
		resource.Resource().Attributes().PutStr("heavy", strings.Repeat("x", size))
		return logs
	}
	t.Run("within the limit", func(t *testing.T) {
		r := newRig(t)
		r.send("producer: {max_message_bytes: 2MiB}", heavy(1<<20))
		assert.Equal(t, 1, r.Size(logsTopic))
		assert.Len(t, r.ids(logsTopic), 100)
	})
	t.Run("over it", func(t *testing.T) {
		r, logs := newRig(t), heavy(10*limit)
		underResources(nil).ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
		r.send(ourLimit, logs)
		assert.Equal(t, []string{"0"}, r.ids(logsTopic), "the record of another resource")
		assert.Len(t, r.deadIDs(), 100)
		assert.Less(t, len(r.letters()), 20)
	})
}

func TestABatchOverTheWindowIsSentInSteps(t *testing.T) {
	const size = 200_000
	r, logs := newRig(t), numbered(window/size+10, nil)
	resource, _ := first(logs)
	resource.Resource().Attributes().PutStr("repeated", strings.Repeat("x", size))
	r.send(avro+"producer: {compression: none}", logs)
	assert.ElementsMatch(t, idsOf(logs), r.ids(logsTopic))
}
