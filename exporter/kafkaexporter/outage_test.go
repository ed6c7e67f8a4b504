package kafkaexporter

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

func TestOnlyTheRecordsOfFailedPartitionsAreRetried(t *testing.T) {
	for _, encoding := range logEncodings {
		t.Run(encoding, func(t *testing.T) {
			r := newRig(t, kfake.NumBrokers(2))
			for partition := range int32(partitions) {
				require.NoError(t, r.MoveTopicPartition(logsTopic, partition, partition%2))
			}
			var refusals atomic.Int32
			r.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				if r.KeepControl(); r.CurrentNode() == 0 || refusals.Add(1) > 2 {
					return nil, nil, false
				}
				response := request.ResponseKind().(*kmsg.ProduceResponse)
				response.Topics = []kmsg.ProduceResponseTopic{{Topic: logsTopic, Partitions: []kmsg.ProduceResponseTopicPartition{
					{Partition: 1, ErrorCode: kerr.UnknownServerError.Code}, {Partition: 3, ErrorCode: kerr.UnknownServerError.Code},
				}}}
				return response, nil, true
			})
			logs := numbered(40, func(i int, record plog.LogRecord) { record.Attributes().PutStr("service.name", fmt.Sprint(i%8)) })
			r.send(tryOften+"logs: {partition_by: service, encoding: "+encoding+"}", logs)
			assert.ElementsMatch(t, idsOf(logs), r.ids(logsTopic))
			assert.Len(t, partitionsOf(r.Read(logsTopic)), partitions)
			assert.NotZero(t, r.logged.FilterMessageSnippet("Will retry").Len())
		})
	}
}

func TestABrokerThatIsAwayPushesBackUntilItReturns(t *testing.T) {
	r := newRig(t)
	away := r.switchable()
	away.Store(true)
	e := r.logs(avro + tryOnce) // it starts all the same
	for outage := range 2 {
		// The second finds a connection open, and more messages than could fail one by one in time.
		away.Store(true)
		err := e.ConsumeLogs(t.Context(), numbered(3000, nil))
		require.Error(t, err)
		require.NotErrorIs(t, err, context.DeadlineExceeded)
		assert.False(t, consumererror.IsPermanent(err))

		away.Store(false)
		require.NoError(t, e.ConsumeLogs(t.Context(), numbered(5, nil)))
		assert.Equal(t, 5*(outage+1), r.Size(logsTopic))
	}
	assert.Empty(t, r.letters())
	assert.Equal(t, 2, r.logged.FilterMessageSnippet("pushed back").Len())
	assert.Equal(t, 2, r.logged.FilterMessage("Recovered").Len())
}

func TestConcurrentCallsRideOutHangUps(t *testing.T) {
	r := newRig(t)
	var requests atomic.Int32
	r.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		r.KeepControl()
		n := requests.Add(1)
		return nil, errors.New("away"), n == 1 || n == 3
	})
	e := r.logs(avro + tryOften)
	var senders sync.WaitGroup
	var want []string
	for sender := range 8 {
		logs := numbered(250, func(i int, record plog.LogRecord) {
			record.Attributes().PutStr("fresnel.id", fmt.Sprint(sender, "-", i))
		})
		want = append(want, idsOf(logs)...)
		senders.Go(func() { assert.NoError(t, e.ConsumeLogs(t.Context(), logs)) })
	}
	senders.Wait()
	got := r.ids(logsTopic)
	slices.Sort(want)
	slices.Sort(got)
	assert.Equal(t, want, got)
}

func TestShutdownEndsWhatASilentBrokerHolds(t *testing.T) {
	for _, silentFor := range []kmsg.Key{kmsg.Metadata, kmsg.InitProducerID, kmsg.Produce} {
		t.Run(silentFor.Name(), func(t *testing.T) {
			r := newRig(t)
			ctx, giveUp := context.WithCancel(t.Context())
			r.ControlKey(silentFor.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				r.KeepControl()
				giveUp()
				return nil, nil, true
			})
			// A shutdown that sat these pauses out would hang the test.
			e, err := NewFactory().CreateLogs(ctx, exportertest.NewNopSettings(typ), r.config(avro+"metadata: {retry: {max: 3, backoff: 1h}}"))
			require.NoError(t, err)
			require.NoError(t, e.Start(ctx, host{}))
			require.ErrorIs(t, e.ConsumeLogs(ctx, numbered(2000, nil)), context.Canceled)
			require.NoError(t, e.Shutdown(t.Context()))
			assert.ErrorContains(t, e.ConsumeLogs(t.Context(), numbered(1, nil)), "closed")
		})
	}
}

func TestACallThatHasEndedStopsEncoding(t *testing.T) {
	eachLogEncoding(t, func(t *testing.T, yaml string) {
		const size, records = 500_000, 2000 // a gigabyte of messages
		logs := numbered(records, func(i int, record plog.LogRecord) { record.SetTraceID(pcommon.TraceID{1, byte(i), byte(i >> 8)}) })
		resource, _ := first(logs)
		resource.Resource().Attributes().PutStr("repeated", strings.Repeat("x", size))
		e := newRig(t).logs(yaml + tryOnce + "partition_logs_by_trace_id: true")
		ctx, leave := context.WithCancel(t.Context())
		leave()

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.ErrorIs(t, e.ConsumeLogs(ctx, logs), context.Canceled)
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size*records/4))
	})
}
