package kafkaexporter

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/otlptest"
)

const byAttribute = "topic_from_attribute: to\n"

func addressed(topics ...string) plog.Logs {
	return numbered(len(topics), func(i int, record plog.LogRecord) { record.Attributes().PutStr("to", topics[i]) })
}

func withoutGrace(t *testing.T) {
	grace := topicGrace
	topicGrace = 0
	t.Cleanup(func() { topicGrace = grace })
}

func TestTopicFromAttribute(t *testing.T) {
	eachLogEncoding(t, func(t *testing.T, yaml string) {
		r := newRig(t, kfake.SeedTopics(1, "a", "b"), kfake.AllowAutoTopicCreation())
		e := r.logs(yaml + byAttribute)
		require.NoError(t, e.ConsumeLogs(t.Context(), addressed("a", "", "new", "a")))
		owned := addressed("a")
		resource, _ := first(owned)
		resource.Resource().Attributes().PutStr("to", "b")
		require.NoError(t, e.ConsumeLogs(t.Context(), owned))
		for topic, ids := range map[string][]string{"a": {"0", "3"}, logsTopic: {"1"}, "new": {"2"}, "b": {"0"}} {
			assert.Equal(t, ids, r.ids(topic), topic)
		}
	})
}

func TestBadAndMissingTopicsCostOnlyTheirRecords(t *testing.T) {
	withoutGrace(t)
	eachLogEncoding(t, func(t *testing.T, yaml string) {
		r := newRig(t, kfake.SeedTopics(1, "good"))
		r.send(yaml+byAttribute+"dead_letter: {topic: dead}", // which is missing too, so files stand in
			addressed("good", "no/good", strings.Repeat("x", 5000), "missing", "dead", "..", "good"))
		assert.Equal(t, []string{"0", "6"}, r.ids("good"))
		assert.ElementsMatch(t, []string{"1", "2", "3", "4", "5"}, r.deadIDs())
		_, events := r.stored(logsTopic)
		require.Len(t, events, 1)
		assert.ElementsMatch(t, r.deadIDs(), events[0]["dead_letter.ids"])
		assert.Equal(t, map[string]int64{deadletter.BadTopic: 5}, otlptest.Counts(t, r.telemetry, "otelcol_kafka_exporter_dead_letters", "reason"))
	})
}

func TestASenderCannotNameTheDeadLetterTopic(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "dead"))
	r.send(byAttribute+"dead_letter: {topic: dead}", addressed("dead"))
	messages := r.Read("dead")
	require.Len(t, messages, 1)
	require.Len(t, messages[0].Headers, 1)
	assert.Contains(t, string(messages[0].Headers[0].Value), deadletter.BadTopic)
}

func TestAnEventNeedsNoConfiguredTopic(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "good"))
	r.send(byAttribute+tryOnce+"logs: {topic: unused}", addressed("good", "no/good"))
	assert.Equal(t, []string{"0"}, r.ids("good"))
	assert.Equal(t, []string{"1"}, r.deadIDs())
}

func TestAMissingTopicIsWaitedFor(t *testing.T) {
	for name, yaml := range map[string]string{"configured": "logs: {topic: late}", "named, within its grace": byAttribute} {
		t.Run(name, func(t *testing.T) {
			if yaml != byAttribute {
				withoutGrace(t)
			}
			r := newRig(t)
			e := r.logs(tryOnce + yaml)
			require.ErrorContains(t, e.ConsumeLogs(t.Context(), addressed("late")), "topic late")
			r.createTopic("late", 1<<20)
			require.NoError(t, e.ConsumeLogs(t.Context(), addressed("late")))
			assert.Equal(t, []string{"0"}, r.ids("late"))
			assert.Empty(t, r.letters())
		})
	}
}

func TestACompactedTopicCostsOnlyTheMessagesWithNoKey(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "compacted"))
	r.RefuseOnce("compacted", kerr.InvalidRecord)
	e := r.logs(byAttribute + "logs: {encoding: avro, partition_by: service}")
	logs := numbered(2, func(i int, record plog.LogRecord) {
		if record.Attributes().PutStr("to", "compacted"); i == 1 {
			record.Attributes().PutStr("service.name", "cart")
		}
	})
	require.NoError(t, e.ConsumeLogs(t.Context(), logs))
	assert.Equal(t, []string{"0"}, r.deadIDs())
	assert.Equal(t, []string{"1"}, r.ids("compacted"))
}

func TestGraceAndPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var known topics
		missing := errors.New("missing")
		require.NoError(t, known.admit("a"))
		assert.False(t, known.failed("a", missing))
		time.Sleep(topicGrace)
		require.NoError(t, known.admit("a"))
		assert.True(t, known.failed("a", missing))
		require.ErrorIs(t, known.admit("a"), missing)

		time.Sleep(topicPause)
		require.NoError(t, known.admit("a"), "it is asked for again")
		known.worked("a")
		assert.False(t, known.failed("a", missing), "it has a new grace")
	})
}

func TestTopicsAreBounded(t *testing.T) {
	var known topics
	for i := range mostTopics {
		require.NoError(t, known.admit(fmt.Sprint("t", i)))
	}
	require.ErrorContains(t, known.admit("more"), "already named 1000 topics")
	require.NoError(t, known.admit("t0"))
}
