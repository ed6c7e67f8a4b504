//go:build integration

package kubernetes

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestWhatTakesOTLPLimitsItsMemoryFirst(t *testing.T) {
	t.Parallel()
	all, found := objects(t, render(t, full...)), 0
	for tier := range workloads(all) {
		var config struct {
			Service struct {
				Pipelines map[string]struct{ Receivers, Processors []string }
			}
		}
		require.NoError(t, yaml.Unmarshal([]byte(all["ConfigMap/fresnel-"+tier].Data["config.yaml"]), &config))
		for name, pipeline := range config.Service.Pipelines {
			if slices.Contains(pipeline.Receivers, "otlp") {
				found++
				require.Zero(t, slices.Index(pipeline.Processors, "memory_limiter"), "%s of %s", name, tier)
			}
		}
	}
	require.Equal(t, 9, found, "three signals of the agent, the sidecar and the gateway")
}

// testShortOfMemory has the agent refuse lines, and then the gateway. Each is stopped while it does.
func testShortOfMemory(t *testing.T, c *cluster) {
	const (
		starved = "processors::memory_limiter::limit_mib: 1"
		refused = "otelcol_receiver_refused_log_records"
	)
	n := newNode(t, least...)
	n.startKafka()
	writer, gateway, agent := n.startWriter(), n.pod("gateway", starved).start(), c.agent(t, n, starved).start()
	for _, p := range []*pod{gateway, agent} {
		p.until("running short", func() bool { return strings.Contains(p.Log(), "Refusing data") })
		require.True(t, p.passesProbe(), "the kubelet must not end a pod that pushes back")
	}
	log := n.containerLog("shop_web_0a/app")
	for i := range 500 {
		log.write("stdout", "F", strconv.Itoa(i))
	}
	agent.until("refusing lines", func() bool { return strings.Contains(agent.Log(), "data refused due to high memory usage") })
	require.NoError(t, agent.Stop())

	agent = c.agent(t, n).start()
	agent.until("spooling every line", func() bool { return agent.metric(accepted) >= 500 })
	before := gateway.metric(refused)
	gateway.until("refusing the agent", func() bool { return gateway.metric(refused) > before })
	require.NoError(t, gateway.Stop())
	require.Zero(t, n.Count("logs"))

	n.pod("gateway").start()
	writer.until("storing every line", func() bool { return n.Count("(SELECT DISTINCT body FROM logs)") == 500 })
	require.Zero(t, agent.metric("otelcol_spool_items", `outcome="dead_letter"`))
}
