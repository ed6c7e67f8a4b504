//go:build integration

package kafka

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"

	"github.com/fresnel/fresnel/test/harness"
)

// topicLimit is the max.message.bytes that examples/gateway.yaml asks for.
const topicLimit = 24 << 20

// These share a broker, since one takes seconds to start. None of them disturbs it.
func TestOnOneBroker(t *testing.T) {
	t.Parallel()
	broker := harness.NewKafka(t, harness.KafkaOptions{Secure: true})
	for name, test := range map[string]func(*testing.T, *harness.Kafka){
		"dead letter and replay": testDeadLetter,
		"fastavro":               testFastavro,
		"protocol 2.0.0":         testOldProtocol,
		"SCRAM-SHA-256":          func(t *testing.T, k *harness.Kafka) { testSCRAM(t, k, "SCRAM-SHA-256") },
		"SCRAM-SHA-512":          func(t *testing.T, k *harness.Kafka) { testSCRAM(t, k, "SCRAM-SHA-512") },
		"stock otlp_json":        func(t *testing.T, k *harness.Kafka) { testStock(t, k, "otlp_json") },
		"stock otlp_proto":       func(t *testing.T, k *harness.Kafka) { testStock(t, k, "otlp_proto") },
	} {
		t.Run(name, func(t *testing.T) { test(t, broker) })
	}
}

// tiersOn returns the three examples with a logs topic and a group of their own.
func tiersOn(t *testing.T, broker *harness.Kafka, topic string) (*harness.Site, *harness.Tiers, *harness.Tier) {
	require.NoError(t, broker.CreateTopics(topic))
	site := harness.NewSite(t)
	tiers := site.Tiers(broker.Address)
	tiers.Gateway.SetKafka(fmt.Sprintf("{logs: {topic: %s}}", topic))
	return site, tiers, tiers.NewWriter().SetKafka(fmt.Sprintf("{group_id: %s, logs: {topics: [%[1]s]}}", topic))
}

func verified(writer *harness.Tier) int {
	return writer.Metric("otelcol_checksum_records", `outcome="intact"`)
}

func line(text string) []byte {
	return msgp.AppendString(msgp.AppendString(harness.AppendEntry(nil, time.Now(), 1), "message"), text)
}

// This one runs the examples as a first user would: no topic exists, and the broker has its default limit.
func testDeadLetter(t *testing.T, broker *harness.Kafka) {
	site := harness.NewSite(t)
	tiers := site.Tiers(broker.Address)
	writer, gateway := tiers.NewWriter().Start(), tiers.Gateway.Start()
	tiers.Agent.Start()
	large := harness.NewBlob(2 << 20)
	entries := bytes.Join([][]byte{line("before"), large.Entry, line("after")}, nil)
	require.NoError(t, harness.SendOnce(tiers.Forward, harness.NewFrame("app", 0, entries, 3)))

	const events = "events WHERE name = 'fresnel.dead_letter'"
	writer.Until("storing the neighbours and the event", func() bool { return site.Count("logs") >= 2 && site.Count(events) > 0 })
	type row struct{ Body string }
	require.Equal(t, []row{{"after"}, {"before"}}, harness.Query[row](site, "SELECT left(body, 20) AS body FROM logs ORDER BY body", "--raw"))

	// The stop closes the ledger, so that only a replay adds to the topic from here on.
	require.NoError(t, tiers.Agent.Stop())
	writer.Until("storing the ledger's last entry", func() bool {
		return site.Count(`events WHERE name = 'fresnel.ledger' AND body LIKE '%"closed":true%'`) == 1
	})
	assert.Equal(t, harness.Counts{Stored: 2, Dropped: 1}, site.Audit().Counts)

	replay := append([]string{"replay"}, gateway.ConfigFlags()...)
	early := site.Run(harness.Fresnel, "", replay...)
	require.NotZero(t, early.Status, "the topic still refuses the record: %s", early.Stdout)

	require.NoError(t, broker.SetLimit(harness.LogsTopic, topicLimit))
	site.Fresnel(replay...)
	writer.Until("storing the replayed record", func() bool { return site.Count("logs", "--raw") == 3 })
	large.CheckStored(site)
	tiers.CheckSeals()
	assert.Equal(t, 1, site.Count(events, "--raw"))
	assert.Equal(t, harness.Counts{Stored: 3}, site.Audit().Counts, "a record that is stored no longer counts as dropped")

	before, err := broker.Size(harness.LogsTopic)
	require.NoError(t, err)
	site.Fresnel(replay...)
	after, err := broker.Size(harness.LogsTopic)
	require.NoError(t, err)
	assert.Equal(t, before, after, "a letter that was delivered is gone")
}

func testOldProtocol(t *testing.T, broker *harness.Kafka) {
	site, tiers, writer := tiersOn(t, broker, "old_protocol")
	const old = "{protocol_version: 2.0.0}"
	writer.SetKafka(old).Start()
	tiers.Gateway.SetKafka(old).Start()
	tiers.Agent.Start()
	var load harness.Load
	require.NoError(t, load.Send(tiers.Forward, 10)())
	writer.Until("committing", func() bool { return load.Delivered(site) && broker.CaughtUp("old_protocol", "old_protocol") })
	load.CheckDelivered(site)
	tiers.CheckSeals()
}

func testSCRAM(t *testing.T, broker *harness.Kafka, mechanism string) {
	site, tiers, writer := tiersOn(t, broker, mechanism)
	withPassword := func(password string) string {
		return fmt.Sprintf("{brokers: [%q], tls: {ca_file: %q}, auth: {sasl: {mechanism: %s, username: %s, password: %s}}}",
			broker.SecureAddress, broker.CAFile, mechanism, harness.KafkaUser, password)
	}
	const wrong = "not-the-password"
	clients := []*harness.Tier{tiers.Gateway, writer}
	for _, tier := range clients {
		tier.SetKafka(withPassword(wrong)).Start()
	}
	tiers.Agent.Start()
	var load harness.Load
	require.NoError(t, load.Send(tiers.Forward, 10)())
	for _, tier := range clients {
		tier.Until("saying why it is refused", func() bool { return strings.Contains(strings.ToLower(tier.Log()), "authentication failed") })
		require.NoError(t, tier.Kill())
		assert.NotContains(t, tier.Log(), wrong)
	}
	sent, err := broker.Size(mechanism)
	require.NoError(t, err)
	require.Zero(t, sent)

	// The agent has kept what it acked meanwhile.
	for _, tier := range clients {
		tier.SetKafka(withPassword(harness.KafkaPassword)).Start()
	}
	writer.Until("storing the records", func() bool { return load.Delivered(site) })
	load.CheckDelivered(site)
	for _, tier := range append(clients, tiers.Agent) {
		require.NoError(t, tier.Stop())
		assert.NotContains(t, tier.Log(), harness.KafkaPassword)
		assert.NotContains(t, tier.Log(), wrong)
	}
}
