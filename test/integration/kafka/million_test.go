//go:build integration

package kafka

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

func TestAMillionRecordsSurviveFailures(t *testing.T) {
	t.Parallel()
	const records, stages = 1_000_000, 4
	const stageFrames = records / stages / harness.RecordsPerFrame

	broker := harness.NewKafka(t, harness.KafkaOptions{})
	require.NoError(t, broker.CreateTopics(harness.LogsTopic, harness.SpansTopic, harness.MetricsTopic))
	require.NoError(t, broker.SetLimit(harness.LogsTopic, topicLimit))
	site := harness.NewSite(t)
	tiers := site.Tiers(broker.Address)
	survivor, victim := tiers.NewWriter().Start(), tiers.NewWriter().Start()
	gateway, agent := tiers.Gateway.Start(), tiers.Agent.Start()

	// Each failure comes while a stage of the load is on its way, once the victim has had some of that stage.
	var load harness.Load
	stage := func(failure func()) {
		before := verified(victim)
		wait := load.Send(tiers.Forward, stageFrames)
		victim.Until("taking its share", func() bool { return verified(victim) > before })
		failure()
		require.NoError(t, wait())
	}
	largest, tooLarge := harness.NewBlob(harness.RecordLimit), harness.NewBlob(harness.RecordLimit+1)
	stage(func() {
		require.NoError(t, harness.SendOnce(tiers.Forward, harness.NewFrame("large", 0, largest.Entry, 1)))
		require.Error(t, harness.SendOnce(tiers.Forward, harness.NewFrame("large", 1, tooLarge.Entry, 1)), "the other record is not at the limit")
	})
	stage(func() {
		require.NoError(t, broker.Kill())
		require.NoError(t, broker.Start())
	})
	stage(func() {
		require.NoError(t, broker.Stop())
		require.NoError(t, broker.Start())
	})
	stage(func() { require.NoError(t, victim.Kill()) })
	require.Equal(t, records, load.Acked()*harness.RecordsPerFrame)

	// The survivor takes the victim's partitions over. What the victim had spooled waits for its return.
	agent.Until("emptying its queue", func() bool { return agent.Queued() == 0 })
	require.NoError(t, agent.Stop()) // which sends the ledger's last entry
	require.NoError(t, survivor.WaitFor("catching up", func() bool { return broker.CaughtUp(harness.WritersGroup, harness.LogsTopic) }))
	assert.Positive(t, verified(survivor))
	victim.Start()
	for _, tier := range []*harness.Tier{gateway, survivor, victim} {
		require.NoError(t, tier.Stop())
	}

	load.CheckDelivered(site)
	largest.CheckStored(site)
	tiers.CheckSeals()
	assert.Equal(t, records+1, site.Count("(SELECT DISTINCT id FROM logs)"))
	assert.Zero(t, site.Count("events WHERE name = 'fresnel.dead_letter'"))

	report := site.Audit()
	assert.Zero(t, report.Status)
	assert.Equal(t, harness.Counts{Stored: records + 1, Duplicated: site.Count("logs", "--raw") - (records + 1)}, report.Counts)
	assert.Empty(t, report.Unclosed)
}
