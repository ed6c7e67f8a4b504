package kafkareceiver

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/fresnel/fresnel/internal/kafka/kafkatest"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/sleep"
)

var errLakeDown = errors.New("the lake is down")

func TestANewGroupStartsAtTheEarliestOffsetAndARestartResumes(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, "a", "b")
	first := b.rig(asText + "autocommit: {interval: 1h}").start()
	assert.Equal(t, []string{"a", "b"}, first.await(2))
	first.stop()
	assert.EqualValues(t, 2, b.committed(0), "a stop commits")

	b.send(0, "c")
	assert.Equal(t, []string{"c"}, b.rig(asText).start().await(1))
}

func TestTheLatestOffsetSkipsOnlyWhatCameBeforeTheFirstStart(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, "old")
	first := b.rig(asText + "initial_offset: latest").start()
	b.awaitCommit(0, 1)
	first.stop()
	assert.Empty(t, first.bodies())

	b.send(0, "while away")
	assert.Equal(t, []string{"while away"}, b.rig(asText+"initial_offset: latest").start().await(1))
}

func TestAnOffsetThatRetentionRemovedGoesOnFromTheOldest(t *testing.T) {
	for _, initial := range []string{"earliest", "latest"} {
		t.Run(initial, func(t *testing.T) {
			b := newBroker(t, 1)
			first := b.rig(asText).start()
			b.awaitCommit(0, 0)
			first.stop()
			b.send(0, "gone", "gone", "kept")
			b.expire(2)

			r := b.rig(asText + "initial_offset: " + initial).start()
			assert.Equal(t, []string{"kept"}, r.await(1))
			assert.Equal(t, 1, strings.Count(r.logged(), troubleGone+" map[committed:0 oldest:2 "))
		})
	}
}

func TestRetentionThatOvertakesAPausedPartitionDoesNotEndIt(t *testing.T) {
	b := newBroker(t, 1)
	var up atomic.Bool
	r := b.rig(asText)
	r.decide = func(context.Context, []string) error {
		if up.Load() {
			return nil
		}
		return errLakeDown
	}
	b.send(0, "held")
	r.start().awaitRetries(2)
	b.send(0, "a fetch in flight may bring this")
	b.send(0, "gone", "kept")
	b.expire(3)
	up.Store(true)
	b.awaitCommit(0, 4)
	assert.Subset(t, r.bodies(), []string{"held", "kept"})
}

func TestAnOffsetPastTheEndMovesBack(t *testing.T) {
	b := newBroker(t, 1)
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = group
	request.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: topic, TopicID: b.TopicInfo(topic).TopicID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 100}},
	}}
	_, err := request.RequestWith(t.Context(), b.admin)
	require.NoError(t, err)
	require.EqualValues(t, 100, b.committed(0))

	b.send(0, "a", "b")
	r := b.rig(asText).start()
	b.awaitCommit(0, 2)
	assert.Equal(t, []string{"a", "b"}, r.bodies())
}

func TestACallTakesManyMessagesWithinTheLimits(t *testing.T) {
	for name, limit := range map[string]string{"messages": "max_messages: 100", "bytes of keys, headers and values": "max_size: 1000"} {
		t.Run(name, func(t *testing.T) {
			b, sent := newBroker(t, 1), numbered("m", 300)
			records := messagesOf(0, sent...)
			for _, record := range records {
				record.Key, record.Headers = []byte("ke"), []kgo.RecordHeader{{Key: "h", Value: []byte("va")}}
			}
			b.Produce(records...)
			r := b.rig(asText + "batch: {timeout: 1h, " + limit + "}").start()
			b.awaitCommit(0, 300)
			r.stop()
			assert.Equal(t, sent, r.bodies())
			assert.Equal(t, []int{100, 100, 100}, r.calls)
			assert.Equal(t, map[string]int64{topic: 300}, otlptest.Counts(t, r.telemetry, "otelcol_kafka_receiver_messages", "topic"))
			assert.Equal(t, map[string]int64{"kafka": 300}, otlptest.Counts(t, r.telemetry, "otelcol_receiver_accepted_log_records", "transport"))
		})
	}
}

