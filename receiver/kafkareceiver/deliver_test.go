package kafkareceiver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/ledger/ledgertest"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/sleep"
)

var errPoison = consumererror.NewPermanent(errors.New("poison"))

func refusePoison(_ context.Context, bodies []string) error {
	if slices.ContainsFunc(bodies, func(body string) bool { return strings.HasPrefix(body, "poison") }) {
		return errPoison
	}
	return nil
}

func logsOf(bodies ...string) plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, body := range bodies {
		records.AppendEmpty().Body().SetStr(body)
	}
	return logs
}

func protoOf(t *testing.T, logs plog.Logs) string {
	value, err := signal.Logs.Marshal[signal.Proto](logs)
	require.NoError(t, err)
	return string(value)
}

func TestAnUndecodableMessageBecomesOneLetterAndAnEvent(t *testing.T) {
	b := newBroker(t, 1)
	records := messagesOf(0, protoOf(t, logsOf("before")), "\xff\xff", protoOf(t, logsOf("after")))
	records[1].Key, records[1].Headers = []byte("key"), []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}
	b.Produce(records...)
	r := b.rig("batch: {max_messages: 3, timeout: 1h}")
	var calls atomic.Int64
	r.decide = func(context.Context, []string) error {
		if calls.Add(1)%3 != 0 {
			return errLakeDown
		}
		return nil
	}
	r.start()
	b.awaitCommit(0, 3)
	assert.Equal(t, []string{"before", "after"}, r.bodies())

	require.Len(t, r.letters(), 1)
	letter, from := r.letters()[0], "receivers::"+r.set.ID.String()
	assert.Contains(t, letter.Error, "not otlp_proto")
	assert.Equal(t, deadletter.Letter{
		Note: deadletter.Note{
			Version: 1, Time: letter.Time, Component: from, Signal: "logs", Encoding: "otlp_proto",
			Topic: topic, Position: &deadletter.Position{Offset: 1}, Reason: "undecodable", Error: letter.Error,
		},
		Key: []byte("key"), Headers: []deadletter.Header{{Key: "h", Value: []byte("v")}}, Value: []byte("\xff\xff"),
	}, letter)
	require.Len(t, r.events(), 1)
	assert.Subset(t, r.events()[0], map[string]any{
		"dead_letter.reason": "undecodable", "dead_letter.topic": topic, "dead_letter.offset": int64(1), "dead_letter.messages": int64(1),
	})
	assert.Equal(t, map[string]int64{"undecodable": 1}, otlptest.Counts(t, r.telemetry, "otelcol_kafka_receiver_dead_letters", "reason"))
}

func TestLettersGoToTheirTopicOrElseToFiles(t *testing.T) {
	for name, inTopic := range map[string]int{"dead": 1, "missing": 0} {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t, 1, kfake.SeedTopics(1, "dead"))
			b.send(0, "{bad", `"good"`)
			r := b.rig("logs: {encoding: json}\ndead_letter: {topic: " + name + "}").start()
			b.awaitCommit(0, 2)
			assert.Equal(t, []string{"good"}, r.bodies())
			assert.Len(t, r.events(), 1)
			assert.Len(t, r.letters(), 1-inTopic)
			require.Equal(t, inTopic, b.Size("dead"))
			for _, record := range b.Read("dead") {
				assert.Equal(t, "{bad", string(record.Value))
				assert.Contains(t, string(record.Headers[0].Value), `"reason":"undecodable"`)
			}
		})
	}
}

func TestALetterThatCannotBeKeptHoldsItsOffset(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, "{bad", `"good"`)
	r := b.rig("logs: {encoding: json}\nbatch: {max_messages: 2, timeout: 1h}")
	obstacle := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
	r.cfg.DeadLetter.Directory = filepath.Join(obstacle, "letters")
	r.start().awaitRetries(3)
	b.awaitCommit(0, 0)

	require.NoError(t, os.Remove(obstacle))
	b.awaitCommit(0, 2)
	assert.Equal(t, []string{"good"}, r.bodies())
	assert.Len(t, r.letters(), 1)
}

