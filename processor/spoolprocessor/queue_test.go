package spoolprocessor

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fresnel/fresnel/internal/disk/disktest"
	"github.com/fresnel/fresnel/internal/ledger/ledgertest"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/spool"
)

var errAway = errors.New("the gateway is away")

func TestSmallBatchesAreJoinedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, disktest.New(), "{}", nil)
		require.NoError(t, r.send("b", "a"))
		require.NoError(t, r.send())
		require.NoError(t, r.send("c"))
		time.Sleep(r.cfg.FlushInterval)
		synctest.Wait()
		assert.Equal(t, [][]string{{"b", "a", "c"}}, r.calls)
		assert.Zero(t, r.spool.Used())
		assert.Equal(t, map[string]int64{"spooled": 3, "sent": 3}, otlptest.Counts(t, r.telemetry, "otelcol_spool_items", "outcome"))
	})
}

func TestOutagesLoseNothingAndLeaveFewFiles(t *testing.T) {
	for _, failure := range []error{
		errAway,
		consumererror.NewPermanent(status.Error(codes.Unauthenticated, "the token has expired")),
		consumererror.NewPermanent(status.Error(codes.Unimplemented, "no pipeline for logs")),
	} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, disktest.New(), "{}", failWith(failure))
			var want []string
			for i := range 100 {
				want = append(want, fmt.Sprintf("%03d", i))
				require.NoError(t, r.send(want[i]))
				time.Sleep(10 * time.Second)
			}
			segments, err := spool.List(r.fsys, r.folder())
			require.NoError(t, err)
			assert.Len(t, segments, 2)
			r.recover()
			assert.Equal(t, want, r.delivered())
			assert.Empty(t, r.letters())
		})
	}
}

func TestFullSpoolOrDiskPushesBack(t *testing.T) {
	for _, free := range []int64{1 << 30, 50_000} {
		synctest.Test(t, func(t *testing.T) {
			fsys := disktest.New()
			fsys.SetFree(free)
			r := start(t, fsys, "{max_size: 64KiB}", failWith(errAway))
			var acked []string
			var err error
			for i := 0; err == nil; i++ {
				require.Less(t, i, 10)
				body := fmt.Sprint(i, strings.Repeat("x", 10_000))
				if err = r.send(body); err == nil {
					acked = append(acked, body)
				}
			}
			assert.False(t, consumererror.IsPermanent(err), "senders must try again after: %v", err)
			r.recover()
			require.NotEmpty(t, acked)
			assert.Equal(t, acked, r.delivered())
			assert.NoError(t, r.send("room again"))
		})
	}
}

// The power fails at each operation of the disk in turn.
func TestAckedDataSurvivesPowerLoss(t *testing.T) {
	for crashAt, crashed := int64(1), true; crashed; crashAt++ {
		synctest.Test(t, func(t *testing.T) {
			fsys := disktest.New()
			var operations atomic.Int64
			fsys.Before(func(string, string) error {
				if operations.Add(1) >= crashAt {
					return errors.New("no power")
				}
				return nil
			})
			first := newRig(t, fsys, "{}", nil)
			var acked []string
			if first.Start(t.Context(), componenttest.NewNopHost()) == nil {
				for _, body := range []string{"a", "b", "c", "d"} {
					if first.send(body) == nil {
						acked = append(acked, body)
					}
					time.Sleep(150 * time.Millisecond)
				}
			}
			before := first.delivered()
			crashed = operations.Load() >= crashAt

			second := start(t, fsys.LosePower(rand.New(rand.NewPCG(1, uint64(crashAt)))), "{}", nil)
			assert.Subset(t, append(before, second.delivered()...), acked, "at operation %d", crashAt)
			assert.Zero(t, second.spool.Used())
		})
	}
}

func TestShutdownFlushesOrKeeps(t *testing.T) {
	hang := func(ctx context.Context, _ []string) error {
		<-ctx.Done()
		return consumererror.NewPermanent(ctx.Err())
	}
	for name, answer := range map[string]func(context.Context, []string) error{"well": nil, "away": failWith(errAway), "hanging": hang} {
		synctest.Test(t, func(t *testing.T) {
			fsys := disktest.New()
			first := start(t, fsys, "{}", answer)
			require.NoError(t, first.send("a"))
			began := time.Now()
			require.NoError(t, first.Shutdown(t.Context()))
			assert.LessOrEqual(t, time.Since(began), first.cfg.ShutdownTimeout, name)
			assert.Equal(t, answer == nil, len(first.delivered()) == 1, name)
			assert.Equal(t, []string{"a"}, append(first.delivered(), start(t, fsys, "{}", nil).delivered()...), name)
		})
	}
}

