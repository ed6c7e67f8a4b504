package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

func TestHostMetricsWithNoTierNamesTheVariable(t *testing.T) {
	t.Parallel()
	result := harness.NewSite(t).Run(harness.Fresnel, "", "validate", "--config", harness.InRepository(t, "examples/host-metrics.yaml"))
	require.Equal(t, 2, result.Status)
	require.Regexp(t, "Error: .*FRESNEL_TIER", result.Stderr)
}