func TestPermanentRefusalsAreSiftedDownToTheRecord(t *testing.T) {
	b := newBroker(t, 1)
	alone := protoOf(t, logsOf("poison 3"))
	b.send(0, protoOf(t, logsOf("a")), protoOf(t, logsOf("b", "poison 1", "c", "poison 2", "d")), "\xff", alone, protoOf(t, logsOf("e")))
	r := b.rig("batch: {max_messages: 5, timeout: 1h}")
	r.decide = refusePoison
	r.start()
	b.awaitCommit(0, 5)
	assert.Equal(t, []string{"a", "b", "c", "d", "e"}, r.bodies())

	letters := r.letters()
	require.Len(t, letters, 3)
	sifted, err := signal.Logs.Unmarshal[signal.Proto](letters[0].Value)
	require.NoError(t, err)
	assert.Equal(t, []string{"poison 1", "poison 2"}, bodiesOf(sifted), "a replay must not double the others")
	assert.Equal(t, alone, string(letters[2].Value))
	assert.Len(t, r.events(), 3)
	assert.Equal(t, map[string]int64{"refused": 2, "undecodable": 1}, otlptest.Counts(t, r.telemetry, "otelcol_kafka_receiver_dead_letters", "reason"))
}

func TestASealedDeadLetterGetsAReceiptBeforeItsOffsetMoves(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, protoOf(t, ledgertest.Seal(logsOf("a", "poison 1", "b", "poison 2"))))
	r := b.rig("{}")
	r.decide = refusePoison
	r.start()
	b.awaitCommit(0, 1)
	assert.Equal(t, []string{"receivers::" + r.set.ID.String() + " dead_letter.refused 1,3 xxh3"}, ledgertest.Receipts(t, r.logs()))
}

func TestTheAcceptedHalfOfARefusedBatchDoesNotComeAgain(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, "a", "b", "c", "d")
	r := b.rig(asText + "batch: {max_messages: 4, timeout: 1h}")
	r.decide = func(_ context.Context, bodies []string) error {
		if len(bodies) > 2 {
			return errPoison
		} else if bodies[0] == "c" {
			return errLakeDown
		}
		return nil
	}
	r.start().awaitRetries(1)
	r.stop()
	assert.Equal(t, []string{"a", "b"}, r.bodies())
	assert.EqualValues(t, 2, b.committed(0))
}

func TestAPipelineThatRefusesEvenTheEventDoesNotBlock(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, "a", "b")
	r := b.rig(asText)
	r.decide = func(context.Context, []string) error { return errPoison }
	r.start()
	b.awaitCommit(0, 2)
	assert.Len(t, r.letters(), 2)
}

func TestRefusedSpansBecomeLetters(t *testing.T) {
	b := newBroker(t, 1)
	traces := ptrace.NewTraces()
	traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().SetName("span")
	value, err := signal.Traces.Marshal[signal.Proto](traces)
	require.NoError(t, err)
	b.send(0, string(value))
	r := b.rig("traces: {topics: [otlp_logs]}")
	next, err := consumer.NewTraces(func(context.Context, ptrace.Traces) error { return errPoison })
	require.NoError(t, err)
	r.run(NewFactory().CreateTraces(t.Context(), r.set, r.cfg, next))
	b.awaitCommit(0, 1)
	require.Len(t, r.letters(), 1)
	assert.Equal(t, "traces", r.letters()[0].Signal)
	assert.Equal(t, value, r.letters()[0].Value)
}

func TestMaxInFlightBoundsCallsButAdmitsALargerMessage(t *testing.T) {
	b := newBroker(t, 3)
	large := strings.Repeat("x", 2<<20)
	for partition := range int32(3) {
		b.send(partition, large[:600], large[:600])
	}
	b.send(0, large)
	r := b.rig(asText + "batch: {max_size: 600, max_in_flight: 1000}")
	var inFlight atomic.Int64
	r.decide = func(ctx context.Context, _ []string) error {
		defer inFlight.Add(-1)
		assert.EqualValues(t, 1, inFlight.Add(1))
		sleep.For(ctx, r.cfg.Batch.Timeout) // a chance to overlap
		return nil
	}
	assert.True(t, slices.Contains(r.start().await(7), large))
}
