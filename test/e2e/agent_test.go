package e2e

import (
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

func TestAgentIsStatic(t *testing.T) {
	t.Parallel()
	path, err := harness.Binary(harness.Agent)
	require.NoError(t, err)
	info, err := buildinfo.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"})
	if runtime.GOOS == "linux" {
		binary, err := elf.Open(path)
		require.NoError(t, err)
		defer binary.Close()
		assert.Nil(t, binary.Section(".interp"), "it asks for a dynamic loader")
	}
}

// The agent has no queue here, so its ack is the writer's, and killing it loses nothing acked.
const agentConfig = `
receivers:
  fluent_forward: {endpoint: %q}
processors:
  checksum: {mode: seal}
exporters:
  otlp_grpc: {endpoint: %q, tls: {insecure: true}, sending_queue: {enabled: false}}
service:
  pipelines:
    logs: {receivers: [fluent_forward], processors: [checksum], exporters: [otlp_grpc]}
`

func TestAgentSealsAndForwards(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	// The writer only verifies, so the ids in the lake are the agent's.
	example := site.AllInOne("processors::checksum::mode: verify")
	writer, edge := example.Start(), site.Endpoint()
	agent := site.Start(harness.Agent, site.Write("agent.yaml", fmt.Sprintf(agentConfig, edge, example.GRPC)))

	var load harness.Load
	stop := load.Start(edge)
	require.NoError(t, load.WaitAcks(agent, 30))
	require.NoError(t, agent.Kill())
	_ = stop() // the kill breaks the connections
	require.NoError(t, writer.Stop())

	load.CheckStored(site)
	assert.Zero(t, site.Count(`logs WHERE attributes LIKE '%fresnel.integrity%'`))
}