// The other partition's commits show that the stuck one had every chance to be committed too.
func TestAStuckPartitionIsNotCommittedAndHoldsNoOther(t *testing.T) {
	for _, how := range []string{"hangs", "is refused"} {
		t.Run("its call "+how, func(t *testing.T) {
			b := newBroker(t, 2)
			r, entered := b.rig(asText), make(chan struct{}, 1)
			var free atomic.Bool
			stuck, release := context.WithCancel(t.Context())
			defer release()
			r.decide = func(_ context.Context, bodies []string) error {
				if bodies[0][0] != 's' || free.Load() {
					return nil
				}
				select {
				case entered <- struct{}{}:
				default:
				}
				if how == "is refused" {
					return errLakeDown
				}
				<-stuck.Done()
				return nil
			}
			b.send(0, numbered("s", 500)...)
			r.start()
			<-entered
			for i := range 3 {
				b.send(1, "free")
				b.awaitCommit(1, int64(i+1))
			}
			assert.Zero(t, b.committed(0))
			if how == "is refused" {
				r.awaitRetries(2)
				assert.Equal(t, 1, strings.Count(r.logged(), troublePushed), "another partition's success is no recovery")
			}

			free.Store(true)
			release()
			b.awaitCommit(0, 500)
			assert.Equal(t, numbered("s", 500), r.bodies()[3:])
		})
	}
}

func TestWhileTheLakeIsDownFetchingPausesAndTheLagGrows(t *testing.T) {
	b := newBroker(t, 2)
	var up atomic.Bool
	var fetchesWithout atomic.Int64 // in a row, that leave partition 0 out
	b.observe(kmsg.Fetch, func(request kmsg.Request) {
		fetchesWithout.Add(1)
		if slices.ContainsFunc(request.(*kmsg.FetchRequest).Topics[0].Partitions, func(p kmsg.FetchRequestTopicPartition) bool { return p.Partition == 0 }) {
			fetchesWithout.Store(0)
		}
	})
	r := b.rig(asText)
	r.decide = func(context.Context, []string) error {
		if up.Load() {
			return nil
		}
		return errLakeDown
	}
	b.Produce(&kgo.Record{Topic: topic, Value: []byte("first"), Timestamp: time.Now().Add(-time.Hour)})
	r.start().awaitStatus(componentstatus.StatusRecoverableError)
	r.awaitRetries(2)
	fetchesWithout.Store(0)
	eventually(t, "partition 0 is not fetched", func() bool { return fetchesWithout.Load() > 3 })

	b.send(0, numbered("m", 9)...)
	eventually(t, "the lag is known", func() bool { return maps.Equal(gauge[int64](r, "offset_lag"), map[int64]int64{0: 10, 1: 0}) })
	assert.GreaterOrEqual(t, gauge[float64](r, "time_lag")[0], time.Hour.Seconds())
	assert.Greater(t, fetchesWithout.Load(), int64(3))
	b.awaitCommit(0, 0)
	assert.Empty(t, r.letters())

	up.Store(true)
	b.awaitCommit(0, 10)
	assert.Equal(t, append([]string{"first"}, numbered("m", 9)...), r.bodies())
	r.awaitStatus(componentstatus.StatusOK)
	eventually(t, "the lag is gone", func() bool { return gauge[float64](r, "time_lag")[0] == 0 && gauge[int64](r, "offset_lag")[0] == 0 })
	assert.Equal(t, map[int64]int64{0: 10, 1: 0}, gauge[int64](r, "current_offset"))
}

