package throttleprocessor

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/otlptest"
)

const classic = "group_by: [k8s.pod.name]\nlimit: 60\n"

func TestFloodIsCutAndTheNewErrorPasses(t *testing.T) {
	flood := slices.Insert(like(5000), 3000, "disk full")
	for _, size := range []int{1, 60, 777, len(flood)} {
		r := start(t, classic)
		var out []string
		for bodies := range slices.Chunk(flood, size) {
			out = append(out, r.send(from("noisy", bodies...))...)
		}
		assert.Equal(t, append(like(60), "disk full"), out, "batches of %d", size)
		assert.Len(t, r.send(from("quiet", like(60)...)), 60)
		assert.Equal(t, map[string]int64{"passed": 120, "novel": 1, "over_limit": 4940},
			otlptest.Counts(t, r.metrics, "otelcol_throttle_records", "outcome"))
	}
}

func TestNoLockOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, bodies := start(t, classic), like(25)
		for range 5 * 60 * 6 {
			r.send(from("noisy", bodies...))
			time.Sleep(10 * time.Second)
		}
		assert.Equal(t, 5*60*60, r.records["noisy"])
	})
}

func TestNovelty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "{group_by: [k8s.pod.name], limit: 2, novel_limit: 3}")
		everyday := unlike(7)
		period := func(more ...string) []string {
			defer time.Sleep(time.Minute)
			return r.send(from("noisy", slices.Concat(like(10), everyday, everyday, more)...))[2:]
		}
		assert.Equal(t, everyday[:3], period())
		assert.Equal(t, everyday[3:6], period())
		assert.Equal(t, []string{everyday[6], "new"}, period("new", "new"), "what is known leaves room for what is not")
		for range latelyPeriods - 3 {
			assert.Empty(t, period("new"))
		}
		assert.Equal(t, everyday[:3], period(), "they have not passed lately")
	})
}

func TestPatternsAreLearnedAfterTheHistoryHasWrapped(t *testing.T) {
	r := start(t, "{group_by: [k8s.pod.name], limit: 1000}")
	long := slices.Repeat([]string{strings.Repeat("long ", 300)}, 990)
	r.send(from("noisy", "early"))
	for pod := range 5 {
		r.send(from(fmt.Sprint(pod), long...))
	}
	r.send(from("noisy", append(long, like(9)...)...))
	assert.Equal(t, []string{"early"}, r.send(from("noisy", long[0], like(1)[0], "early")))
}

func TestByteLimit(t *testing.T) {
	r := start(t, "{group_by: [k8s.pod.name], byte_limit: 1KB, novel_limit: 0}")
	large, small := strings.Repeat("x", 400), "small"
	assert.Equal(t, []string{large, large, small}, r.send(from("a", large, large, large, small)))
}

func TestOverridesGoInOrderAndInherit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, classic+`
overrides:
  - {key: kubernetes.pod_name, regex: ^pay-, limit: 100}
  - {key: k8s.pod.name, regex: -test$, limit: 0}
  - {condition: 'resource.attributes["k8s.pod.name"] == "slow"', period: 1h}
novel_limit: 0`)
		for range 2 {
			for _, pod := range []string{"pay-test", "cart-test", "slow", "cart"} {
				r.send(from(pod, like(500)...))
			}
			time.Sleep(time.Minute)
		}
		assert.Equal(t, map[string]int{"pay-test": 200, "slow": 60, "cart": 120}, r.records)
	})
}

