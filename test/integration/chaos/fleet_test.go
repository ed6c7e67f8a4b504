//go:build integration

package chaos

import (
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

const (
	ledgerInterval = 250 * time.Millisecond
	loadPause      = 100 * time.Millisecond
	// poll is slow enough that reading metrics leaves a small machine's cores to the tiers.
	poll = 50 * time.Millisecond
)

// node is a collector with a spool.
type node struct {
	*harness.Tier
	spool string // a pattern for its segments
}

// fleet is the three tiers under load, with a proxy on every link.
type fleet struct {
	t    *testing.T
	site *harness.Site

	tiers   *harness.Tiers
	agent   node
	writers [2]node
	broker  *harness.Kafka

	toAgent, toGateway, toBroker *proxy

	load     harness.Load
	stopLoad func()
	// killed says, for each run of the agent that has ended, whether kill -9 ended it.
	killed []bool
}

func startFleet(t *testing.T) *fleet {
	site := harness.NewSite(t)
	f := &fleet{t: t, site: site, load: harness.Load{Pause: loadPause}}

	advertised := site.Endpoint()
	// A killed broker may not return until its session has expired, which takes 9 s by default.
	f.broker = harness.NewKafka(t, harness.KafkaOptions{
		Advertised: advertised, Settings: []string{"broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=500"},
	})
	f.toBroker = newProxy(t, advertised, f.broker.Address)
	require.NoError(t, f.broker.CreateTopics(harness.LogsTopic, harness.SpansTopic, harness.MetricsTopic))

	f.tiers = site.Tiers(advertised)
	f.toAgent, f.toGateway = newProxy(t, site.Endpoint(), f.tiers.Forward), newProxy(t, site.Endpoint(), f.tiers.GatewayEndpoint)
	for i, folder := range []string{"writer", "writer-2"} {
		f.writers[i] = node{f.tiers.NewWriter().Set("exporters::parquet::flush_interval: 1s").Start(), f.data(folder, "spool", "*.spool")}
	}
	f.tiers.Gateway.Start()
	f.tiers.Agent.SendTo(f.toGateway.address).Set("processors::checksum::ledger::interval: " + ledgerInterval.String()).Start()
	f.agent = node{f.tiers.Agent, f.data("agent", "queue", "*", "*.spool")}

	f.stopLoad = f.load.Persist(f.toAgent.address)
	f.awaitFlow()
	return f
}

func (f *fleet) data(names ...string) string {
	return filepath.Join(f.site.Dir, "fresnel-data", filepath.Join(names...))
}

func (f *fleet) glob(pattern string) []string {
	paths, err := filepath.Glob(pattern)
	require.NoError(f.t, err)
	return paths
}

// counter is a figure that faults or their end make rise.
type counter func() int

func metric(of *harness.Tier, name string, labels ...string) counter {
	return func() int { return of.Metric(name, labels...) }
}

// watch notes some counters. The function that it returns waits until all have risen, and says whether they did.
func watch(counters ...counter) (rose func(within time.Duration) bool) {
	before := make([]int, len(counters))
	for i, count := range counters {
		before[i] = count()
	}
	return func(within time.Duration) bool {
		deadline := time.Now().Add(within)
		for i, count := range counters {
			for count() <= before[i] {
				if time.Now().After(deadline) {
					return false
				}
				time.Sleep(poll)
			}
		}
		return true
	}
}

// awaitFlow returns once every hop moves records again, so that the next fault has some to strike.
func (f *fleet) awaitFlow() {
	f.t.Helper()
	require.True(f.t, watch(f.load.Acked)(harness.Patience), "the agent acks nothing")
	require.True(f.t, watch(metric(f.agent.Tier, "otelcol_spool_items", `outcome="sent"`))(harness.Patience), "the agent passes nothing on")
	var taken []counter
	for _, writer := range f.writers {
		taken = append(taken, metric(writer.Tier, "otelcol_kafka_receiver_messages"))
	}
	require.True(f.t, watch(taken...)(harness.Patience), "a writer takes nothing")
}

// drain stops the load, and then each tier once it has passed everything on.
func (f *fleet) drain() {
	t := f.t
	f.stopLoad()
	f.agent.Until("emptying its spool", func() bool { return f.agent.Queued() == 0 })
	require.NoError(t, f.agent.Stop())
	f.killed = append(f.killed, false)
	require.NoError(t, f.tiers.Gateway.Stop())
	require.NoError(t, f.broker.WaitFor("the writers catching up", func() bool { return f.broker.CaughtUp(harness.WritersGroup, harness.LogsTopic) }))
	for _, writer := range f.writers {
		require.NoError(t, writer.Stop())
	}
	require.NoError(t, f.broker.Kill())

	// No fault here is the data's, so nothing may be set aside.
	require.NoError(t, filepath.WalkDir(f.data(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			assert.NotRegexp(t, `\.spool$|/dead-letters/`, path, "it was left behind")
		}
		return err
	}))
}