// Each fetch brings more than a call takes, so a pause that ended with each call would fill the memory.
func TestAPipelineThatRefusesEveryOtherCallKeepsFetchingClose(t *testing.T) {
	const perFetch, fetches = 40, 6
	b := newBroker(t, 2) // the idle one keeps fetches coming
	for range fetches {
		b.send(0, numbered("m", perFetch)...)
	}
	r := b.rig(asText + "max_fetch_size: 1\nmax_partition_fetch_size: 1\nbatch: {max_messages: 8}")
	var calls, furthest atomic.Int64
	r.decide = func(ctx context.Context, _ []string) error {
		if calls.Add(1)%2 == 0 {
			return nil
		}
		sleep.For(ctx, r.cfg.MaxFetchWait) // a chance to fetch
		return errLakeDown
	}
	b.observe(kmsg.Fetch, func(request kmsg.Request) {
		for _, partition := range request.(*kmsg.FetchRequest).Topics[0].Partitions {
			furthest.Store(max(furthest.Load(), partition.FetchOffset-int64(len(r.bodies()))))
		}
	})
	r.start()
	b.awaitCommit(0, perFetch*fetches)
	assert.Len(t, r.bodies(), perFetch*fetches)
	assert.LessOrEqual(t, furthest.Load(), int64(8+bufferedRecords+perFetch), "a batch, sarama's buffer and one fetch")
}

func TestWithoutAutocommitEachBatchIsCommitted(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, "a", "b")
	r := b.rig(asText + "autocommit: {enable: false, interval: 1h}").start()
	b.awaitCommit(0, 2)
	assert.Equal(t, []string{"a", "b"}, r.bodies())
}

func TestAFailedCommitIsReportedAndTriedAgain(t *testing.T) {
	b := newBroker(t, 1)
	var allowed atomic.Bool
	b.ControlKey(kmsg.OffsetCommit.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if allowed.Load() {
			return nil, nil, false
		}
		b.KeepControl()
		response := request.ResponseKind().(*kmsg.OffsetCommitResponse)
		response.Topics = []kmsg.OffsetCommitResponseTopic{{
			Topic: topic, Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.GroupAuthorizationFailed.Code}},
		}}
		return response, nil, true
	})
	b.send(0, "a")
	r := b.rig(asText + "autocommit: {enable: false}").start()
	r.await(1)
	r.awaitLog(troubleReading)
	allowed.Store(true)
	b.awaitCommit(0, 1)
	r.awaitStatus(componentstatus.StatusOK)
	assert.Equal(t, []string{"a"}, r.bodies())
}

func TestOnlyCommittedTransactionsAreReadAndGapsAreCrossed(t *testing.T) {
	for name, yaml := range map[string]string{"in one fetch": "", "a batch in each fetch": "max_partition_fetch_size: 1"} {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t, 1)
			b.Serve(topic, []kafkatest.Batch{
				{Producer: 1, Records: messagesOf(0, "aborted", "aborted")},
				{Producer: 2, Records: messagesOf(0, "a")},
				{Producer: 1, Records: messagesOf(0, "aborted")},
				{Producer: 1, Abort: true},
				{Producer: 1, Records: messagesOf(0, "b"), Compacted: 3},
				{Compacted: 2},
				{Producer: 2, Commit: true},
				{Producer: 1, Commit: true},
				{Records: messagesOf(0, "c")},
				{Producer: 2, Records: messagesOf(0, "aborted")},
				{Producer: 2, Abort: true},
			})
			first := b.rig(asText + yaml).start()
			b.awaitCommit(0, 14)
			first.stop()
			assert.Equal(t, []string{"a", "b", "c"}, first.bodies())

			b.send(0, "d")
			second := b.rig(asText + yaml).start()
			b.awaitCommit(0, 17)
			assert.Equal(t, []string{"d"}, second.bodies())
			assert.Empty(t, first.logged()+second.logged())
		})
	}
}

func TestACorruptBatchIsNamedAndHoldsOnlyItsPartition(t *testing.T) {
	b := newBroker(t, 2)
	mend := b.Serve(topic, []kafkatest.Batch{{Records: messagesOf(0, "before")}, {Records: messagesOf(0, "damaged"), Corrupt: true}}, nil)
	r := b.rig(asText + "max_partition_fetch_size: 1").start()
	r.awaitLog("topic otlp_logs, partition 0: a record batch at or after offset 1 cannot be read")
	b.send(1, "other")
	b.awaitCommit(1, 1)
	assert.EqualValues(t, 1, b.committed(0))

	mend()
	assert.Equal(t, []string{"before", "other", "filler"}, r.await(3))
	r.awaitStatus(componentstatus.StatusOK)
}