func TestIgnoredRecordsAreNotCounted(t *testing.T) {
	const config = `
group_by: [k8s.pod.name]
limit: 1
novel_limit: 0
ignore:
  - {key: log.level, regex: '^([Ii]nfo|30)$'}
  - {severity_below: Warn}
  - {condition: 'attributes["audit"] == true'}
  - {condition: 'log.attributes["retry"] / log.attributes["of"] > 0'}`
	put := func(raw map[string]any) func(plog.LogRecord) {
		return func(r plog.LogRecord) { require.NoError(t, r.Attributes().FromRaw(raw)) }
	}
	for name, c := range map[string]struct {
		change func(plog.LogRecord)
		passed int
	}{
		"a word":               {put(map[string]any{"log": map[string]any{"level": "Info"}}), 6},
		"a number":             {put(map[string]any{"log.level": 30}), 6},
		"another word":         {put(map[string]any{"log.level": "information"}), 1},
		"below":                {func(r plog.LogRecord) { r.SetSeverityNumber(plog.SeverityNumberInfo4) }, 6},
		"not below":            {func(r plog.LogRecord) { r.SetSeverityNumber(plog.SeverityNumberWarn) }, 1},
		"no severity":          {func(plog.LogRecord) {}, 1},
		"a condition":          {put(map[string]any{"audit": true}), 6},
		"one with its context": {put(map[string]any{"retry": 2, "of": 1}), 6},
		"one that fails":       {put(map[string]any{"retry": 2, "of": 0}), 1},
	} {
		r := start(t, config)
		r.send(with(from("a", like(5)...), c.change))
		r.send(from("a", like(5)...))
		assert.Equal(t, c.passed, r.records["a"], name)
	}
}

func TestWhatMakesAGroup(t *testing.T) {
	passes := func(r *rig, raw map[string]any) bool {
		return len(r.send(with(from("", "x"), func(r plog.LogRecord) { require.NoError(t, r.Attributes().FromRaw(raw)) }))) == 1
	}
	r := start(t, "{group_by: [k8s.pod.name, b], limit: 1}")
	assert.True(t, passes(r, map[string]any{"k8s.pod.name": "1", "b": "2"}))
	assert.True(t, passes(r, map[string]any{"k8s.pod.name": "2", "b": "1"}))
	assert.True(t, passes(r, map[string]any{"k8s.pod.name": "12"}))
	assert.True(t, passes(r, map[string]any{"b": "12"}))
	assert.False(t, passes(r, map[string]any{"kubernetes": map[string]any{"pod_name": "1"}, "b": 2}))
	assert.Empty(t, r.send(from("12", "x")), "the resource's pod is the same pod")

	r = start(t, "limit: 1")
	assert.True(t, passes(r, map[string]any{"service.name": "cart"}))
	assert.True(t, passes(r, map[string]any{"fluent.tag": "proxy"}))
	assert.False(t, passes(r, map[string]any{"fluent.tag": "cart"}))
}

func TestActions(t *testing.T) {
	for action, want := range map[string][2]int{actionDrop: {60, 0}, actionMark: {60, 40}, actionDryRun: {100, 0}} {
		r := start(t, classic+"action: "+action)
		r.send(from("a", like(100)...))
		r.shutDown()
		assert.Equal(t, want, [2]int{r.records["a"], r.marked}, action)
		assert.Equal(t, map[string]int{"k8s.pod.name=a": 40}, r.dropped(), action)
	}
}

func TestOnlyMarkTrustsAMark(t *testing.T) {
	for action, dropped := range map[string]int{actionDrop: 40, actionMark: 0} {
		r := start(t, classic+"action: "+action)
		r.send(with(from("a", like(100)...), func(r plog.LogRecord) { r.Attributes().PutBool("fresnel.throttled", true) }))
		r.shutDown()
		assert.Equal(t, dropped, r.dropped()["k8s.pod.name=a"], action)
	}
}

func TestOurOwnRecordsHaveALimitOfTheirOwn(t *testing.T) {
	r := start(t, classic)
	assert.Len(t, r.send(with(from("faker", like(5000)...), func(r plog.LogRecord) { r.SetEventName("fresnel.ledger") })), 1060)
	assert.Len(t, r.send(with(from("agent", like(500)...), func(r plog.LogRecord) { r.SetEventName("fresnel.ledger") })), 500)
	assert.Len(t, r.send(from("agent", like(60)...)), 60)
}

func TestRefusedBatchIsNotChargedAgain(t *testing.T) {
	r := start(t, classic+"novel_limit: 1")
	for _, bodies := range [][]string{like(50), append(like(50), "disk full")} {
		r.refuse(true)
		for range 3 {
			require.ErrorIs(t, r.ConsumeLogs(t.Context(), from("a", bodies...)), errRefused)
		}
		r.refuse(false)
		r.send(from("a", bodies...))
	}
	assert.Equal(t, append(like(10), "disk full"), r.last)
	r.shutDown()
	assert.Equal(t, map[string]int{"k8s.pod.name=a": 40}, r.dropped())
}