func TestRefusedRecordCostsNoNeighbour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, disktest.New(), "{}", func(_ context.Context, bodies []string) error {
			if slices.Contains(bodies, "bad") {
				return consumererror.NewPermanent(status.Error(codes.ResourceExhausted, "too large"))
			}
			return nil
		})
		require.NoError(t, r.send("a", "b", "bad", "c", "d"))
		assert.Equal(t, []string{"a", "b", "c", "d"}, r.delivered())

		letters := r.letters()
		require.Len(t, letters, 1)
		assert.Equal(t, []string{"logs", "otlp_proto", "refused"}, []string{letters[0].Signal, letters[0].Encoding, letters[0].Reason})
		assert.Contains(t, letters[0].Error, "too large")
		kept, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(letters[0].Value)
		require.NoError(t, err)
		assert.Equal(t, otlptest.LogRecords(batch("bad")), otlptest.LogRecords(kept))
		require.Equal(t, 1, r.events.LogRecordCount())
		assert.Equal(t, "fresnel.dead_letter", recordsOf(r.events).At(0).EventName())
		assert.EqualValues(t, 1, otlptest.Counts(t, r.telemetry, "otelcol_spool_items", "outcome")["dead_letter"])
	})
}

func TestDeadLettersReceiptKeepsItsKeyAndOutlastsAReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reset atomic.Bool
		r := start(t, disktest.New(), "{}", func(_ context.Context, bodies []string) error {
			if slices.Contains(bodies, "bad") || len(bodies) == 0 && !reset.Swap(true) {
				return consumererror.NewPermanent(errors.New("no"))
			}
			return nil
		})
		require.NoError(t, r.ConsumeLogs(ledgertest.Keyed(t.Context()), ledgertest.Seal(batch("a", "bad", "b"))))
		require.NoError(t, r.send("a throttle's summary"))
		assert.Equal(t, []string{"a", "a throttle's summary", "b"}, r.delivered())
		assert.Equal(t, []string{"processors::" + r.set.ID.String() + " dead_letter.refused 1 hmac-sha256"}, ledgertest.Receipts(t, r.events))
	})
}

func TestOneResetMakesNoDeadLetter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		r := start(t, disktest.New(), "{}", func(context.Context, []string) error {
			if calls.Add(1) == 1 {
				return consumererror.NewPermanent(status.Error(codes.Internal, "RST_STREAM"))
			}
			return nil
		})
		require.NoError(t, r.send("a"))
		assert.Equal(t, []string{"a"}, r.delivered())
		assert.Empty(t, r.letters())
	})
}

func TestDamageCostsOnlyItsEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := disktest.New()
		first := start(t, fsys, "{}", failWith(errAway))
		for _, body := range []string{"before", "victim", "later"} {
			require.NoError(t, first.send(body))
		}
		require.NoError(t, first.Shutdown(t.Context()))
		segments, err := spool.List(fsys, first.folder())
		require.NoError(t, err)
		fsys.Damage(segments[0].Path(), func(b []byte) []byte { return []byte(strings.Replace(string(b), "victim", "VICTIM", 1)) })

		second := start(t, fsys, "{}", nil)
		assert.Equal(t, []string{"before", "later"}, second.delivered())
		aside, err := spool.ListSetAside(fsys, first.folder())
		require.NoError(t, err)
		assert.Len(t, aside, 1)
		assert.Positive(t, otlptest.Counts(t, second.telemetry, "otelcol_spool_damaged", "signal")["logs"])
	})
}

func TestTwoPipelinesCannotShareAFolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := disktest.New()
		start(t, fsys, "{}", nil)
		assert.ErrorContains(t, newRig(t, fsys, "{}", nil).Start(t.Context(), componenttest.NewNopHost()), "each needs a directory of its own")
	})
}

func TestBadConfigsNameTheirKey(t *testing.T) {
	for yaml, want := range map[string]string{
		"directory: s3://bucket":       "directory: want the path of a folder",
		"max_size: 1KiB":               "max_size: found 1.0 KiB, want at least 64 KiB",
		"concurrency: 0":               "concurrency: found 0, want at least 1",
		"flush_interval: 200":          "flush_interval: found 200ns",
		"dead_letter: {topic: t}":      "topic",
		"dead_letter: {directory: ''}": "dead_letter: directory",
	} {
		assert.ErrorContains(t, otlptest.Configure(t, yaml, defaultConfig()), want)
	}
}
