package otlptest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// Configure reads YAML into a component's config and validates it, as the Collector would.
func Configure(t testing.TB, yaml string, cfg component.Config) error {
	t.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	if err := conf.Unmarshal(cfg); err != nil {
		return err
	}
	return confmap.Validate(cfg)
}

// Counts sums a component's own counter by one of its labels. One that never counted is empty.
func Counts(t testing.TB, telemetry *componenttest.Telemetry, metric string, label attribute.Key) map[string]int64 {
	t.Helper()
	counts := map[string]int64{}
	if found, err := telemetry.GetMetric(metric); err == nil {
		for _, point := range found.Data.(metricdata.Sum[int64]).DataPoints {
			value, _ := point.Attributes.Value(label)
			counts[value.AsString()] += point.Value
		}
	}
	return counts
}