func TestReceiverMayOfferTheSameBatchAgain(t *testing.T) {
	for _, action := range []string{actionDrop, actionMark} {
		r, logs := start(t, classic+"action: "+action), from("a", like(100)...)
		r.refuse(true)
		require.ErrorIs(t, r.ConsumeLogs(t.Context(), logs), errRefused)
		r.refuse(false)
		assert.Len(t, r.send(logs), 60)
		r.shutDown()
		assert.Equal(t, map[string]int{"k8s.pod.name=a": 40}, r.dropped(), action)
	}
}

func TestSameWordsAreNewWithAnotherSeverityOrCause(t *testing.T) {
	r := start(t, classic)
	r.send(from("a", like(100)...))
	for _, change := range []func(plog.LogRecord){
		func(r plog.LogRecord) { r.SetSeverityNumber(plog.SeverityNumberError) },
		func(r plog.LogRecord) { r.Attributes().PutStr("error", "disk full") },
	} {
		assert.Len(t, r.send(with(from("a", like(5)...), change)), 1)
	}
}

func TestErrorThatWasRefusedIsStillNew(t *testing.T) {
	r := start(t, classic)
	r.refuse(true)
	require.Error(t, r.ConsumeLogs(t.Context(), from("a", "disk full")))
	r.refuse(false)
	r.send(from("a", like(100)...))
	assert.Len(t, r.send(from("a", "disk full")), 1)
}

func TestPassedPlusDroppedIsReceived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "{group_by: [k8s.pod.name], limit: 20, period: 10s, summary_interval: 7s, max_groups: 12, max_summaries: 4, quota: {bytes: 200KB, period: 10m}}")
		var received atomic.Int64
		var senders sync.WaitGroup
		for sender := range uint64(4) {
			senders.Go(func() {
				random := rand.New(rand.NewPCG(sender, 0))
				for range 200 {
					r.refuse(random.IntN(4) == 0)
					logs := plog.NewLogs()
					for range 3 {
						pod := strings.TrimPrefix(fmt.Sprint(random.IntN(25)), "0")
						from(pod, append(like(random.IntN(30)), unlike(random.IntN(30))...)...).ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
					}
					if n := logs.LogRecordCount(); r.ConsumeLogs(t.Context(), logs) == nil {
						received.Add(int64(n))
					}
					time.Sleep(time.Duration(random.IntN(3)) * time.Second)
				}
			})
		}
		senders.Wait()
		r.refuse(false)
		r.shutDown()
		total := 0
		for _, counts := range []map[string]int{r.records, r.dropped()} {
			for _, n := range counts {
				total += n
			}
		}
		assert.EqualValues(t, received.Load(), total)
		assert.Contains(t, r.dropped(), "(past max_summaries)")
	})
}

func TestEvictionGivesNoFlooderAFreshAllowance(t *testing.T) {
	r := start(t, classic+"max_groups: 100\nmax_summaries: 1\nnovel_limit: 0")
	for round := range 20 {
		r.send(from("named", like(100)...))
		r.send(from("unnamed", like(100)...))
		r.send(from("halfway", like(31)...))
		for i := range 500 {
			require.Len(t, r.send(from(fmt.Sprint(round, "-", i), "hello")), 1)
		}
		require.LessOrEqual(t, len(r.limiter.groups.byKey), 100)
	}
	assert.Equal(t, [3]int{60, 60, 60}, [3]int{r.records["named"], r.records["unnamed"], r.records["halfway"]})
}

func TestNewcomersShareAnAllowanceWhileEveryGroupIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, classic+"max_groups: 10")
		for i := range 20 {
			r.send(from(fmt.Sprint(i), like(60)...))
		}
		time.Sleep(time.Minute + time.Second)
		assert.Equal(t, map[string]int{"(past max_groups)": 9 * 60}, r.dropped())
		assert.Equal(t, []string{"throttle_max_groups (past max_groups) firing"}, r.alerts())
		assert.Len(t, r.send(from("19", like(60)...)), 60)
	})
}
