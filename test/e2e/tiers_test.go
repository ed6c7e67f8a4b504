package e2e

import (
	"bytes"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/sdkapp"
)

// newTiers returns the three examples, and a function that starts their broker.
func newTiers(t *testing.T) (*harness.Site, *harness.Tiers, func()) {
	site := harness.NewSite(t)
	broker := site.Endpoint()
	return site, site.Tiers(broker), func() {
		_, text, _ := net.SplitHostPort(broker)
		port, _ := strconv.Atoi(text)
		cluster, err := kfake.NewCluster(kfake.Ports(port), kfake.SeedTopics(2, harness.LogsTopic, harness.SpansTopic, harness.MetricsTopic))
		require.NoError(t, err)
		t.Cleanup(cluster.Close)
	}
}

func postLogs(t *testing.T, endpoint string, logs plog.Logs) (status int) {
	body, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	require.NoError(t, err)
	response, err := http.Post("http://"+endpoint+"/v1/logs", "application/x-protobuf", bytes.NewReader(body))
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func newLogs() (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	return logs, logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
}

func TestTiersCarryThreeSignals(t *testing.T) {
	t.Parallel()
	site, tiers, startBroker := newTiers(t)
	startBroker()
	writer := tiers.NewWriter().Start()
	tiers.Gateway.Start()
	tiers.Agent.Start()

	shop, till := sdkapp.OverGRPC(t, "shop", tiers.GRPC), sdkapp.OverHTTP(t, "till", tiers.HTTP)
	shopTrace, tillTrace := shop.Emit(t), till.Emit(t)
	site.Fresnel("send", "--to", tiers.Forward, site.Write("pod.jsonl", `{"log": "started", "status": 200, "kubernetes": {"pod_name": "cart-1"}}`))
	writer.Until("storing everything", func() bool {
		return site.Count("(SELECT 1 FROM logs UNION ALL SELECT 1 FROM spans UNION ALL SELECT 1 FROM metrics)") == 3+4+6
	})
	assert.Equal(t, 3, writer.Metric("otelcol_checksum_records", `outcome="intact"`))
	for _, tier := range []*harness.Tier{tiers.Agent, tiers.Gateway, writer} {
		require.NoError(t, tier.Stop())
	}

	shop.CheckStored(t, site, shopTrace)
	till.CheckStored(t, site, tillTrace)
	assert.Equal(t, 1, site.Count("logs WHERE body = 'started' AND attr_status = 200 AND res('k8s.pod.name') = 'cart-1'"))
	tiers.CheckSeals()
}

func TestAgentBuffersOnDiskWhileTheGatewayIsAway(t *testing.T) {
	t.Parallel()
	site, tiers, startBroker := newTiers(t)
	agent := tiers.Agent.Start()
	shop := sdkapp.OverGRPC(t, "shop", tiers.GRPC)
	trace := shop.Emit(t)
	var load harness.Load
	for range 3 {
		stop := load.Start(tiers.Forward)
		require.NoError(t, load.WaitAcks(agent.Process, 30))
		require.NoError(t, agent.Kill())
		_ = stop() // the kill breaks the connections
		agent.Start()
	}
	// An orderly stop must keep what is being retried, too.
	agent.Until("retrying", func() bool { return agent.Metric("otelcol_spool_retries") > 0 })
	require.NoError(t, agent.Stop())

	startBroker()
	writer := tiers.NewWriter().Start()
	tiers.Gateway.Start()
	agent.Start()
	writer.Until("storing the backlog", func() bool {
		return load.Delivered(site) && site.Count("logs WHERE service = 'shop'") == 1 && site.Count("spans") == 2 && site.Count("metrics") == 3
	})
	load.CheckDelivered(site)
	shop.CheckStored(t, site, trace)
	tiers.CheckSeals()
}

// Most gRPC errors make dead letters, so each way that a gateway fails must give one of the others.
func TestAgentKeepsWhatAGatewayCouldNotPassOn(t *testing.T) {
	t.Parallel()
	site, tiers, startBroker := newTiers(t)
	gateway := tiers.Gateway.SetKafka("{timeout: 500ms, retry_on_failure: {initial_interval: 50ms, max_interval: 50ms, max_elapsed_time: 300ms}}").Start()
	agent := tiers.Agent.Set("processors::spool::max_retry_interval: 10ms").Start()
	var load harness.Load
	require.NoError(t, load.Send(tiers.Forward, 20)())
	queued := agent.Queued()

	for _, end := range []func(*harness.Process) error{(*harness.Process).Kill, (*harness.Process).Stop} {
		gateway.Until("giving up on Kafka", func() bool { return gateway.Metric("otelcol_exporter_send_failed_log_records") > 0 })
		require.NoError(t, end(gateway.Process))
		gateway.Start()
	}
	require.Equal(t, queued, agent.Queued())

	startBroker()
	tiers.NewWriter().Start().Until("storing the backlog", func() bool { return load.Delivered(site) })
	load.CheckDelivered(site)
}

func TestFullAgentPushesBack(t *testing.T) {
	t.Parallel()
	site, tiers, startBroker := newTiers(t)
	const capacity = 200_000
	agent := tiers.Agent.Set("processors::spool: {timeout: 50ms, max_size: " + strconv.Itoa(capacity) + "}").Start()
	var load harness.Load
	wait := load.Send(tiers.Forward, 20)
	agent.Until("holding an ack", func() bool { return agent.Metric("otelcol_fluent_forward_retries") > 0 })
	assert.Less(t, load.Acked(), 20)
	logs, records := newLogs()
	records.AppendEmpty().Body().SetStr(strings.Repeat("x", capacity/2))
	assert.Equal(t, http.StatusServiceUnavailable, postLogs(t, tiers.HTTP, logs), "OTLP senders retry this status")

	startBroker()
	tiers.Gateway.Start()
	writer := tiers.NewWriter().Start()
	require.NoError(t, wait())
	writer.Until("storing the backlog", func() bool { return load.Delivered(site) })
	load.CheckDelivered(site)
}

// deepEntry nests its metadata, which ends in an extension: each of those takes one more map in OTLP.
func deepEntry(depth int) []byte {
	b := msgp.AppendInt64(msgp.AppendArrayHeader(msgp.AppendArrayHeader(nil, 2), 2), time.Now().Unix())
	for range depth {
		b = msgp.AppendString(msgp.AppendMapHeader(b, 1), "in")
	}
	const fixext1 = 0xd4
	b = append(b, fixext1, 7, 0)
	return msgp.AppendString(msgp.AppendString(msgp.AppendMapHeader(b, 1), "message"), "depth "+strconv.Itoa(depth))
}

func TestTiersCarryAwkwardRecords(t *testing.T) {
	t.Parallel()
	site, tiers, startBroker := newTiers(t)
	startBroker()
	writer := tiers.NewWriter().Start()
	tiers.Gateway.Start()
	agent := tiers.Agent.Start()

	entries := bytes.Join([][]byte{deepEntry(1), deepEntry(31), deepEntry(32)}, nil)
	require.NoError(t, harness.SendOnce(tiers.Forward, harness.NewFrame("deep", 0, entries, 3)))
	assert.Equal(t, 1, agent.Metric("otelcol_fluent_forward_dropped_records", `reason="max_depth"`))

	logs, records := newLogs()
	logs.ResourceLogs().At(0).Resource().Attributes().PutStr("service.name", "s\xff")
	record := records.AppendEmpty()
	record.Body().SetStr("not UTF-8: \xff")
	record.SetSeverityText("\xc3")
	record.Attributes().PutStr("k\xfe", "v\xfd")
	require.Equal(t, http.StatusOK, postLogs(t, tiers.HTTP, logs))

	writer.Until("storing the records", func() bool { return site.Count("logs") == 3 })
	type row struct{ Body string }
	assert.Equal(t, []row{{"depth 1"}, {"depth 31"}, {"\ufdd0not UTF-8: \\xff"}}, harness.Query[row](site, "SELECT body FROM logs ORDER BY body"))
	tiers.CheckSeals()
}

// What the agent takes in grows on its way out. The gateway discards here: only the hop is in question.
func TestGatewayTakesTheAgentsLargestRequests(t *testing.T) {
	t.Parallel()
	_, tiers, _ := newTiers(t)
	gateway := tiers.Gateway.Set("exporters::nop: {}", "service::pipelines::logs::exporters: [nop]").Start()
	agent := tiers.Agent.Set("processors::checksum::ledger::enabled: false").Start()
	received := func() int {
		agent.Until("emptying its queue", func() bool { return agent.Queued() == 0 })
		return gateway.Metric("otelcol_receiver_accepted_log_records")
	}

	// Each byte of a key that is not UTF-8 is spelled with four.
	const str32Header, nilValue = 5, 1
	entry := harness.AppendEntry(nil, time.Now(), 1)
	entry = msgp.AppendNil(msgp.AppendString(entry, strings.Repeat("\xff", harness.RecordLimit-len(entry)-str32Header-nilValue)))
	require.NoError(t, harness.SendOnce(tiers.Forward, harness.NewFrame("grows", 0, entry, 1)))
	require.Equal(t, 1, received())

	// Their seals would take these records past the gateway's limit.
	const many = 900_000
	logs, records := newLogs()
	for range many {
		records.AppendEmpty()
	}
	require.Equal(t, http.StatusOK, postLogs(t, tiers.HTTP, logs))
	require.Equal(t, 1+many, received())
}

func TestAgentKeepsWhatItsGatewayRefusesUntilItIsReplayed(t *testing.T) {
	t.Parallel()
	site, tiers, startBroker := newTiers(t)
	startBroker()
	writer := tiers.NewWriter().Start()
	const limit = "receivers::otlp::protocols::grpc::max_recv_msg_size_mib: "
	gateway := tiers.Gateway.Set(limit + "1").Start()
	tiers.Agent.Start()
	logs, records := newLogs()
	for _, body := range []string{"before", strings.Repeat("x", 1<<20), "after"} {
		records.AppendEmpty().Body().SetStr(body)
	}
	require.Equal(t, http.StatusOK, postLogs(t, tiers.HTTP, logs))
	writer.Until("storing the neighbours and the event", func() bool {
		return site.Count("logs") == 2 && site.Count("events WHERE name = 'fresnel.dead_letter'") == 1
	})
	assert.Equal(t, map[string]int{"dead_letter.refused": 1}, site.Audit().DroppedByReason)

	require.NoError(t, gateway.Stop())
	gateway.Set(limit + "2").Start()
	assert.Equal(t, "sent: 1, left: 0\n", site.Fresnel("replay", "--otlp", "http://"+tiers.HTTP, "fresnel-data/agent/dead-letters"))
	writer.Until("storing the replayed record", func() bool { return site.Count("logs") == 3 })
	assert.Equal(t, 1, site.Count("logs, events WHERE length(logs.body) = 1 << 20 AND contains(events.attributes, logs.id)"), "it keeps its id")
	assert.Zero(t, site.Audit().Dropped, "stored wins over its receipt")
	tiers.CheckSeals()
}
